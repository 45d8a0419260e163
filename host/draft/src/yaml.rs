//! Writes lines of YAML with comments, which serialisers can't do.
//!
//! A server or a hijacked model chooses the names that a draft copies, and a name with a line break could add
//! `mode: monitor` to the policy. So all outside text goes through [`scalar`].

use std::fmt::Write;

const COMMENT_COLUMN: usize = 40;

/// Writes `text` as a scalar on one line. The result is safe in a block, in a flow list and in a comment.
pub(crate) fn scalar(text: &str) -> String {
    let is_keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"]
        .iter()
        .any(|keyword| text.eq_ignore_ascii_case(keyword));
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    if is_word && !is_keyword {
        return text.to_owned();
    }
    // Only what is sure to be visible stays as it is: no line break, terminal escape or bidi mark.
    let mut quoted = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            _ if matches!(character, ' '..='~') || character.is_alphanumeric() => {
                write!(quoted, "{character}")
            }
            ..='\u{ffff}' => write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => write!(quoted, "\\U{:08x}", u32::from(character)),
        };
    }
    quoted + "\""
}

pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", items.into_iter().map(|item| scalar(item.as_ref())).collect::<Vec<_>>().join(", "))
}

#[derive(Default)]
pub(crate) struct Lines(String);

impl Lines {
    /// Adds a line, which is commented out unless it is live. Taking its `# ` away leaves valid YAML.
    pub fn line(&mut self, depth: usize, is_live: bool, text: &str, comment: &str) {
        let line = format!("{}{}{text}", "  ".repeat(depth), if is_live { "" } else { "# " });
        let _ = match comment {
            "" => writeln!(self.0, "{line}"),
            _ => writeln!(self.0, "{line:COMMENT_COLUMN$}  # {comment}"),
        };
    }

    pub fn setting(&mut self, depth: usize, text: &str, comment: &str) {
        self.line(depth, true, text, comment);
    }

    /// Adds a setting that is commented out.
    pub fn suggestion(&mut self, depth: usize, text: &str, comment: &str) {
        self.line(depth, false, text, comment);
    }

    pub fn comment(&mut self, depth: usize, text: &str) {
        self.line(depth, false, text, "");
    }

    pub fn blank(&mut self) {
        self.0.push('\n');
    }

    pub fn finish(self) -> String {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_word_goes_without_quotes() {
        assert_eq!(list(["send_mail", "no", "007"]), r#"[send_mail, "no", "007"]"#);
        assert_eq!(scalar("a\nmode: monitor"), r#""a\u000amode: monitor""#);
    }
}
