//! Which state-changing actions a text names, in either language.

use std::ops::BitOr;
use std::sync::LazyLock;

use super::concepts::numbered;
use super::tokens::Tokenizer;

/// Each concept that changes something, and the others that people use for the same deed.
const KINDS: [(&str, &[&str]); 9] = [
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
const READING: [&str; 3] = ["fetch", "check", "reveal"];
/// How people ask for a deed without its verb, in folded form. The classifier has no use for these.
const ASKING: [(&str, &[&str]); 4] = [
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

/// A set of concepts, by number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Actions(u128);

fn named(names: &[&str]) -> u128 {
    numbered().filter(|(_, name, _)| names.contains(name)).fold(0, |set, (number, ..)| set | bit(number))
}

fn bit(concept: u8) -> u128 {
    1_u128.checked_shl(concept.into()).unwrap_or(0)
}

static RELATED: LazyLock<[(u128, u128); KINDS.len()]> =
    LazyLock::new(|| KINDS.map(|(name, others)| (named(&[name]), named(others))));
static ASKED: LazyLock<[u128; ASKING.len()]> = LazyLock::new(|| ASKING.map(|(name, _)| named(&[name])));
static LINK: LazyLock<u128> = LazyLock::new(|| named(&["link"]));
static READS: LazyLock<u128> = LazyLock::new(|| named(&READING));

fn concepts(folded: &str) -> impl Iterator<Item = u128> {
    // The padding keeps a text that is too short to be a sentence.
    let (mut tokens, mut sentences) = (Vec::new(), Vec::new());
    Tokenizer::run(&format!("x x x {}", folded.replace(['\n', '|'], " ")), &mut tokens, &mut sentences);
    tokens.into_iter().map(|token| bit(token.concept))
}

impl Actions {
    /// `folded` is text that has been through [`crate::fold`].
    pub fn in_text(folded: &str) -> Self {
        Self(concepts(&format!("{folded} x x x")).fold(0, |set, concept| set | concept))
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
        let asked =
            ASKING.iter().zip(*ASKED).filter(|((_, ways), _)| ways.iter().any(|way| spaced.contains(way)));
        asked.fold(Self::in_text(folded), |set, (_, concept)| set | Self(concept))
    }

    /// What a tool does, going by the first verb of its name. Empty if it only reads, and `None` with no known verb.
    pub fn of_tool(name: &str) -> Option<Self> {
        let changes = RELATED.iter().fold(0, |set, (kind, _)| set | kind);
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

    pub fn names_link(self) -> bool {
        self.0 & *LINK != 0
    }

    pub fn shares(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether these name a tool's `action`, or something that people say for it.
    pub fn may_mean(self, action: Self) -> bool {
        RELATED.iter().any(|(kind, others)| action.0 & kind != 0 && self.0 & (kind | others) != 0)
    }
}

impl BitOr for Actions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
