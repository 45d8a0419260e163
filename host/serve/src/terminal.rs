//! Writing for a person. Text from traffic must not be able to steer their terminal.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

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

/// A note, and the way to say that it is written.
type Note = (String, mpsc::Sender<()>);

static WRITER: OnceLock<mpsc::SyncSender<Note>> = OnceLock::new();
static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);

/// For a server, which must go on when nobody reads its standard error. Notes are then dropped.
pub fn never_block() {
    WRITER.get_or_init(|| {
        let (writer, notes) = mpsc::sync_channel::<Note>(256);
        thread::spawn(move || {
            for (text, written) in notes {
                let _ = std::io::stderr().write_all(text.as_bytes());
                UNWRITTEN.fetch_sub(1, Ordering::Relaxed);
                let _ = written.send(());
            }
        });
        writer
    });
}

/// Writes to standard error, which may be closed.
pub fn note(text: &str) {
    let lines: Vec<_> = text.lines().map(|line| plain(&line.replace('\t', "    "))).collect();
    let text = lines.join("\n") + "\n";
    let Some(writer) = WRITER.get() else { return drop(std::io::stderr().write_all(text.as_bytes())) };
    let (is_next, (written, is_written)) = (UNWRITTEN.fetch_add(1, Ordering::Relaxed) == 0, mpsc::channel());
    if writer.try_send((text, written)).is_err() {
        UNWRITTEN.fetch_sub(1, Ordering::Relaxed);
    } else if is_next {
        // The process may be about to exit.
        let _ = is_written.recv_timeout(Duration::from_secs(1));
    }
}

/// A policy's diagnostic has its own prefix.
pub fn error(message: &str) {
    note(&format!("error: {}", message.strip_prefix("error: ").unwrap_or(message)));
}
