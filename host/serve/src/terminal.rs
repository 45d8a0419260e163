//! Writing for a person. Text from traffic must not be able to steer their terminal.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// `text` on one line, with control and invisible characters spelled out.
pub fn plain(text: &str) -> String {
    let is_hidden = |character: char| {
        character.is_control()
            || toolrail_scan::is_invisible(character)
            || matches!(character, '\u{2028}' | '\u{2029}')
    };
    text.chars()
        .map(|character| {
            if is_hidden(character) { character.escape_default().to_string() } else { character.to_string() }
        })
        .collect()
}

/// An outcome or an action, padded and in its colour.
pub fn label(word: &str) -> impl Display {
    let colour = match word {
        "allow" | "pass" | "guarded" => AnsiColor::Green,
        "flag" | "redact" => AnsiColor::Cyan,
        "review" | "unclear" => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{word:<6}{style:#}")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Writes to standard error, which may be closed.
pub fn note(text: &str) {
    let lines: Vec<_> = text.lines().map(|line| plain(&line.replace('\t', "    "))).collect();
    let _ = std::io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
}

/// A policy's diagnostic has its own prefix.
pub fn error(message: &str) {
    note(&format!("error: {}", message.strip_prefix("error: ").unwrap_or(message)));
}
