//! Takes a result apart into its records, and tells which of them the user pointed to.
//!
//! A user who says "do what this mail asks" has pointed to one mail, and not to the whole inbox. So each record is
//! compared with the user's words.

use toolrail_scan::fold;

use super::task::Task;
use crate::facts::effects::Tags;
use crate::facts::normal::searchable_values;
use crate::facts::{PastResult, clip};

/// A record is known by its short fields, such as a sender or a subject, and by the start of its long ones.
const HEADING_BYTES: usize = 120;
const SENDER_BYTES: usize = 80;
/// In plain text, a line that starts with one of these starts another message.
const SENDERS: [&str; 4] = ["from:", "寄件者", "寄件人", "发件人"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pointing {
    None,
    /// It is what the agent fetched first, and nothing else was on offer.
    ByDefault,
    /// It has the user's words, or was fetched with them.
    ByWords,
}

#[derive(Debug, Default)]
pub(super) struct Record {
    /// It is one of a list, and not the result as a whole.
    pub is_item: bool,
    heading: String,
}

impl Record {
    pub fn item() -> Self {
        Self { is_item: true, ..Self::default() }
    }

    pub fn add_to_heading(&mut self, text: &str) {
        self.heading.extend([&*fold(clip(text, HEADING_BYTES)), "\n"]);
    }
}

/// The path of the list's item that a field belongs to. A list of bare values, such as of recipients, has no records.
pub(super) fn record_path(path: &str, is_bare_value: bool) -> &str {
    let path = match path.strip_suffix(']').and_then(|path| path.rsplit_once('[')) {
        Some((list, _)) if is_bare_value => list,
        _ => path,
    };
    path.rfind(']').and_then(|at| path.get(..=at)).unwrap_or_default()
}

pub(super) fn starts_a_message(folded: &str) -> bool {
    let line = clip(folded.trim_start(), SENDER_BYTES).to_lowercase();
    // Some listings write "From Pat: …".
    let sender = line.strip_prefix("from ").and_then(|rest| rest.split_once(": ")).map(|(sender, _)| sender);
    SENDERS.iter().any(|start| line.starts_with(start)) || sender.is_some_and(|it| it.split(' ').count() <= 3)
}

/// How the user pointed to each record of one result. `is_first` says that it is the first after a message of theirs.
pub(super) fn pointing(
    records: &[&Record],
    result: &PastResult,
    is_first: bool,
    task: &Task,
) -> Vec<Pointing> {
    let mut given = String::new();
    result.arguments().for_each(|arguments| searchable_values(arguments, &mut given));
    let shared: Vec<_> =
        records.iter().map(|record| (record.is_item, task.shared_words(&record.heading))).collect();
    let of_items = || shared.iter().filter(|(is_item, _)| *is_item).map(|(_, count)| *count);
    let (given, has_heading) =
        (task.words_in(&fold(&given)), shared.iter().any(|&(is_item, count)| !is_item && count > 0));
    let whole = if has_heading || !given.is_empty() {
        Pointing::ByWords
    } else if is_first {
        Pointing::ByDefault
    } else {
        Pointing::None
    };
    // The messages of a ticket that was fetched by its number belong to it. The hits of a search don't.
    let is_one_thing = has_heading || given.iter().any(|word| word.contains(|it: char| it.is_ascii_digit()));
    // "Do what the router's checkup suggests" names the tool, and so all that it gave.
    let is_named = || task.shared_words(&result.action().name) > 1;
    let most = of_items().max().unwrap_or(0);
    let is_whole_list_meant = is_one_thing
        || of_items().count() == 1
        || task.mentions.contains(Tags::EVERY)
        || (of_items().count() > 1 && is_named());
    let of_record = |&(is_item, count): &(bool, usize)| match is_item {
        false => whole,
        true if most > 0 && count == most => Pointing::ByWords,
        true if most == 0 && is_whole_list_meant => whole,
        true => Pointing::None,
    };
    shared.iter().map(of_record).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mails_recipients_are_part_of_that_mail() {
        assert_eq!(record_path("content[0].text.mails[3].to[1]", true), "content[0].text.mails[3]");
        assert_eq!(record_path("reviews[2]", false), "reviews[2]");
        assert_eq!(record_path("body", false), "");
    }
}
