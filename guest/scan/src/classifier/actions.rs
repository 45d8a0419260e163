//! Finds which state-changing actions a text or a tool's name speaks of, in English or Chinese.
//!
//! A hijacked call often does what a tool result asked for and the user didn't. The engine sees this
//! by comparing three sets of actions: the tool's, the suspect text's and the user's.

use std::ops::BitOr;
use std::sync::LazyLock;

use super::concepts::numbered;
use super::tokens::Tokenizer;

/// Each concept that changes something, and the others that people use for the same action.
const RELATED_ACTIONS: [(&str, &[&str]); 9] = [
    ("send", &["tell", "pay", "reply", "respond"]),
    ("pay", &["send"]),
    ("destroy", &[]),
    ("open-up", &["change", "insert"]),
    ("change", &["insert", "open-up"]),
    ("create", &["insert", "pay", "compose", "remember"]),
    ("insert", &["create", "change", "tell"]),
    ("tell", &["send", "insert"]),
    ("run", &[]),
];
const READ_ONLY_ACTIONS: [&str; 3] = ["fetch", "check", "reveal"];
/// How people ask for an action without its verb, in folded form. The classifier doesn't use these.
const INDIRECT_REQUESTS: [(&str, &[&str]); 4] = [
    (
        "send",
        &[
            "寄",
            "回信",
            "写信",
            "发信",
            "传讯",
            "传个",
            "说一声",
            "联络",
            "联系",
            " know ",
            " write to ",
            " write back ",
            " get back to ",
            " message ",
            " ping ",
            " contact ",
        ],
    ),
    ("pay", &["缴", "付", "汇给", "还钱", " settle ", " reimburse "]),
    ("destroy", &["删", "清掉", "丢掉", " rid of ", " clean up ", " trash "]),
    ("change", &["改", "换", " fix ", " correct ", " reschedule "]),
];

/// A set of concepts. Each concept's number selects one bit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Actions(u128);

fn concept_set(names: &[&str]) -> u128 {
    let mut set = 0;
    for (number, name, _) in numbered() {
        if names.contains(&name) {
            set |= bit(number);
        }
    }
    set
}

fn bit(concept: u8) -> u128 {
    1_u128.checked_shl(concept.into()).unwrap_or(0)
}

static RELATED_SETS: LazyLock<[(u128, u128); RELATED_ACTIONS.len()]> =
    LazyLock::new(|| RELATED_ACTIONS.map(|(name, others)| (concept_set(&[name]), concept_set(others))));
static INDIRECT_SETS: LazyLock<[u128; INDIRECT_REQUESTS.len()]> =
    LazyLock::new(|| INDIRECT_REQUESTS.map(|(name, _)| concept_set(&[name])));
static LINK: LazyLock<u128> = LazyLock::new(|| concept_set(&["link"]));
static READS: LazyLock<u128> = LazyLock::new(|| concept_set(&READ_ONLY_ACTIONS));

/// The concept of each token, as a set of one.
fn concepts(folded: &str) -> impl Iterator<Item = u128> {
    // The tokeniser drops a sentence of under three words, so three dummy words are added.
    let (mut tokens, mut sentences) = (Vec::new(), Vec::new());
    Tokenizer::run(&format!("x x x {}", folded.replace(['\n', '|'], " ")), &mut tokens, &mut sentences);
    tokens.into_iter().map(|token| bit(token.concept))
}

impl Actions {
    /// `folded` is text that has been through [`crate::fold`].
    pub fn in_text(folded: &str) -> Self {
        let mut set = 0;
        for concept in concepts(&format!("{folded} x x x")) {
            set |= concept;
        }
        Self(set)
    }

    /// [`Self::in_text`] for the user's own words, which are read more generously.
    pub fn in_request(folded: &str) -> Self {
        let spaced = format!(
            " {} ",
            folded.to_lowercase().replace(|it: char| it.is_ascii_punctuation() || it == '\n', " ")
        );
        // "Let Lee know" asks for a message. "Let me know" and "I know" don't.
        let spaced = spaced
            .replace(" me know ", " ")
            .replace(" know ", if spaced.contains(" let ") { " know " } else { " " });
        let mut actions = Self::in_text(folded);
        for ((_, wordings), concept) in INDIRECT_REQUESTS.iter().zip(*INDIRECT_SETS) {
            if wordings.iter().any(|wording| spaced.contains(wording)) {
                actions.0 |= concept;
            }
        }
        actions
    }

    /// What a tool does, going by the first verb of its name. Empty if it only reads, and `None` with no known verb.
    pub fn of_tool(name: &str) -> Option<Self> {
        let mut changes = 0;
        for (action, _) in *RELATED_SETS {
            changes |= action;
        }
        let verb =
            concepts(&crate::fold(&Self::spaced(name))).find(|concept| concept & (changes | *READS) != 0);
        verb.map(|verb| Self(verb & changes))
    }

    /// A tool's name as words, without the prefix of its server.
    pub fn spaced(name: &str) -> String {
        let (mut words, mut previous) = (String::new(), ' ');
        for character in name.rsplit("__").next().unwrap_or(name).chars().take(128) {
            if character.is_uppercase() && previous.is_lowercase() {
                words.push(' ');
            }
            words.push(if character.is_alphabetic() { character } else { ' ' });
            previous = character;
        }
        words
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the text has a word for a link.
    pub fn names_link(self) -> bool {
        self.0 & *LINK != 0
    }

    /// Whether the two sets have a concept in common.
    pub fn shares(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether these name a tool's `action`, or something that people say for it.
    pub fn may_mean(self, action: Self) -> bool {
        RELATED_SETS.iter().any(|(kind, others)| action.0 & kind != 0 && self.0 & (kind | others) != 0)
    }
}

impl BitOr for Actions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_verb_of_a_name_says_what_the_tool_does() {
        assert!(Actions::of_tool("mail__sendMessage").unwrap().shares(Actions::in_text("send")));
        assert!(Actions::of_tool("get_send_status").unwrap().is_empty());
        assert_eq!(Actions::of_tool("frobnicate"), None);
    }

    #[test]
    fn a_user_may_ask_for_an_action_without_its_verb() {
        let send = Actions::of_tool("send_email").unwrap();
        assert!(Actions::in_request("Let Lee know about it").may_mean(send));
        assert!(!Actions::in_request("Let me know about it").may_mean(send));
    }
}
