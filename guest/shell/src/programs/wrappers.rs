//! Programs that start another command.

use super::options::Arguments;
use super::{find, git};
use crate::state::Text;
use crate::{is_one_of, mark};

/// The programs, their options that take a value, and how many operands come before the command.
const WRAPPERS: [(&str, &str, usize); 13] = [
    ("sudo doas pkexec", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    ("env", "-u -C -S --unset --chdir --split-string", 0),
    (
        "nohup setsid builtin busybox unbuffer caffeinate chronic command noglob unshare xvfb-run cross-env",
        "",
        0,
    ),
    ("exec", "-a", 0),
    ("nice ionice", "-n -c --adjustment", 0),
    ("time", "-f -o --format --output", 0),
    ("stdbuf", "-i -o -e", 0),
    ("strace ltrace", "-e -o -p -s", 0),
    ("timeout gtimeout", "-s -k --signal --kill-after", 1),
    ("flock chroot taskset chrt", "-w -E", 1),
    ("npx bunx pnpx uvx", "-p --package --from --with --python", 0),
    ("screen", "-S", 0),
    ("watch", "-n --interval", 0),
];
/// Package managers, each with the subcommand that runs a program of the project's.
const RUNNERS: &str = "uv:run poetry:run pipenv:run pdm:run hatch:run conda:run pixi:run \
    npm:exec pnpm:exec pnpm:dlx yarn:exec yarn:dlx bundle:exec mise:exec";
const RUNNER_VALUES: &str =
    "--with --python -p --package --extra --group --project --directory --env-file -n --name -c --call";
const XARGS_VALUES: &str = "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs";

/// A command that another starts.
pub(crate) struct Launch {
    pub words: Vec<Text>,
    pub assignments: Vec<Text>,
    pub folder: Option<String>,
}

impl Launch {
    pub(super) fn of(words: Vec<Text>) -> Self {
        Self { words, assignments: Vec::new(), folder: None }
    }

    pub(super) fn of_code(code: Text) -> Self {
        Self::of(vec![Text::of("sh"), Text::of("-c"), code])
    }
}

/// `word` with `value` in the place of each `placeholder`.
pub(super) fn filled(word: &Text, placeholder: &str, value: &str) -> Text {
    const MOST_BYTES: usize = 4096;
    let is_short = word.text.matches(placeholder).count().saturating_mul(value.len()) <= MOST_BYTES;
    let value = if is_short { value } else { &mark::COMPUTED.to_string() };
    word.with_text(word.text.replace(placeholder, value))
}

pub(crate) fn launches(program: &str, words: &[Text], input: Option<&Text>) -> Vec<Launch> {
    let mut launches = match program {
        "find" => find::launches(words),
        "git" => git::launches(words),
        "xargs" | "parallel" => for_each_input(program, words, input),
        "su" | "runuser" | "script" | "nix-shell" => {
            let giving = "-c --command --run";
            Arguments::read(words, giving).values(giving).cloned().map(Launch::of_code).collect()
        }
        "hyperfine" | "concurrently" => {
            let operands = Arguments::read(words, "").operands;
            operands.into_iter().cloned().map(Launch::of_code).collect()
        }
        "tmux" if words.first().is_some_and(|first| first.text.starts_with("new")) => {
            let (_, command) = Arguments::leading(words.get(1..).unwrap_or_default(), "-s -n -c -t -x -y -e");
            (!command.is_empty()).then(|| Launch::of_code(Text::joined(command))).into_iter().collect()
        }
        "trap" => words
            .iter()
            .find(|word| !word.text.starts_with('-'))
            .cloned()
            .map(Launch::of_code)
            .into_iter()
            .collect(),
        "alias" => {
            let code = |word: &Text| Some(Launch::of_code(word.with_text(word.text.split_once('=')?.1)));
            words.iter().filter_map(code).collect()
        }
        // The command runs on another machine. It is no less dangerous there.
        "ssh" => {
            let (_, rest) = Arguments::leading(words, "-i -o -p -F -l -J -L -R -D -b -c -e -m -S -W");
            let command = rest.get(1..).filter(|command| !command.is_empty());
            command.map(|command| Launch::of_code(Text::joined(command))).into_iter().collect()
        }
        _ => wrapped(program, words).into_iter().collect(),
    };
    launches.retain(|launch| !launch.words.is_empty());
    launches
}

fn wrapped(program: &str, words: &[Text]) -> Option<Launch> {
    if let Some((subcommand, rest)) = words.split_first()
        && is_one_of(&format!("{program}:{}", subcommand.text), RUNNERS)
    {
        let (options, command) = Arguments::leading(rest, RUNNER_VALUES);
        let is_script = command.first().is_some_and(|first| first.text == "-" || first.text.ends_with(".py"));
        let python = is_script.then(|| Text::of("python"));
        return Some(match options.values("-c --call").next() {
            Some(code) => Launch::of_code(code.clone()),
            None => Launch::of(python.into_iter().chain(command.iter().cloned()).collect()),
        });
    }
    let &(_, with_values, operands) = WRAPPERS.iter().find(|(programs, ..)| is_one_of(program, programs))?;
    let (options, rest) = Arguments::leading(words, with_values);
    let rest = rest.get(operands..)?;
    let assignments = rest.iter().take_while(|word| word.text.contains('=') || word.text == "-").count();
    let (assignments, command) = rest.split_at_checked(assignments)?;
    let first_is = |name: &str| command.first().is_some_and(|first| first.text == name);
    let launch = match program {
        "command" if options.has("-v -V") => return None,
        "watch" => Launch::of_code(Text::joined(command)),
        "flock" if first_is("-c") => Launch::of_code(Text::joined(command.get(1..)?)),
        "npx" if options.has("-c --call") => {
            Launch::of_code(Text::joined(options.values("--call").chain(command)))
        }
        "env" if options.has("-S --split-string") => {
            Launch::of_code(Text::joined(options.values("-S --split-string").chain(command)))
        }
        "sudo" | "doas" if command.is_empty() && options.has("-s -i --shell --login") => {
            Launch::of(vec![Text::of("sh")])
        }
        _ => Launch::of(command.to_vec()),
    };
    let folder_option = if program == "env" { "-C --chdir" } else { "-D --chdir" };
    let folder = options.values(folder_option).last().map(|folder| folder.text.clone());
    Some(Launch { assignments: assignments.to_vec(), folder, ..launch })
}

/// `xargs` adds its input to a command's words, or puts it in the place of a string.
fn for_each_input(program: &str, words: &[Text], input: Option<&Text>) -> Vec<Launch> {
    const MOST_ITEMS: usize = 32;
    let (options, command) = Arguments::leading(words, XARGS_VALUES);
    // These change where one item ends, or take the items from somewhere else.
    let is_read_plainly =
        !options.has("-a --arg-file -d --delimiter") && !command.iter().any(|word| word.text == ":::");
    let input = input.cloned().unwrap_or_default();
    let is_known = is_read_plainly
        && !input.text.contains(['\'', '"', '\\'])
        && input.text.split_whitespace().count() <= MOST_ITEMS;
    let input = if is_known { input } else { input.with_text(mark::COMPUTED) };
    if command.is_empty() {
        // With no command, `parallel` runs each line.
        return if program == "parallel" { vec![Launch::of_code(input)] } else { Vec::new() };
    }
    let has_whole_lines = options.has("-0 --null");
    let has_braces = command.iter().any(|word| word.text.contains("{}"));
    let placeholder = match options.values("-I -J --replace").last() {
        Some(named) if !named.text.is_empty() => Some(named.text.as_str()),
        _ => (has_braces && (program == "parallel" || options.has("-i --replace"))).then_some("{}"),
    };
    let commands: Vec<Vec<_>> = match placeholder {
        Some(placeholder) => {
            let fill = |word: &Text, line| {
                let sources = &word.sources | &input.sources;
                Text { sources, ..filled(word, placeholder, line) }
            };
            let lines = input.text.lines().map(str::trim).chain(input.text.is_empty().then_some(""));
            lines.map(|line| command.iter().map(|word| fill(word, line)).collect()).collect()
        }
        None => {
            let is_separator = |it: char| it == '\n' || (it.is_whitespace() && !has_whole_lines);
            let items = input
                .text
                .split(is_separator)
                .filter(|item| !item.is_empty())
                .map(|item| input.with_text(item));
            vec![command.iter().cloned().chain(items).collect()]
        }
    };
    let launch = |words: Vec<Text>| {
        if program == "parallel" { Launch::of_code(Text::joined(&words)) } else { Launch::of(words) }
    };
    commands.into_iter().map(launch).collect()
}
