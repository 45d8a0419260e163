//! `git`, which has a folder of its own, and several ways to run other commands.

use super::files::mentions;
use super::options::Arguments;
use super::{Launch, file};
use crate::state::{Text, join};
use crate::{Access, File, is_one_of, mark};

const GLOBAL_VALUES: &str = "-C -c --git-dir --work-tree --namespace";
const VALUES: &str =
    "-m --message -b -B -S -G --grep -e --exclude --author --format --pretty -x --exec --depth --branch -o";
/// These change nothing.
const READING: &str = "status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list describe \
    shortlog cat-file branch remote config tag reflog check-ignore merge-base version help clone";
/// These show no file's content.
const UNSHOWING: &str =
    "status rev-list ls-files check-ignore rm restore reset checkout switch branch clean config update-index";
/// Git runs the value of a setting whose name ends so.
const COMMAND_SETTINGS: [&str; 9] =
    ["pager", "editor", "command", "fsmonitor", "external", "helper", "textconv", ".cmd", "program"];

struct Git<'w> {
    folder: String,
    global: Arguments<'w>,
    subcommand: &'w str,
    rest: &'w [Text],
}

fn read(words: &[Text]) -> Git<'_> {
    let (global, rest) = Arguments::leading(words, GLOBAL_VALUES);
    let folder =
        global.values("-C --work-tree").take(8).fold(String::new(), |folder, next| join(&folder, &next.text));
    let (subcommand, rest) = rest.split_first().map_or(("", rest), |(first, rest)| (&first.text, rest));
    Git { folder, global, subcommand, rest }
}

pub(super) fn files(words: &[Text]) -> Vec<File> {
    let Git { folder, subcommand, rest, .. } = read(words);
    let arguments = Arguments::read(rest, VALUES);
    let operands = arguments.operand_texts();
    let mut files: Vec<_> =
        arguments.values("--output").map(|path| file(&path.text, Access::Write, false)).collect();
    if !subcommand.is_empty() && !is_one_of(subcommand, READING) {
        files.push(file(".", Access::Write, false));
    }
    match (subcommand, operands.as_slice()) {
        ("clone", [_, target]) | ("init", [target]) => files.push(file(target, Access::Write, false)),
        ("worktree", ["add", target, ..]) => files.push(file(target, Access::Write, false)),
        ("archive", _) => {
            files.extend(arguments.values("-o").map(|path| file(&path.text, Access::Write, false)))
        }
        ("config", [path, ..]) if arguments.has("-f --file") => files.push(file(path, Access::Read, false)),
        ("config", [name, _]) if name.eq_ignore_ascii_case("core.hooksPath") => {
            files.push(file(".git/config", Access::Write, false))
        }
        ("clone", _) => files.push(file(".", Access::Write, false)),
        ("config", [_, _, ..]) if arguments.has("--global --system") => {
            files.push(file("~/.gitconfig", Access::Write, false))
        }
        ("rm" | "mv", _) if !arguments.has("--cached") => {
            files.extend(operands.iter().map(|path| file(path, Access::Delete, true)));
        }
        ("checkout" | "restore", _) if !arguments.has("--staged") => {
            let paths = operands.iter().filter(|path| !path.contains(mark::is_unknown));
            files.extend(paths.map(|path| file(path, Access::Write, false)));
        }
        _ if is_one_of(subcommand, UNSHOWING) => {}
        _ => {
            let paths =
                operands.iter().skip(usize::from(subcommand == "grep")).flat_map(|word| mentions(word));
            let known = paths.filter(|file| !file.path.contains(mark::COMPUTED));
            files.extend(known.map(|file| File { access: Access::Read, ..file }));
        }
    }
    files.into_iter().map(|file| File { path: join(&folder, &file.path), ..file }).collect()
}

fn command_in_setting(name: &str, value: &Text) -> Option<Text> {
    let name = name.to_lowercase();
    match value.text.strip_prefix('!') {
        Some(code) => Some(value.with_text(code)),
        None if name.starts_with("alias.") => Some(value.with_text(format!("git {}", value.text))),
        None => COMMAND_SETTINGS.iter().any(|end| name.ends_with(end)).then(|| value.clone()),
    }
}

pub(super) fn launches(words: &[Text]) -> Vec<Launch> {
    let Git { folder, global, subcommand, rest } = read(words);
    let of_option = |setting: &Text| {
        let (name, value) = setting.text.split_once('=')?;
        command_in_setting(name, &setting.with_text(value))
    };
    let mut codes: Vec<_> = global.values("-c").filter_map(of_option).collect();
    let arguments = Arguments::read(rest, VALUES);
    match (subcommand, arguments.operands.as_slice()) {
        ("rebase", _) => codes.extend(arguments.values("-x --exec").cloned()),
        ("config", [name, value]) => codes.extend(command_in_setting(&name.text, value)),
        ("submodule" | "bisect", [verb, ..]) if is_one_of(&verb.text, "foreach run") => {
            let command = rest.iter().skip_while(|word| word.text.starts_with('-') || word.text == verb.text);
            codes.push(Text::joined(command));
        }
        _ => {}
    }
    codes.into_iter().map(|code| Launch { folder: Some(folder.clone()), ..Launch::of_code(code) }).collect()
}
