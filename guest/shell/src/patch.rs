//! The files that a patch names.

use crate::{Access, File};

const HEADERS: [(&str, Access); 4] = [
    ("*** Add File:", Access::Write),
    ("*** Update File:", Access::Write),
    ("*** Move to:", Access::Write),
    ("*** Delete File:", Access::Delete),
];

/// The files of an `apply_patch`. It is empty for any other text.
pub fn patched_files(patch: &str) -> Vec<File> {
    // Codex reads a header whatever its indentation.
    let file = |line: &str| {
        HEADERS.iter().find_map(|&(header, access)| {
            let path = line.trim().strip_prefix(header)?.trim().to_owned();
            Some(File { path, access, is_tree: false })
        })
    };
    patch.lines().filter_map(file).collect()
}

/// The files of a unified diff.
pub(crate) fn diffed_files(diff: &str) -> Vec<File> {
    let file = |line: &str| {
        let path = line.strip_prefix("+++ ").or(line.strip_prefix("--- a/"))?.split('\t').next()?.trim();
        Some(File { path: path.trim_start_matches("b/").to_owned(), access: Access::Write, is_tree: false })
    };
    diff.lines().filter_map(file).collect()
}
