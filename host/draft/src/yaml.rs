//! Lines of YAML with comments, which serialisers can't write. Outside text goes through [`scalar`].

use std::fmt::Write;

const COMMENT_COLUMN: usize = 40;

/// `text` as a scalar on one line, in a block, in a flow list or in a comment.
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
    /// A line that isn't live is valid again once its `# ` is taken away.
    pub fn setting(&mut self, depth: usize, is_live: bool, text: &str, comment: &str) {
        let line = format!("{}{}{text}", "  ".repeat(depth), if is_live { "" } else { "# " });
        let _ = match comment {
            "" => writeln!(self.0, "{line}"),
            _ => writeln!(self.0, "{line:COMMENT_COLUMN$}  # {comment}"),
        };
    }

    pub fn comment(&mut self, depth: usize, text: &str) {
        self.setting(depth, false, text, "");
    }

    pub fn blank(&mut self) {
        self.0.push('\n');
    }

    pub fn finish(self) -> String {
        self.0
    }
}
