//! A pattern for one command, such as `git push -f|--force`.
//!
//! A program takes its options in any order and in several spellings, so a pattern that forbids looks for each
//! wherever it stands. A pattern that permits must be sure, so it is the exact start of the command.

use toolrail_shell::{Command, mark};
use wildmatch::WildMatch;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// A computed word could make it match.
    Perhaps,
    Yes,
}

/// The short options in a word: `xf` in `-xf=1`, and none in `--force`.
fn bundled_letters(word: &str) -> &str {
    let letters = word.strip_prefix('-').unwrap_or_default();
    letters.split(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// One word of a pattern: its alternatives, each as it is written and as a glob.
#[derive(Debug)]
struct Choice(Vec<(String, WildMatch)>);

impl Choice {
    fn is_option(&self) -> bool {
        self.0.iter().all(|(text, _)| text.starts_with('-'))
    }

    /// A plain word after the program is a subcommand, and has a place of its own.
    fn is_subcommand(&self) -> bool {
        let is_plain = |text: &str| text.chars().all(|it| it.is_ascii_lowercase() || it == '-');
        self.0.iter().all(|(text, _)| is_plain(text))
    }

    fn matches(&self, word: &str) -> bool {
        self.0.iter().any(|(_, glob)| glob.matches(word))
    }

    /// `-rf` is also `-r -f`. A longer word, such as `-name`, is one option.
    fn is_spread_over(&self, options: &[String]) -> bool {
        let has_letter = |letter| options.iter().any(|word| bundled_letters(word).contains(letter));
        let is_bundle =
            |text: &str| matches!(text.len(), 3 | 4) && bundled_letters(text).len() == text.len() - 1;
        self.0.iter().any(|(text, _)| is_bundle(text) && bundled_letters(text).chars().all(has_letter))
    }

    /// `-f` is in `-xf`, and `--force` in `--forc` and `--force=yes`.
    fn is_in_option(&self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or(word);
        self.0.iter().any(|(text, glob)| {
            let is_abbreviated = name.starts_with("--") && name.len() > 3 && text.starts_with(name);
            let letter = text.strip_prefix('-').filter(|letter| letter.len() == 1);
            let is_bundled = letter.is_some_and(|letter| bundled_letters(word).contains(letter));
            glob.matches(word) || glob.matches(name) || is_abbreviated || is_bundled
        })
    }
}

#[derive(Debug)]
pub(crate) struct CommandPattern {
    program: Choice,
    arguments: Vec<Choice>,
}

impl CommandPattern {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        if text
            .split_whitespace()
            .any(|word| word.split('|').any(str::is_empty) || word.starts_with(['&', ';', '>', '<']))
        {
            return Err("a pattern is one command; for a pipe, use `code_from` or `input_from`");
        }
        if text.contains(['"', '\'', '(', ',']) {
            return Err("write words with spaces between them, and `a|b` for either of two");
        }
        if text.starts_with('^')
            || text.split_whitespace().next().is_some_and(|program| program.contains(".*"))
        {
            return Err("it is no regular expression; `*` stands for any part of one word");
        }
        if text.strip_suffix(":*").is_some_and(|before| before.ends_with(char::is_alphanumeric)) {
            return Err(
                "leave out `:*`, since further words always match; for a colon in the word, write `:?*`",
            );
        }
        if text.contains(['–', '—']) {
            return Err("write an option with plain hyphens");
        }
        let choice = |word: &str| {
            Choice(word.split('|').map(|text| (text.to_owned(), WildMatch::new(text))).collect())
        };
        // Any further words match anyway.
        let mut words = text.trim_end_matches(" *").split_whitespace();
        let program = words
            .next()
            .filter(|word| !word.starts_with('-'))
            .ok_or("start with the program, or with `*`")?;
        Ok(Self { program: choice(program), arguments: words.map(choice).collect() })
    }

    pub fn is_start_of(&self, command: &Command) -> bool {
        let mut words = command.words.iter();
        let mut pattern = [&self.program].into_iter().chain(&self.arguments);
        let is_next = |choice: &Choice| {
            words.next().is_some_and(|word| !word.contains(mark::is_unknown) && choice.matches(word))
        };
        !command.may_be_replaced && pattern.all(is_next)
    }

    pub fn may_match(&self, command: &Command) -> Match {
        let program = command.program();
        let mut spellings = [program, &program.to_lowercase(), command.words.first().map_or("", |word| word)]
            .map(str::to_owned)
            .into_iter();
        if !spellings.any(|spelling| self.program.matches(&spelling)) {
            return Match::No;
        }
        let words = command.arguments();
        let end_of_options =
            words.iter().position(|word| word == "--").map_or(words.len(), |position| position + 1);
        let options = words.get(..end_of_options).unwrap_or_default();
        let has_computed_word =
            options.iter().any(|word| word.trim_start_matches('-').starts_with(mark::COMPUTED));
        let has_option = |choice: &Choice| {
            options.iter().any(|word| word.starts_with('-') && choice.is_in_option(word))
                || choice.is_spread_over(options)
        };
        let of_options = match self.arguments.iter().filter(|choice| choice.is_option()).all(has_option) {
            true => Match::Yes,
            false if has_computed_word => Match::Perhaps,
            false => return Match::No,
        };
        of_options.min(self.match_operands(words, end_of_options))
    }

    fn match_operands(&self, words: &[String], end_of_options: usize) -> Match {
        let mut choices = self.arguments.iter().filter(|choice| !choice.is_option()).peekable();
        let is_operand =
            |(position, word): &(usize, &String)| *position >= end_of_options || !word.starts_with('-');
        let mut operands = words.iter().enumerate().filter(is_operand);
        if let Some(subcommand) = choices.next_if(|choice| choice.is_subcommand()) {
            loop {
                let Some((position, word)) = operands.next() else { return Match::No };
                if subcommand.matches(word) {
                    break;
                }
                // It may be the value of the option before it, as in `git -C docs push`.
                let previous = position.checked_sub(1).and_then(|before| words.get(before));
                if !previous.is_some_and(|previous| previous.starts_with('-') && !previous.contains('='))
                    && !word.starts_with('+')
                {
                    return if word.contains(mark::is_unknown) { Match::Perhaps } else { Match::No };
                }
            }
        }
        let has_rest = choices.all(|choice| operands.any(|(_, word)| choice.matches(&mark::shown(word))));
        if has_rest { Match::Yes } else { Match::No }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> Command {
        toolrail_shell::read(line, "").commands.pop().unwrap()
    }

    #[test]
    fn an_option_is_found_in_any_place_and_spelling() {
        let pattern = CommandPattern::new("git push -f|--force").unwrap();
        for (line, expected) in [
            ("git -C docs push origin -uf", Match::Yes),
            ("/usr/bin/GIT push --forc", Match::Yes),
            ("git push $(cat flags)", Match::Perhaps),
            ("git $VERB -f", Match::Perhaps),
            ("git push --force-with-lease", Match::No),
            ("git stash push -f", Match::No),
            ("git push -- -f", Match::No),
        ] {
            assert_eq!(pattern.may_match(&command(line)), expected, "{line}");
        }
    }

    #[test]
    fn joined_options_are_each_looked_for() {
        let pattern = CommandPattern::new("rm -rf").unwrap();
        for line in ["rm -rf a", "rm -fr a", "rm -r a -f", "rm -rfv a"] {
            assert_eq!(pattern.may_match(&command(line)), Match::Yes, "{line}");
        }
        assert_eq!(pattern.may_match(&command("rm -f --preserve-root a")), Match::No);
    }

    #[test]
    fn a_pattern_that_permits_is_the_exact_start() {
        let pattern = CommandPattern::new("git status|diff").unwrap();
        assert!(pattern.is_start_of(&command("git diff --stat")));
        for line in ["./git diff", "git -c a=b diff", "PATH=. git diff", "git"] {
            assert!(!pattern.is_start_of(&command(line)), "{line}");
        }
    }
}
