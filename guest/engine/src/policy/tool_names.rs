//! Finds the entries of a policy that apply to a tool's name.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use crate::facts::effects::bare_name;

/// The names and globs of a policy's entries.
#[derive(Debug, Default)]
pub struct ToolNames {
    /// By lower-case name.
    named: BTreeMap<String, Vec<usize>>,
    globs: Vec<(WildMatch, usize)>,
}

impl ToolNames {
    pub fn new<'n>(entries: impl Iterator<Item = &'n str>) -> Self {
        let mut names = Self::default();
        for (index, name) in entries.enumerate() {
            if Self::is_glob(name) {
                names.globs.push((WildMatch::new(&name.to_lowercase()), index));
            } else {
                names.named.entry(name.to_lowercase()).or_default().push(index);
            }
        }
        names
    }

    pub fn is_glob(entry: &str) -> bool {
        entry.contains(['*', '?'])
    }

    /// The indexes of the entries that apply, in order. `bare` is `name` without its namespace.
    pub fn matching(&self, name: &str, bare: &str) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for name in readings(name, bare) {
            found.extend(self.named.get(&name).into_iter().flatten());
            found.extend(self.globs.iter().filter(|(glob, _)| glob.matches(&name)).map(|(_, index)| index));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// How a policy may spell the joint between a namespace and a name.
const JOINTS: [&str; 6] = ["__", ".", "_", "-", "/", ":"];

/// The lower-case names under which a tool gets rules. `bare` is `name` without its namespace.
///
/// Some frameworks repair a name's case or drop a `functions.` prefix before they run the tool, so a name
/// that is only nearly right gets the rules too.
pub(super) fn readings(name: &str, bare: &str) -> Vec<String> {
    let has_namespace = name != bare;
    let name = name.trim().to_lowercase();
    let repaired = name.strip_prefix("functions.").or_else(|| name.strip_prefix("default_api."));
    let mut readings: Vec<_> = repaired.map(str::to_owned).into_iter().collect();
    if has_namespace {
        let bare = bare.trim().to_lowercase();
        let namespace = name.strip_suffix(&bare).unwrap_or_default().trim_end_matches(['_', '-', '.', ' ']);
        readings.extend(JOINTS.map(|joint| format!("{namespace}{joint}{bare}")));
        readings.push(bare);
    }
    readings.push(name);
    readings
}

/// Whether a tool's whole name would get the rules of an entry for `written`.
pub(super) fn is_near_name(name: &str, written: &str) -> bool {
    // Most names differ in their last two letters, which is much quicker to see.
    let mut ends = name.trim_end().bytes().rev().zip(written.bytes().rev()).take(2);
    let is_other = ends.any(|(own, other)| own.is_ascii_alphabetic() && !own.eq_ignore_ascii_case(&other));
    name == written || (!is_other && readings(name, bare_name(name)).contains(&written.to_lowercase()))
}

/// One spelling for all the names that a framework would repair to the same.
pub(crate) fn plain_tool_name(bare: &str) -> String {
    readings(bare, bare).into_iter().next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_a_framework_would_repair_still_gets_its_rules() {
        let names = ToolNames::new(["pay", "fs.write", "mail_*"].into_iter());
        assert_eq!(names.matching(" functions.PAY", " functions.PAY"), [0]);
        assert_eq!(names.matching("fs__write", "write"), [1]);
        assert_eq!(names.matching("gmail__mail_send", "mail_send"), [2]);
        assert!(names.matching("repay", "repay").is_empty());
    }
}
