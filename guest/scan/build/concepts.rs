//! Checks `data/concepts.txt`. The classifier skips a group that it can't read, which would
//! renumber all the later ones.

/// A set of groups is kept in 128 bits, and bit 0 stands for none.
const MOST_GROUPS: usize = 127;

pub fn check(file: &str) -> Result<(), String> {
    let mut names = Vec::new();
    for group in file.split("\n[").skip(1) {
        let first_line = group.lines().next().unwrap_or_default();
        let Some((name, words)) = group.split_once(']').filter(|_| first_line.contains(']')) else {
            return Err(format!("`[{first_line}` has no closing bracket"));
        };
        if names.contains(&name) {
            return Err(format!("there are two groups named `{name}`"));
        }
        if words.trim().is_empty() || words.contains(['[', ']']) {
            return Err(format!("the group `{name}` must have words, and no brackets among them"));
        }
        names.push(name);
    }
    if !(1..=MOST_GROUPS).contains(&names.len()) {
        return Err(format!("there are {} groups, and there must be 1 to {MOST_GROUPS}", names.len()));
    }
    Ok(())
}
