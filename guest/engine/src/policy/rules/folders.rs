//! File paths, compared by their text. The guest can't see the disk, so links are not followed.
//!
//! A hijacked model may write a path that looks as if it were inside a folder, and that the tool then expands,
//! decodes or resolves to somewhere else. So a path that two programs could read differently is refused.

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

impl Folder {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let lowercase = text.to_ascii_lowercase();
        if text.is_empty() || text.trim() != text {
            return Err("is empty, or has white space at an end");
        }
        if text.contains(|character: char| character == '\\' || character.is_control()) {
            return Err("has a backslash or a control character, which systems read differently");
        }
        let first = text.split('/').next().unwrap_or_default();
        if first.starts_with(['~', '$', '%'])
            || first.contains(':')
            || text.contains("${")
            || text.contains("$(")
            || climbs_with_a_variable(text)
        {
            return Err("has a home folder, a variable, a drive or a scheme, which a tool might expand");
        }
        if ["%2e", "%2f", "%5c", "%00", "%25"].iter().any(|escape| lowercase.contains(escape)) {
            return Err("has an encoded dot or slash, which a tool might decode");
        }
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
}
