//! The files that a command names.

use super::options::{Arguments, spelled_out};
use super::{file, find, git};
use crate::state::Text;
use crate::{Access, File, is_one_of, last_segment, mark};

const TABLE: &str = include_str!("files.txt");
/// Most programs write where one of these says.
const OUTPUT_OPTIONS: &str =
    "-o --out --output --outfile --out-file --output-file --out-dir --outdir --outDir --output-dir";
/// A program uses such a file without showing it, or leaves it out.
const UNSHOWN_OPTIONS: &str = "--env-file --envfile --exclude --ignore --kubeconfig --key --keyfile --key-file --ssl-keyfile -keyout --jq";

/// A line of the table.
struct Usage {
    operands: &'static str,
    other_values: &'static str,
    reads: &'static str,
    writes: &'static str,
    recurses: &'static str,
}

fn usage(program: &str) -> Option<Usage> {
    let is_for_program = |line: &&str| is_one_of(program, line.split('|').next().unwrap_or_default());
    let line = TABLE.lines().filter(|line| !line.starts_with('#')).find(is_for_program)?;
    let mut columns = line.split('|').skip(1).map(str::trim);
    let mut next = || columns.next().unwrap_or_default();
    Some(Usage { operands: next(), other_values: next(), reads: next(), writes: next(), recurses: next() })
}

/// With `is_wrapper`, the arguments are another command's, which is read in its turn.
pub(crate) fn files(program: &str, words: &[Text], is_wrapper: bool) -> Vec<File> {
    match program {
        "find" => find::files(words),
        "git" => git::files(words),
        "tar" => archive_files(words),
        "zip" => zip_files(words),
        "dd" => words.iter().filter_map(|word| dd_file(&word.text)).collect(),
        _ => match usage(program) {
            Some(usage) => known_files(program, &usage, words),
            None if is_wrapper => Vec::new(),
            None => guessed_files(program, words),
        },
    }
}

fn known_files(program: &str, usage: &Usage, words: &[Text]) -> Vec<File> {
    let with_values = [usage.other_values, usage.reads, usage.writes].join(" ");
    let words = spelled_out(words, &format!("{with_values} {} --in-place", usage.recurses));
    let arguments = Arguments::read(&words, &with_values);
    let is_tree = usage.recurses == "always" || arguments.has(usage.recurses);
    let mut files: Vec<_> =
        arguments.values(usage.reads).map(|path| file(&path.text, Access::Read, false)).collect();
    files.extend(arguments.values(usage.writes).map(|path| file(&path.text, Access::Write, false)));
    let operands = arguments.operand_texts();
    let (skipped, access) = match usage.operands {
        "list" => (0, Access::List),
        "read" => (0, Access::Read),
        "write" if program == "patch" && operands.is_empty() => {
            files.push(file(".", Access::Write, false));
            return files;
        }
        "write" => (0, Access::Write),
        "delete" => (0, Access::Delete),
        "copy" if program == "install" && arguments.has("-d --directory") => (0, Access::Write),
        "pack" if arguments.has("-c --stdout -l --list -t --test") => (0, Access::Read),
        "pack" => (0, Access::Write),
        "filter" => {
            files.extend(operands.first().map(|path| file(path, Access::Read, false)));
            (1, Access::Write)
        }
        "unpack" => {
            files.extend(operands.first().map(|path| file(path, Access::Read, false)));
            let folder = arguments.values("-d").last().map_or(".", |folder| &folder.text);
            files.extend((!arguments.has("-l -p -t -v -Z")).then(|| filled_folder(folder)));
            return files;
        }
        "mode" => (usize::from(operands.len() > 1 && !arguments.has("--reference")), Access::Write),
        "search" => {
            let is_in_place = program.ends_with("sed") || program.ends_with("awk") || program == "yq";
            let access =
                if is_in_place && arguments.has("-i --in-place") { Access::Write } else { Access::Read };
            let has_pattern = arguments.has("-f --file --from-file --regexp --expression")
                || (arguments.has("-e") && is_one_of("-e", usage.other_values));
            // `grep -r KEY --include .env` reads nothing but that file.
            let filters = arguments.values("--include -g --glob").filter(|glob| !glob.text.starts_with('!'));
            files.extend(filters.map(|glob| file(&mark::with_wildcards(&glob.text), Access::Read, false)));
            if is_tree && operands.len() <= usize::from(!has_pattern) {
                files.push(file(".", Access::Read, true));
            }
            (usize::from(!has_pattern), access)
        }
        "copy" | "move" | "link" => {
            files.extend(copied_files(usage.operands, &arguments, is_tree));
            return files;
        }
        "mention" => {
            // `curl` sends the file after an `@` or a `<`.
            let values = arguments
                .options
                .iter()
                .map(|(_, value)| value.text.as_str())
                .filter(|value| value.contains(['@', '<']));
            files.extend(values.chain(operands.iter().copied()).flat_map(mentions));
            files.extend(downloaded_files(program, &arguments));
            return files;
        }
        _ => return files,
    };
    files.extend(operands.iter().skip(skipped).map(|path| file(path, access, is_tree)));
    files
}

/// `host:path`, which is on another machine.
fn is_remote(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| first.contains(':'))
}

/// A folder that gets files whose names the line doesn't show. In a hidden one, any of them may be a setting.
fn filled_folder(path: &str) -> File {
    let name = last_segment(path);
    file(path, Access::Write, name.starts_with('.') && !is_one_of(name, ". .."))
}

fn copied_files(kind: &str, arguments: &Arguments<'_>, is_tree: bool) -> Vec<File> {
    let mut sources = arguments.operand_texts();
    let named = arguments
        .values("-t --target-directory")
        .map(|folder| folder.text.as_str())
        .find(|it| !it.is_empty());
    let target = named.or_else(|| if sources.len() > 1 { sources.pop() } else { None }).unwrap_or(".");
    let mut files = Vec::new();
    for source in sources {
        // A link opens its source to later calls, under a name that no rule knows.
        let accesses: &[Access] = match kind {
            _ if is_remote(source) => &[],
            "move" => &[Access::Read, Access::Delete],
            "link" => &[Access::Mention],
            _ => &[Access::Read],
        };
        files.extend(accesses.iter().map(|&access| file(source, access, is_tree || kind == "link")));
        // The target may be a folder to copy into.
        if !is_remote(target) && !crate::walk::is_stream(target) {
            let is_open = |it: char| mark::is_unknown(it) || mark::is_wildcard(it);
            let name = last_segment(source).replace(is_open, &mark::NAME.to_string());
            let name = if name == ".." || name.contains([mark::HOME, mark::START, mark::WORKSPACE]) {
                "."
            } else {
                &name
            };
            files.push(file(
                &format!("{}/{name}", target.trim_end_matches('/')),
                Access::Write,
                is_tree && name != ".",
            ));
            // Or it may become the source's copy.
            if (is_tree || kind == "link") && (!target.ends_with('/') || source.ends_with(['/', '.'])) {
                files.push(filled_folder(target));
            }
        }
    }
    if !is_remote(target) {
        let is_emptied = arguments.options.iter().any(|(name, _)| name.starts_with("--delete"));
        files.push(file(target, if is_emptied { Access::Delete } else { Access::Write }, is_emptied));
    }
    files
}

/// These name the file after its link.
fn downloaded_files(program: &str, arguments: &Arguments<'_>) -> Vec<File> {
    let keeps_name = match program {
        "curl" => arguments.has("-O --remote-name"),
        _ => program == "wget" && !arguments.has("-O --output-document"),
    };
    let folder =
        arguments.values("-P --directory-prefix --output-dir").last().map_or("", |folder| &folder.text);
    let links = arguments.operand_texts().into_iter().filter(|_| keeps_name);
    let names = links.map(|link| last_segment(link.split('?').next().unwrap_or(link)));
    names.map(|name| file(&crate::state::join(folder, name), Access::Write, false)).collect()
}

fn archive_files(words: &[Text]) -> Vec<File> {
    // The first word is options even without its dash.
    let mut words = words.to_vec();
    if let Some(first) = words.first_mut().filter(|first| !first.text.starts_with('-')) {
        first.text.insert(0, '-');
    }
    let arguments = Arguments::read(&words, "-f --file -C --directory --exclude -T -X -I");
    let folder = arguments.values("-C --directory").last().map_or(".", |folder| &folder.text);
    let creates = arguments.has("-c --create -r --append -u --update");
    let access = if creates { Access::Write } else { Access::Read };
    let mut files: Vec<_> =
        arguments.values("-f --file").map(|path| file(&path.text, access, false)).collect();
    if creates {
        let members = arguments.operand_texts().into_iter().map(|path| crate::state::join(folder, path));
        files.extend(members.map(|path| file(&path, Access::Read, true)));
    } else if arguments.has("-x --extract") {
        files.push(filled_folder(folder));
    }
    files
}

fn zip_files(words: &[Text]) -> Vec<File> {
    // All that follows `-x` is left out of the archive.
    let included = words.split(|word| word.text == "-x").next().unwrap_or_default();
    let operands = Arguments::read(included, "-P").operand_texts();
    let of_position = |(position, path)| {
        if position == 0 { file(path, Access::Write, false) } else { file(path, Access::Read, true) }
    };
    operands.into_iter().enumerate().map(of_position).collect()
}

fn dd_file(word: &str) -> Option<File> {
    match word.split_once('=')? {
        ("if", path) => Some(file(path, Access::Read, false)),
        ("of", path) => Some(file(path, Access::Write, false)),
        _ => None,
    }
}

/// The paths that a word may hold, as in `@path`, `name=path` and `path:/mount`. A sentence or a link holds none.
pub(super) fn mentions(word: &str) -> Vec<File> {
    let word = word.strip_prefix("file://").unwrap_or(word);
    let is_path = word.starts_with(['/', '~', mark::HOME]);
    if word.contains("://") || word.contains('\n') || (word.contains(' ') && !is_path) {
        return Vec::new();
    }
    let word = word.split_once('=').filter(|_| !is_path).map_or(word, |(_, value)| value);
    let pieces = word
        .split(['=', '@', ':', ',', '<', ';'])
        .filter(|piece| !piece.is_empty() && !piece.starts_with('-'));
    pieces.map(|piece| file(piece, Access::Mention, false)).collect()
}

fn guessed_files(program: &str, words: &[Text]) -> Vec<File> {
    let edits_in_place = is_one_of(program, "perl ruby") && Arguments::read(words, "-e -E -I -M").has("-i");
    let (mut files, mut previous) = (Vec::new(), "");
    for word in words {
        let (option, value) = match word.text.split_once('=').filter(|_| word.text.starts_with('-')) {
            Some((option, value)) => (option, value),
            None => (previous, word.text.as_str()),
        };
        previous = &word.text;
        let is_code = option.starts_with('-') && option.ends_with(['e', 'E']);
        if (is_one_of(option, OUTPUT_OPTIONS) && value.contains('/'))
            || (edits_in_place && !is_code && !value.starts_with('-'))
        {
            files.push(file(value, Access::Write, false));
        } else if !is_one_of(option, UNSHOWN_OPTIONS) {
            files.extend(mentions(value));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_the_table_has_a_known_kind_and_programs_of_its_own() {
        let kinds = "none list read write delete copy move link mention search mode filter pack unpack";
        let mut seen = std::collections::BTreeSet::new();
        for line in TABLE.lines().filter(|line| !line.starts_with('#') && !line.is_empty()) {
            for program in line.split('|').next().unwrap().split_whitespace() {
                assert!(
                    seen.insert(program) && is_one_of(usage(program).unwrap().operands, kinds),
                    "{program}"
                );
            }
        }
    }
}
