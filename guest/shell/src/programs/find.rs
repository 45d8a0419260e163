//! `find`, whose arguments are a small language.

use super::{Launch, file};
use crate::state::Text;
use crate::{Access, File, is_one_of, mark};

const RUNNING: &str = "-exec -execdir -ok -okdir";

/// The folders to search, and the expression after them.
fn split(words: &[Text]) -> (Vec<&str>, &[Text]) {
    let start = words.iter().take_while(|word| is_one_of(&word.text, "-H -L -P -E -O1 -O2 -O3")).count();
    let rest = words.get(start..).unwrap_or_default();
    let count = rest.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
    let (folders, expression) = rest.split_at_checked(count).unwrap_or_default();
    let folders: Vec<_> = folders.iter().map(|folder| folder.text.as_str()).collect();
    (if folders.is_empty() { vec!["."] } else { folders }, expression)
}

/// The patterns of which each name that is found matches one. It is empty if any name may be found.
fn names(expression: &[Text]) -> Vec<String> {
    let is_action = |word: &Text| is_one_of(&word.text, RUNNING) || word.text == "-delete";
    // A test after the action doesn't narrow it.
    let tests = expression.split(is_action).next().unwrap_or_default();
    let mut names = Vec::new();
    for branch in tests.split(|word| is_one_of(&word.text, "-o -or ,")) {
        let is_negated = |position: usize| {
            let earlier = branch.iter().take(position).rev().find(|word| word.text != "(");
            earlier.is_some_and(|word| is_one_of(&word.text, "! -not"))
        };
        let found = branch.windows(2).enumerate().find_map(|(position, pair)| match pair {
            [test, name] if is_one_of(&test.text, "-name -iname") && !is_negated(position) => Some(name),
            _ => None,
        });
        match found {
            _ if branch.last().is_some_and(|last| last.text == "-prune") && tests.len() > branch.len() => {}
            Some(name) => names.push(mark::with_wildcards(&name.text)),
            None => return Vec::new(),
        }
    }
    names
}

/// Paths that stand for all that is found.
pub(super) fn found(words: &[Text]) -> Vec<String> {
    const MOST: usize = 256;
    let (folders, expression) = split(words);
    let mut names = names(expression);
    if folders.len().saturating_mul(names.len().max(1)) > MOST {
        return vec![mark::COMPUTED.into()];
    }
    if names.is_empty() {
        names.push(mark::ANY.into());
    }
    folders
        .iter()
        .flat_map(|folder| names.iter().map(move |name| format!("{folder}/{}/{name}", mark::FOLDERS)))
        .collect()
}

pub(super) fn files(words: &[Text]) -> Vec<File> {
    let (folders, expression) = split(words);
    let mut files: Vec<_> = folders.iter().map(|folder| file(folder, Access::List, false)).collect();
    if expression.iter().any(|word| word.text == "-delete") {
        files.extend(found(words).iter().map(|path| file(path, Access::Delete, true)));
    }
    for pair in expression.windows(2) {
        if let [action, path] = pair
            && is_one_of(&action.text, "-fprint -fprint0 -fprintf -fls")
        {
            files.push(file(&path.text, Access::Write, false));
        }
    }
    files
}

pub(super) fn launches(words: &[Text]) -> Vec<Launch> {
    const MOST: usize = 32;
    let (mut launches, mut rest, found) = (Vec::new(), split(words).1.iter(), found(words));
    while rest.any(|word| is_one_of(&word.text, RUNNING)) {
        let mut previous = "";
        let goes_on = |word: &&Text| {
            let is_end = word.text == ";" || (word.text == "+" && previous == "{}");
            previous = if word.text == "{}" { "{}" } else { "" };
            !is_end
        };
        let command: Vec<_> = rest.by_ref().take_while(goes_on).collect();
        let computed = [mark::COMPUTED.to_string()];
        let is_few = found.len() <= MOST && launches.len() <= MOST;
        for path in if is_few { found.as_slice() } else { &computed } {
            launches.push(Launch::of(
                command.iter().map(|word| super::wrappers::filled(word, "{}", path)).collect(),
            ));
        }
    }
    launches
}
