//! Programs that run text as code. To any other program, quoted text and a here-document are data.

use super::options::Arguments;
use crate::state::Text;
use crate::{is_one_of, mark};

const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish csh tcsh";
/// Other languages: the programs, the options that give code, and other options that take a value.
const LANGUAGES: [(&str, &str, &str); 6] = [
    ("python pypy ipython", "-c", "-m -W -X"),
    ("node nodejs tsx ts-node", "-e -p --eval --print", "-r --require --import --loader"),
    ("perl", "-e -E", "-I -M"),
    ("ruby lua osascript rscript", "-e", "-I -r"),
    ("php", "-r", "-d -S -t"),
    ("pwsh powershell", "-c -Command", "-File"),
];
/// With one of these, an interpreter that is given no script doesn't read one from its input.
const RUNS_NO_INPUT: &str = "-m -S -v -V -h --version --help --test --run -File";

pub(crate) enum Code {
    Given(Text),
    Input,
    File(String),
}

pub(crate) struct Interpreter {
    pub is_shell: bool,
    /// Its `cd` and its variables outlast it.
    pub is_this_shell: bool,
    pub code: Code,
    /// `$0`, `$1` and so on.
    pub arguments: Vec<Text>,
}

fn script(operands: &[Text]) -> Code {
    match operands.first() {
        Some(path) if !is_one_of(&path.text, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") => {
            Code::File(path.text.clone())
        }
        _ => Code::Input,
    }
}

pub(crate) fn interpreter(program: &str, words: &[Text]) -> Option<Interpreter> {
    let language = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let mut arguments = Vec::new();
    let code = match program {
        "eval" => Code::Given(Text::joined(words.iter().skip_while(|word| word.text == "--"))),
        "at" | "batch" => Code::Input,
        "source" | "." => script(words.get(..1)?),
        _ if is_one_of(program, SHELLS) => {
            // `+e` is an option too.
            let as_option = |word: &Text| {
                word.text.strip_prefix('+').map(|letters| word.with_text(format!("-{letters}")))
            };
            let words: Vec<_> =
                words.iter().map(|word| as_option(word).unwrap_or_else(|| word.clone())).collect();
            let (options, operands) = Arguments::leading(&words, "-o -O --rcfile --init-file");
            if options.has("--version --help") {
                return None;
            }
            arguments = operands.iter().skip(usize::from(options.has("-c"))).cloned().collect();
            match operands.first() {
                Some(code) if options.has("-c") => Code::Given(code.clone()),
                _ if options.has("-s") => Code::Input,
                _ => script(operands),
            }
        }
        "awk" | "gawk" | "mawk" => {
            let (options, operands) = Arguments::leading(words, "-F -v -f -i");
            match options.values("-f").next() {
                Some(path) => script(std::slice::from_ref(path)),
                None => Code::Given(operands.first()?.clone()),
            }
        }
        "deno" | "bun" => match words.split_first()? {
            (first, code) if is_one_of(&first.text, "eval -e --eval") => Code::Given(Text::joined(code)),
            _ => words.iter().any(|word| word.text == "-").then_some(Code::Input)?,
        },
        _ => {
            let &(_, giving, others) =
                LANGUAGES.iter().find(|(programs, ..)| is_one_of(language, programs))?;
            let (options, operands) = Arguments::leading(words, &format!("{giving} {others}"));
            if options.has(giving) {
                Code::Given(Text::joined(options.values(giving)))
            } else if options.has("-m") || (operands.is_empty() && options.has(RUNS_NO_INPUT)) {
                return None;
            } else {
                script(operands)
            }
        }
    };
    let is_this_shell = is_one_of(program, "eval source .");
    Some(Interpreter {
        is_shell: is_this_shell || is_one_of(program, SHELLS) || is_one_of(program, "at batch"),
        is_this_shell,
        code,
        arguments,
    })
}

/// The quoted words in a program's text, any of which may be a path.
pub(crate) fn paths_in_code(code: &str) -> impl Iterator<Item = &str> {
    const MOST_BYTES: usize = 256;
    let is_in_path = |it: char| it.is_alphanumeric() || "/._-~".contains(it) || mark::is_mark(it);
    let quoted = code.split(['\'', '"', '`']).skip(1);
    quoted.filter(move |text| {
        text.len() <= MOST_BYTES && text.contains(['/', '.']) && text.chars().all(is_in_path)
    })
}
