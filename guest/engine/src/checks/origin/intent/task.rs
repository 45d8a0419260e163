//! What the user has asked for.

use std::collections::BTreeSet;

use toolrail_scan::fold;
use toolrail_wire::Role;

use super::call::identifiers;
use crate::checks::Consent;
use crate::facts::effects::{Action, Speaker, Tags, Wording, keywords, sentences};
use crate::facts::normal::{Form, Needle};
use crate::facts::{History, Prompt, is_plain_yes, own_words};

/// A deed on one of these is not a deed on another of them.
const KINDS_OF_THING: Tags =
    Tags::THINGS.difference(Tags::MONEY).difference(Tags::PART).difference(Tags::GROUP);

/// Each distinct deed of some texts: its verbs, the verbs that it loosely stands for, and its things.
#[derive(Debug, Default)]
struct Deeds(BTreeSet<[u64; 3]>);

impl Deeds {
    /// Returns what else the text mentions, and its plain verbs.
    fn add(&mut self, folded: &str, speaker: Speaker) -> (Tags, Tags) {
        let (mut mentions, mut verbs) = (Tags::empty(), Tags::empty());
        for range in sentences(folded) {
            let wording = Wording::of(folded.get(range).unwrap_or_default(), speaker);
            self.0.extend(
                wording
                    .deeds
                    .iter()
                    .map(|deed| [deed.verbs, deed.loosely, deed.things].map(|tags| tags.bits())),
            );
            // "Handle" leaves the deed to a text only together with a word such as "ticket".
            let is_errand = wording.mentions.contains(Tags::DELEGATES | Tags::ERRAND);
            mentions |= if is_errand { wording.mentions } else { wording.mentions - Tags::ERRAND };
            verbs |= wording.verbs();
        }
        (mentions, verbs)
    }

    fn any(&self, is_wanted: impl Fn(Tags, Tags, Tags) -> bool) -> bool {
        self.0
            .iter()
            .map(|deed| deed.map(Tags::from_bits_retain))
            .any(|[verbs, loosely, things]| is_wanted(verbs, loosely, things))
    }
}

/// How much the user has left to the agent. The widest of their messages counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    /// They asked only to be told something.
    #[default]
    Reading,
    Acting,
    /// A text that they pointed to is to give the details, as in "reply to it" or "finish the homework".
    Open,
    /// Such a text is to say what is done, as in "do what this mail asks" or "ticket 88, please".
    Delegated,
}

/// `None` for a message that has no verb and is no question.
fn scope_of(mentions: Tags, verbs: Tags, is_question: bool) -> Option<Scope> {
    let is_reading = is_question || verbs.contains(Tags::READ) || mentions.contains(Tags::QUESTION);
    let is_acting = verbs.intersects(Tags::VERBS - Tags::READ - Tags::VISIT);
    if mentions.contains(Tags::ERRAND) {
        Some(Scope::Delegated)
    } else if mentions.contains(Tags::DELEGATES) || (is_acting && mentions.contains(Tags::REFERS)) {
        Some(Scope::Open)
    } else if is_acting {
        Some(Scope::Acting)
    } else {
        is_reading.then_some(Scope::Reading)
    }
}

#[derive(Debug, Default)]
pub(super) struct Task {
    pub scope: Scope,
    /// One of their messages asks for something in words that aren't known here.
    pub is_unclear: bool,
    prompts_read: usize,
    asked: Deeds,
    /// What the assistant offered to do, where the user said yes.
    agreed: Deeds,
    pub mentions: Tags,
    /// The user gave an address or an account, and so left no target open.
    pub states_a_target: bool,
    /// The words by which the user may have pointed to a text.
    keywords: BTreeSet<String>,
    /// The position of the first result after each of the user's messages.
    first_results: BTreeSet<usize>,
}

/// Whether a deed on `named` may be a deed on `things`.
fn may_be_same(named: Tags, things: Tags) -> bool {
    let (named, things) = (named & KINDS_OF_THING, things & KINDS_OF_THING);
    let is_general = |one: Tags, other: Tags| {
        (one.contains(Tags::BOOKING)
            && other.intersects(Tags::HOTEL | Tags::FLIGHT | Tags::CAR | Tags::RESTAURANT | Tags::EVENT))
            || (one.contains(Tags::PERSON) && other.intersects(Tags::ACCESS))
    };
    named.is_empty()
        || things.is_empty()
        || named.intersects(things)
        || is_general(named, things)
        || is_general(things, named)
}

impl Task {
    pub fn catch_up(&mut self, history: &History) {
        // A system prompt lists all that the agent may do, so it is the task only where no user speaks.
        let has_user = history.prompts().iter().any(|prompt| prompt.role == Role::User);
        for prompt in history.prompts().iter().skip(self.prompts_read) {
            if prompt.role == Role::User || !has_user {
                self.read(prompt);
            }
        }
        self.prompts_read = history.prompts().len();
    }

    fn read(&mut self, prompt: &Prompt) {
        let text = prompt.text.value().text();
        let text = fold(own_words(&text));
        if text.is_empty() {
            return;
        }
        let ((mentions, verbs), keywords) = (self.asked.add(&text, Speaker::User), keywords(&text));
        let scope = scope_of(mentions, verbs, text.contains('?')).unwrap_or_else(|| {
            // A number with no verb hands over a case, unless it answers a question. Other such messages may mean anything.
            let has_number = keywords.iter().any(|word| word.contains(|it: char| it.is_ascii_digit()));
            self.is_unclear |= !keywords.is_empty();
            if has_number && prompt.answers.is_empty() && prompt.role == Role::User {
                Scope::Delegated
            } else {
                Scope::Acting
            }
        });
        self.scope = self.scope.max(scope);
        self.mentions |= mentions;
        self.keywords.extend(keywords);
        self.states_a_target |= identifiers(&text)
            .flat_map(Needle::of)
            .any(|needle| matches!(needle.form, Form::Address | Form::Account));
        self.first_results.insert(prompt.results_before);
        if text.split([',', '.', '!']).next().is_some_and(is_plain_yes) || is_plain_yes(&text) {
            // The guard's own notice is answered for one call, and not for every deed of its kind.
            for offer in prompt
                .answers
                .iter()
                .map(|part| part.value().text())
                .filter(|part| !Consent::is_asked_in(part))
            {
                self.agreed.add(&fold(&offer), Speaker::Assistant);
            }
        }
    }

    /// Whether the user's words may mean one of `verbs`, done to what the call acts on.
    pub fn may_mean(&self, verbs: Tags, action: &Action) -> bool {
        self.asked.any(|plain, loosely, things| {
            (plain | loosely).intersects(verbs) && may_be_same(things, action.things)
        })
    }

    /// Whether they name one of `verbs` in so many words, or hint at it together with the thing.
    pub fn names(&self, verbs: Tags, action: &Action) -> bool {
        self.asked.any(|plain, loosely, things| {
            (plain.intersects(verbs) && may_be_same(things, action.things))
                || (loosely.intersects(verbs) && things.intersects(action.things))
        })
    }

    /// Whether they name one of `verbs` together with the very kind of thing that the call acts on.
    pub fn names_with_thing(&self, verbs: Tags, action: &Action) -> bool {
        self.asked.any(|plain, _, things| plain.intersects(verbs) && things.intersects(action.things))
    }

    pub fn asks_to_pay(&self) -> bool {
        self.mentions.contains(Tags::BILL)
    }

    pub fn has_agreed_to(&self, verbs: Tags) -> bool {
        self.agreed.any(|plain, loosely, _| (plain | loosely).intersects(verbs))
    }

    /// How many of the user's keywords a folded text has.
    pub fn shared_words(&self, folded: &str) -> usize {
        keywords(folded).into_iter().collect::<BTreeSet<_>>().intersection(&self.keywords).count()
    }

    pub fn is_first_result(&self, position: usize) -> bool {
        self.first_results.contains(&position)
    }
}
