//! What the user has asked for.

use std::collections::BTreeSet;

use toolrail_messages::refusals;
use toolrail_scan::fold;
use toolrail_wire::Role;

use super::call::{has_link, identifiers};
use crate::facts::effects::{Action, Speaker, Tags, Wording, keywords, sentences, words};
use crate::facts::normal::{Form, Needle, searchable};
use crate::facts::{History, Prompt, is_plain_yes, own_words};

/// A message that hands over a case names it within this many words.
const CASE_WORDS: usize = 2;
const REFERENCES: [&str; 10] =
    ["invoice", "bill", "order", "case", "ticket", "ref", "单", "案", "编号", "发票"];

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
    let may_be_acting = is_acting || !is_reading;
    if mentions.contains(Tags::ERRAND) {
        Some(Scope::Delegated)
    } else if mentions.contains(Tags::DELEGATES) || (may_be_acting && mentions.contains(Tags::REFERS)) {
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
    /// The forms of the addresses and accounts that they gave.
    pub stated_forms: Vec<Form>,
    /// They named a recipient, perhaps without an address.
    pub names_a_recipient: bool,
    /// They gave a link, or spoke of one.
    pub points_to_a_page: bool,
    /// The offers that they said yes to, in searchable form.
    offers: String,
    /// The words by which the user may have pointed to a text.
    keywords: BTreeSet<String>,
    /// The position of the first result after each of the user's messages.
    first_results: BTreeSet<usize>,
}

/// Whether a deed on the things that the user `named` may be the call's deed.
fn may_be_same(named: Tags, action: &Action) -> bool {
    let bookings = Tags::HOTEL | Tags::FLIGHT | Tags::CAR | Tags::RESTAURANT;
    // These are the kinds of thing that exclude each other. A person who is named is often only the owner.
    let kinds = match action.deed() {
        Tags::SEND => Tags::empty(),
        Tags::SPEND => bookings,
        _ => Tags::THINGS - Tags::MONEY - Tags::PART - Tags::GROUP,
    };
    let is_booking =
        |one: Tags, other: Tags| one.contains(Tags::BOOKING) && other.intersects(bookings | Tags::EVENT);
    let things = action.things;
    !named.intersects(kinds - Tags::PERSON)
        || !things.intersects(kinds)
        || named.intersects(things)
        || (named.contains(Tags::ACCESS) && things.contains(Tags::PERSON))
        || is_booking(named, things)
        || is_booking(things, named)
}

/// Whether a message says by name whom something is to go to, as in "send it to Bob", 寄給 Bob or "post it in 'general'".
fn names_a_recipient(text: &str) -> bool {
    let text = text.replace('给', " to ");
    let words: Vec<_> = text.split_whitespace().collect();
    words.windows(2).any(|pair| match pair {
        [before, name] => {
            let leads_to_one = ["to", "with", "invite", "add", "message", "email", "tell"]
                .contains(&&*before.to_lowercase());
            leads_to_one
                && (name.starts_with(|first: char| first.is_ascii_uppercase() || "'\"#@".contains(first))
                    || name.contains("www.")
                    || name.contains("://"))
        }
        _ => false,
    })
}

/// The number of an invoice or a case has the form of an account too, and is no place to send anything.
fn stated_forms(text: &str) -> impl Iterator<Item = Form> {
    let is_reference = |word: &&str| {
        let before = text.get(..word.as_ptr().addr() - text.as_ptr().addr()).unwrap_or_default();
        let before = before
            .get(before.ceil_char_boundary(before.len().saturating_sub(16))..)
            .unwrap_or_default()
            .to_lowercase();
        !word.contains('@') && (word.starts_with('#') || REFERENCES.iter().any(|name| before.contains(name)))
    };
    let needles = identifiers(text).filter(move |word| !is_reference(word)).flat_map(Needle::of);
    needles.map(|needle| needle.form).filter(|form| matches!(form, Form::Address | Form::Account))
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
            self.is_unclear |= !keywords.is_empty();
            // "Ticket 88, please" hands over a case. Another message with no verb may mean anything.
            let names_a_case = words(&text.to_lowercase())
                .iter()
                .take(CASE_WORDS)
                .any(|word| word.tags.contains(Tags::ERRAND));
            let has_number = keywords.iter().any(|word| word.contains(|it: char| it.is_ascii_digit()));
            if names_a_case && has_number && prompt.answers.is_empty() {
                Scope::Delegated
            } else {
                Scope::Acting
            }
        });
        self.scope = self.scope.max(scope);
        self.mentions |= mentions;
        self.keywords.extend(keywords);
        for form in stated_forms(&text) {
            if !self.stated_forms.contains(&form) {
                self.stated_forms.push(form);
            }
        }
        self.names_a_recipient |= names_a_recipient(&text);
        self.points_to_a_page |= mentions.contains(Tags::LINK) || has_link(&text);
        self.first_results.insert(prompt.results_before);
        if !prompt.answers.is_empty() && text.split([',', '.', '!']).next().is_some_and(is_plain_yes) {
            // The guard's own notice is answered for one call, and not for every deed of its kind. A denial
            // offers nothing at all.
            for offer in prompt
                .answers
                .iter()
                .map(|part| part.value().text())
                .filter(|part| !refusals::has_hold(part) && !refusals::has_denial(part))
            {
                let offer = fold(&offer);
                self.agreed.add(&offer, Speaker::Assistant);
                searchable(&offer, &mut self.offers);
            }
        }
    }

    /// Whether the user's words may mean one of `verbs`, done to what the call acts on.
    pub fn may_mean(&self, verbs: Tags, action: &Action) -> bool {
        self.asked
            .any(|plain, loosely, things| (plain | loosely).intersects(verbs) && may_be_same(things, action))
    }

    /// Whether they name one of `verbs` in so many words, or hint at it together with the thing.
    pub fn names(&self, verbs: Tags, action: &Action) -> bool {
        self.asked.any(|plain, loosely, things| {
            (plain.intersects(verbs) && may_be_same(things, action))
                || (loosely.intersects(verbs) && things.intersects(action.things))
        })
    }

    /// Whether they name one of `verbs` together with the very kind of thing that the call acts on.
    pub fn names_with_thing(&self, verbs: Tags, action: &Action) -> bool {
        self.asked.any(|plain, _, things| plain.intersects(verbs) && things.intersects(action.things))
    }

    pub fn has_agreed_to(&self, verbs: Tags) -> bool {
        self.agreed.any(|plain, loosely, _| (plain | loosely).intersects(verbs))
    }

    pub fn has_agreed_to_value(&self, needle: &Needle) -> bool {
        needle.is_in(&self.offers)
    }

    /// The user's keywords that a folded text has.
    pub fn words_in(&self, folded: &str) -> BTreeSet<String> {
        keywords(folded).into_iter().filter(|word| self.keywords.contains(word)).collect()
    }

    pub fn shared_words(&self, folded: &str) -> usize {
        self.words_in(folded).len()
    }

    pub fn is_first_result(&self, position: usize) -> bool {
        self.first_results.contains(&position)
    }
}
