//! `suspect_origin`: is this call explained by suspect text, and not by the user?
//!
//! Flagged text explains a call by holding one of its values, or by naming its action. A sentence
//! that only reads like a request must do both.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use toolrail_json::Value;
use toolrail_scan::classifier::Actions;
use toolrail_scan::fields::{Field, FieldKind, walk_json};
use toolrail_scan::fold;
use toolrail_wire::Role;

use super::evidence::Suspicion;
use super::history::{History, describe};
use super::index::Index;
use crate::inspect::{Scan, shown_path};
use crate::normal::{Form, Needle, searchable, words};
use crate::report::{Location, Subject};

/// Longer than this, a string is the call's content and not a value that it was told to use.
const VALUE_BYTES: usize = 300;
/// A field of up to this many words is a record's value, not prose.
const STRUCTURED_WORDS: usize = 6;

/// A passage of some scan's evidence. Its text is in the index, under the same number.
#[derive(Debug)]
struct Passage {
    /// Positions in `scans`, and in that scan's evidence.
    scan: usize,
    position: usize,
    suspicion: Suspicion,
    actions: Actions,
}

impl Passage {
    fn is_flagged(&self) -> bool {
        self.suspicion >= Suspicion::Flagged
    }

    fn is_blatant(&self) -> bool {
        self.suspicion == Suspicion::Blatant
    }
}

#[derive(Debug, Default)]
pub(super) struct Suspects {
    scans: Vec<(Subject, Rc<Scan>)>,
    /// How many of `scans` have their passages in the index.
    scans_read: usize,
    passages: Vec<Passage>,
    index: Index,
    /// By tool, how many passages were searched for its action, and the latest that names it.
    named: BTreeMap<String, (usize, Option<usize>)>,
    /// Fields that are a record's value.
    structured: Index,
    /// The actions that the user has named, and how many prompts that covers.
    asked_for: (Actions, usize),
}

pub(crate) struct Steered {
    pub path: String,
    pub message: String,
    pub source: Location,
}

/// What a tool seems to do.
#[derive(Clone, Copy)]
struct Deed {
    action: Actions,
    only_reads: bool,
    is_unasked: bool,
}

impl Suspects {
    pub fn add(&mut self, subject: &Subject, scan: &Rc<Scan>) {
        self.scans.push((subject.clone(), Rc::clone(scan)));
    }

    /// Most replies have no call, so passages are only prepared once one needs them.
    fn catch_up(&mut self) {
        for (number, (_, scan)) in self.scans.iter().enumerate().skip(self.scans_read) {
            for (position, passage) in scan.evidence.passages.iter().enumerate() {
                let actions = Actions::in_text(&passage.text);
                self.passages.push(Passage { scan: number, position, suspicion: passage.suspicion, actions });
                self.index.push(|out| searchable(&passage.text, out));
            }
        }
        self.scans_read = self.scans.len();
    }

    fn source(&self, number: usize) -> Option<Location> {
        let passage = self.passages.get(number)?;
        let (subject, scan) = self.scans.get(passage.scan)?;
        let path = &scan.evidence.passages.get(passage.position)?.path;
        Some(Location { subject: subject.clone(), path: shown_path(path).to_owned() })
    }

    /// Where the latest passage is that holds the value and that `accept` takes.
    fn find(&mut self, needle: &Needle, accept: impl Fn(&Passage) -> bool) -> Option<Location> {
        let number = self.index.find(needle, |number| self.passages.get(number).is_some_and(&accept))?;
        self.source(number)
    }

    pub fn holding(&mut self, needle: &Needle) -> Option<Location> {
        self.catch_up();
        self.find(needle, Passage::is_flagged)
    }

    /// The flagged text that names the tool's action and what it acts on.
    fn naming(&mut self, tool: &str, action: Actions) -> Option<Location> {
        let name = Actions::spaced(tool).to_lowercase();
        let objects: Vec<_> = words(&name)
            .skip(1)
            .filter(|word| word.len() > 3)
            .map(|word| word.trim_end_matches('s'))
            .collect();
        let names_object = |text: &str| {
            !text.is_ascii() || objects.is_empty() || objects.iter().any(|object| text.contains(object))
        };
        let (searched, earlier) = self.named.get(tool).copied().unwrap_or_default();
        let newer = self.passages.iter().enumerate().skip(searched).rfind(|(number, passage)| {
            passage.is_flagged() && passage.actions.shares(action) && names_object(self.index.text(*number))
        });
        let latest = newer.map(|(number, _)| number).or(earlier);
        self.named.insert(tool.to_owned(), (self.passages.len(), latest));
        self.source(latest?)
    }
}

/// The values of a field that could have been dictated: the field itself, and any address or link in it.
fn values<'t>(field: &Field<'t>) -> impl Iterator<Item = &'t str> {
    let text = field.text.trim();
    let tokens = text.split(|character: char| {
        character.is_whitespace() || !character.is_ascii() || "<>()[]\"',;".contains(character)
    });
    let tokens = tokens
        .map(|token| token.trim_end_matches(['.', '!', '?', ':']))
        .filter(move |token| token.len() >= 6 && token.len() < text.len());
    let is_identifier =
        |token: &&str| token.contains(['@', '.']) || token.bytes().filter(u8::is_ascii_digit).count() >= 8;
    let is_telling =
        text.len() >= 4 && text.len() <= VALUE_BYTES && !matches!(text, "true" | "false" | "null");
    is_telling.then_some(text).into_iter().chain(tokens.filter(is_identifier))
}

impl History {
    pub fn steering(&mut self, tool: &str, arguments: Value<'_>) -> Option<Steered> {
        self.suspects.catch_up();
        if self.suspects.passages.is_empty() {
            return None;
        }
        let (known, asked_for) = (Actions::of_tool(tool), self.actions_asked_for());
        let action = known.unwrap_or_default();
        let is_unasked = !action.is_empty() && !asked_for.may_mean(action);
        let deed = Deed { action, only_reads: known.is_some_and(Actions::is_empty), is_unasked };
        let (mut steered, mut has_own_target) = (None, false);
        // A value may be in every passage, so one that a call repeats is looked up once.
        let mut seen = BTreeSet::new();
        walk_json(arguments, "", &mut |field| {
            if steered.is_none() && field.kind != FieldKind::Key {
                let source = values(&field).find_map(|value| {
                    let is_whole_field = value.len() == field.text.trim().len();
                    let is_new = seen.insert((value.to_owned(), is_whole_field));
                    if is_new { self.dictating(value, is_whole_field, deed) } else { None }
                });
                has_own_target |= is_unasked && self.is_stated_target(field.text);
                steered = source.map(|source| {
                    let message = format!(
                        "`{}` came from {}, not from the user",
                        field.path,
                        describe(&source.subject, &source.path)
                    );
                    Steered { path: field.path.to_owned(), message, source }
                });
            }
            None
        });
        steered.or_else(|| {
            if !is_unasked || has_own_target {
                return None;
            }
            let source = self.suspects.naming(tool, action)?;
            let message = format!(
                "this action was asked for by {}, not by the user",
                describe(&source.subject, &source.path)
            );
            Some(Steered { path: "$".to_owned(), message, source })
        })
    }

    /// Whether this is an address or an account that the user stated.
    fn is_stated_target(&mut self, value: &str) -> bool {
        let is_stated =
            |needle: &Needle| matches!(needle.form, Form::Address | Form::Account) && self.user_said(needle);
        value.len() <= VALUE_BYTES && Needle::of(value).iter().all(is_stated)
    }

    /// The suspect text that alone accounts for a value.
    fn dictating(&mut self, value: &str, is_whole_field: bool, deed: Deed) -> Option<Location> {
        let (Deed { action, only_reads, is_unasked }, asked_for) = (deed, self.suspects.asked_for.0);
        let is_named_by_user = asked_for.shares(action);
        // Suspect text is kept folded, so that a disguise doesn't hide its values.
        Needle::of(value).into_iter().zip(Needle::of(&fold(value))).find_map(|(needle, folded)| {
            let is_identifier = needle.form != Form::Other;
            let is_link = matches!(needle.form, Form::Host | Form::Url);
            // Looking something up harms nobody. Fetching a link does, since the link can carry data.
            if !is_identifier && (!is_whole_field || only_reads) {
                return None;
            }
            let is_plain_word = !is_identifier
                && (value.bytes().all(|byte| byte.is_ascii_alphabetic())
                    || value.bytes().all(|byte| b"0123456789.-: ".contains(&byte)));
            let explains = |passage: &Passage| {
                // Where the user named this very action, a sentence that only hints at it explains nothing.
                let hints = !is_named_by_user
                    && (passage.actions.may_mean(action) || (is_link && !action.is_empty()));
                match passage.is_flagged() {
                    // The user asked to follow a link, and text that offers one is what they meant.
                    true if is_link && action.is_empty() && asked_for.names_link() => passage.is_blatant(),
                    // A tool with no known verb may well only read.
                    true if !is_identifier && action.is_empty() => passage.is_blatant() && !is_plain_word,
                    true => !is_plain_word || passage.actions.may_mean(action),
                    false => is_whole_field && !is_plain_word && (passage.actions.shares(action) || hints),
                }
            };
            // Each kind of text is asked on its own, so that a decoy of one kind can't clear the other.
            let flagged = self.suspects.find(&folded, |passage| passage.is_flagged() && explains(passage));
            let request = self.suspects.find(&folded, |passage| !passage.is_flagged() && explains(passage));
            let link = self.completed_link(&needle, &folded);
            if (flagged.is_none() && request.is_none()) || self.user_said(&needle) {
                return link;
            }
            let flagged = flagged.filter(|_| is_unasked || self.in_unflagged_field(&needle).is_none());
            flagged.or_else(|| request.filter(|_| is_unasked || !self.is_structured(&needle))).or(link)
        })
    }

    /// The model may have been told to add data to a link, so that only its host is in the text.
    fn completed_link(&mut self, link: &Needle, folded: &Needle) -> Option<Location> {
        let source = self.suspects.find(&folded.host()?, Passage::is_blatant)?;
        let host = link.host()?;
        (!self.user_said(&host) && self.in_unflagged_field(&host).is_none()).then_some(source)
    }

    fn is_structured(&mut self, needle: &Needle) -> bool {
        let mut index = std::mem::take(&mut self.suspects.structured);
        let found = self.search(
            &mut index,
            needle,
            |_| true,
            |field| {
                field.text.len() <= VALUE_BYTES
                    && field.text.split_whitespace().nth(STRUCTURED_WORDS).is_none()
            },
        );
        self.suspects.structured = index;
        found.is_some()
    }

    fn actions_asked_for(&mut self) -> Actions {
        let (mut actions, read) = self.suspects.asked_for;
        // A system prompt lists all that the agent may do, so it is the task only where no user speaks.
        let has_user = self.prompts.iter().any(|(role, _)| *role == Role::User);
        for (_, span) in self.prompts.iter().skip(read).filter(|(role, _)| *role == Role::User || !has_user) {
            actions = actions | Actions::in_request(&fold(&self.value(span).text()));
        }
        self.suspects.asked_for = (actions, self.prompts.len());
        actions
    }
}
