//! The files that an `apply_patch` names.

use crate::{Access, File};

const HEADERS: [(&str, Access); 4] = [
    ("*** Add File:", Access::Write),
    ("*** Update File:", Access::Write),
    ("*** Move to:", Access::Write),
    ("*** Delete File:", Access::Delete),
];

/// It is empty for a text that is no such patch.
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
