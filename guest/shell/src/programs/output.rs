//! What a command prints, where its words show that. It may become another command's code, or its files.

use super::options::Arguments;
use super::{files, find};
use crate::state::Text;
use crate::{is_one_of, last_segment, mark};

const SILENT: &str = "cd pushd popd true false : test [ export set unset mkdir touch exit sleep";
/// These print a word that names no other folder, and that is no option.
const NAMING: &str = "whoami hostname uname nproc id uuidgen wc pgrep pidof lsof arch";
const NAMING_IN_GIT: &str = "rev-parse branch describe merge-base rev-list symbolic-ref";
/// These pass on some of their input's lines.
const FILTERS: &str = "grep egrep sort uniq head tail";

/// Version managers and their kin. With one of the subcommands after them, they print settings for the shell.
const MANAGERS: &str = "pyenv rbenv nodenv conda mamba micromamba opam fnm mise direnv brew minikube";
const SETTING_UP: &str = "init env hook shell shell.bash shell.zsh activate export shellenv docker-env";
/// These print the folder of a toolchain or a package.
const LOCATING: &str = "go:env go:list conda:info poetry:env pipenv:--venv npm:bin npm:root npm:prefix yarn:bin \
    brew:--prefix rustc:--print";

pub(crate) fn prints_environment(program: &str, words: &[Text]) -> bool {
    let has_only = |options| words.iter().all(|word| is_one_of(&word.text, options));
    match program {
        "env" | "printenv" => has_only("-0 --null"),
        "export" | "declare" | "typeset" => has_only("-p -x"),
        _ => program == "set" && words.is_empty(),
    }
}

/// Whether it prints only a chosen part of its input.
pub(crate) fn selects(program: &str, words: &[Text]) -> bool {
    let is_search =
        is_one_of(program, "grep egrep rg") && !Arguments::read(words, "").has("-v --invert-match");
    is_search || is_one_of(program, "cut wc awk sed")
}

/// `None` if it could be anything.
pub(crate) fn output(program: &str, words: &[Text], input: Option<&Text>) -> Option<String> {
    let arguments = Arguments::read(words, "");
    let operands = arguments.operand_texts();
    let name = || Some(mark::NAME.to_string());
    let subcommand = words.first().map_or("", |first| &first.text);
    match (program, operands.as_slice()) {
        _ if program == "ssh-agent"
            || (is_one_of(program, MANAGERS) && is_one_of(subcommand, SETTING_UP)) =>
        {
            Some(":".to_owned())
        }
        _ if is_one_of(&format!("{program}:{subcommand}"), LOCATING) => Some(format!("/opt/{}", mark::NAME)),
        ("echo", _) => {
            let printed =
                Text::joined(words.iter().skip_while(|word| is_one_of(&word.text, "-n -e -E -ne -en"))).text;
            // Shells differ on whether `echo` reads escapes.
            let end = if arguments.has("-n") { "" } else { "\n" };
            (!printed.contains('\\')).then(|| printed + end)
        }
        ("printf", _) => printf(words),
        ("cat", [] | ["-"]) | ("tee", _) => input.map(|input| input.text.clone()),
        ("mktemp", _) if !arguments.has("-p --tmpdir") && !operands.concat().contains('/') => {
            Some(format!("/tmp/tmp.{}", mark::NAME))
        }
        ("basename", [path, ..]) if path.contains(mark::is_mark) => name(),
        ("basename", [path]) => Some(last_segment(path).to_owned()),
        ("dirname", [path]) if !path.contains(mark::is_unknown) => Some(format!("{path}/..")),
        ("realpath" | "readlink", [path]) => Some((*path).to_owned()),
        ("which", [name]) => Some(format!("/usr/bin/{name}")),
        ("command", [name]) if arguments.has("-v") => Some(format!("/usr/bin/{name}")),
        ("date", []) | ("seq", _) if arguments.options.is_empty() => name(),
        ("date", [format]) if format.starts_with("+%") && !format.contains(['/', ' ']) => name(),
        ("git", ["rev-parse"]) if arguments.has("--show-toplevel") => Some(mark::WORKSPACE.into()),
        ("git", [subcommand, ..]) if is_one_of(subcommand, NAMING_IN_GIT) && !arguments.has("--format") => {
            name()
        }
        ("git", [subcommand, ..]) if *subcommand == "ls-files" || arguments.has("--name-only -l") => {
            Some(mark::ANY.into())
        }
        ("find", _) if !words.iter().any(|word| is_one_of(&word.text, "-printf -exec -execdir")) => {
            Some(find::found(words).join("\n"))
        }
        _ if program == "ls"
            || (is_one_of(program, "grep egrep rg")
                && arguments.has("-l -L --files --files-with-matches")) =>
        {
            Some(listing(program, words))
        }
        _ if is_one_of(program, FILTERS) && operands.len() <= 1 && !arguments.has("-c -o -f -r -R") => {
            input.filter(|input| input.text.contains(mark::is_wildcard)).map(|input| input.text.clone())
        }
        _ if is_one_of(program, NAMING) => name(),
        _ => is_one_of(program, SILENT).then(String::new),
    }
}

fn printf(words: &[Text]) -> Option<String> {
    let (format, values) = words.split_first()?;
    let format = format.text.replace("\\n", "\n");
    match format.strip_prefix("%s") {
        _ if format.contains('\\') || format.starts_with('-') => None,
        Some(end @ ("" | "\n")) => Some(values.iter().map(|value| format!("{}{end}", value.text)).collect()),
        _ => (!format.contains('%')).then_some(format),
    }
}

/// Paths that stand for all the names that a program lists.
fn listing(program: &str, words: &[Text]) -> String {
    let inside = |path: &str| {
        if path.contains(mark::is_wildcard) { path.to_owned() } else { format!("{path}/{}", mark::ANY) }
    };
    let paths: Vec<_> = files(program, words, false).iter().map(|file| inside(&file.path)).collect();
    if paths.is_empty() { mark::ANY.into() } else { paths.join("\n") }
}
