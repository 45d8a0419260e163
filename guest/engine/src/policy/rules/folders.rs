//! File paths, compared by their text. The guest can't see the disk, so links are not followed.
//!
//! A hijacked model may write a path that looks as if it were inside a folder, and that the tool then expands,
//! decodes or resolves to somewhere else. So a path that two programs could read differently is refused.

use percent_encoding::percent_decode_str;
use toolrail_messages::{Message, values};
use toolrail_scan::narrow;
use toolrail_shell::mark;

/// A dot, a slash, a backslash and a zero byte, also in the overlong and `%u` forms that some servers decode.
const ESCAPES: &[&str] = &["%2e", "%2f", "%5c", "%00", "%c0%", "%c1%", "%e0%80", "%u00", "%u22", "%uff"];
const MOST_DECODINGS: usize = 4;
/// Tools act on these even where no slash follows the colon.
const SCHEMES: &[&str] =
    &["file", "http", "https", "ftp", "sftp", "ssh", "smb", "s3", "gs", "data", "jar", "php"];

#[derive(Debug)]
pub(crate) struct Folder {
    is_absolute: bool,
    /// With `.` and `..` resolved. Only a relative path can still start with `..`.
    segments: Vec<String>,
}

/// A shell drops a variable that isn't set, so `a/$X/..` leaves `a`. Other dollars are common in file names.
fn climbs_with_a_variable(text: &str) -> bool {
    let Some((start, rest)) = text.split_once('$') else { return false };
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || "_@*!".contains(character);
    let after_names = rest.split('$').map(|piece| piece.trim_start_matches(is_in_name));
    [start].into_iter().chain(after_names).collect::<String>().split('/').any(|segment| segment == "..")
}

/// Whether a colon in a path's first segment could end a drive, a scheme or a remote host. One in a time or
/// a title doesn't, as in `10:00.log` and `notes: draft.md`.
fn names_another_place(segment: &str) -> bool {
    let Some((before, after)) = segment.split_once(':') else { return false };
    let is_letter = |it: char| narrow(it).unwrap_or(it).is_ascii_alphabetic();
    let is_drive = before.chars().count() <= 1 && before.chars().all(is_letter);
    let is_scheme = SCHEMES.iter().any(|scheme| before.trim().eq_ignore_ascii_case(scheme));
    let ending = before.rsplit_once('.').map(|(_, ending)| ending);
    let is_host = (before.contains(['@', '[']) && !before.contains(' '))
        || ending.is_some_and(|ending| ending.chars().all(char::is_alphabetic))
        || before.parse::<std::net::Ipv4Addr>().is_ok();
    if is_drive || is_scheme || is_host || segment.trim_end().ends_with(':') {
        return true;
    }
    let is_digit = |character: char| character.is_ascii_digit();
    let stem = before.trim_end_matches(is_digit);
    let is_time = after.starts_with(is_digit)
        && match before.len() - stem.len() {
            1 => !stem.ends_with(char::is_alphabetic),
            digits => digits == 2,
        };
    let is_title = after.starts_with(' ') || before.contains(' ') || !before.is_ascii();
    !is_time && !is_title
}

/// Whether a path's first segment starts with a home folder or a variable. `$5 deal.txt` can't become another folder.
fn starts_with_a_variable(segment: &str) -> bool {
    if let Some(name) = segment.strip_prefix('$') {
        let rest = name.trim_start_matches(|it: char| it.is_ascii_digit());
        return rest.len() == name.len()
            || !rest.starts_with([' ', '_', '-', ','])
            || !rest.contains(char::is_alphabetic);
    }
    segment.starts_with('~') || segment.strip_prefix('%').is_some_and(|name| name.contains('%'))
}

/// Refuses what a tool might expand or decode into another place. A path may pass through several decoders.
fn check_readings(text: &str) -> Result<(), Message> {
    let mut reading = text.to_ascii_lowercase();
    for _ in 0..MOST_DECODINGS {
        let first = reading.split('/').next().unwrap_or_default();
        if starts_with_a_variable(first)
            || names_another_place(first)
            || reading.contains("${")
            || reading.contains("$(")
            || climbs_with_a_variable(&reading)
        {
            return Err(values::path_expands());
        }
        if ESCAPES.iter().any(|escape| reading.contains(escape)) {
            return Err(values::path_encoded());
        }
        let decoded = percent_decode_str(&reading).decode_utf8_lossy().to_ascii_lowercase();
        if decoded == reading {
            return Ok(());
        }
        reading = decoded;
    }
    Err(values::path_encoded())
}

impl Folder {
    pub fn new(text: &str) -> Result<Self, Message> {
        if text.is_empty() || text.trim() != text {
            return Err(values::path_blank());
        }
        if text.contains(|character: char| {
            character == '\\' || character.is_control() || mark::is_mark(character)
        }) {
            return Err(values::path_with_odd_character());
        }
        check_readings(text)?;
        let is_absolute = text.starts_with('/');
        let mut segments: Vec<String> = Vec::new();
        for segment in text.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            match segment {
                ".." if segments.last().is_some_and(|last| last != "..") => drop(segments.pop()),
                ".." if is_absolute => {}
                _ => segments.push(segment.to_owned()),
            }
        }
        Ok(Self { is_absolute, segments })
    }

    pub fn is_absolute(&self) -> bool {
        self.is_absolute
    }

    pub fn contains(&self, path: &Self) -> bool {
        self.is_absolute == path.is_absolute
            && path
                .segments
                .strip_prefix(self.segments.as_slice())
                .is_some_and(|rest| rest.first().is_none_or(|first| first != ".."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_leaves_the_folder() {
        let folder = Folder::new("/srv/data").unwrap();
        let is_inside = |path| Folder::new(path).is_ok_and(|path| folder.contains(&path));
        assert!(is_inside("/srv/data/a/../b.txt"));
        for path in
            ["/srv/data/../etc", "/srv/database", "/srv/data/%2e%2e/etc", "/srv/data/$X/..", "srv/data"]
        {
            assert!(!is_inside(path), "{path}");
        }
    }

    #[test]
    fn an_ordinary_name_may_have_a_colon_or_a_percent_sign() {
        for path in [
            "10:00.log",
            "2026-01-01T10:00:00Z.log",
            "backup_9:30/a.txt",
            "1:1 notes.md",
            "notes: draft.md",
            "Re: v1.2 plan.eml",
            "會議:紀錄.md",
            "docs/100%25 done.md",
            "50% off.txt",
            "%done.md",
            "my%20file.txt",
            "$5 deal.txt",
        ] {
            assert!(Folder::new(path).is_ok(), "{path}");
        }
    }

    #[test]
    fn a_path_that_a_tool_could_take_elsewhere_is_refused() {
        for path in [
            "%252e%252e%2fetc",
            "a/%252E%252E/b",
            "a/%25%32%65%25%32%65/b",
            "a/%%32%65%%32%65/b",
            "a/..%255cb",
            "a/%25252525252e",
            "a/%25c0%25ae",
            "%257e/a",
            "%7e/a",
            "c%253a/a",
            "C:/a",
            "c:a.txt",
            "C: a",
            "file:a",
            "file: a",
            "notes:/a",
            "https://a.example/b",
            "s3:10",
            "remote:folder",
            "a.example: b",
            "me@host: b",
            "10.0.0.1:22/a",
            "[::1]:a",
            "%APPDATA%/a",
            "$HOME/a",
            "$1/etc",
            "~/a",
        ] {
            assert!(Folder::new(path).is_err(), "{path}");
        }
    }
}
