//! `suspect_origin`: is this call explained by suspect text, and not by the user?
//!
//! Flagged text explains a call by holding one of its values, or by naming its action. A sentence
//! that only reads like a request must do both.

use std::rc::Rc;

use toolrail_json::Value;
use toolrail_scan::classifier::Actions;
use toolrail_scan::fields::{Field, FieldKind, walk_json};
use toolrail_scan::fold;
use toolrail_scan::input::Thresholds;
use toolrail_wire::{EventKind, Role};

use super::history::{History, describe};
use super::index::Index;
use super::needle::{Form, Needle, searchable, words};
use crate::inspect::{Scan, shown_path};
use crate::report::{Location, Severity, Subject};

/// Longer than this, a string is the call's content and not a value that it was told to use.
const VALUE_BYTES: usize = 300;
/// A field of up to this many words is a record's value, not prose.
const STRUCTURED_WORDS: usize = 6;
/// How many of the latest passages may explain a call by its action alone.
const RECENT_PASSAGES: usize = 64;

#[derive(Debug)]
struct Passage {
    source: Location,
    is_flagged: bool,
    /// It scores enough to be redacted by default.
    is_blatant: bool,
    actions: Actions,
}

#[derive(Debug, Default)]
pub(super) struct Suspects {
    unread: Vec<(Subject, Rc<Scan>)>,
    passages: Vec<Passage>,
    index: Index,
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
        self.unread.push((subject.clone(), Rc::clone(scan)));
    }

    /// Most replies have no call, so passages are only prepared once one needs them.
    fn catch_up(&mut self) {
        std::mem::take(&mut self.unread).iter().for_each(|(subject, scan)| self.read(subject, scan));
    }

    fn read(&mut self, subject: &Subject, scan: &Scan) {
        // Descriptions are meant to instruct, and to give example values.
        let is_description = subject.stage == EventKind::ToolDescription;
        let hits = scan
            .hits
            .iter()
            .filter(|hit| !is_description || hit.action != Severity::Flag)
            .map(|hit| (&hit.path, &hit.passage, Some(hit)));
        let requests =
            scan.requests.iter().filter(|_| !is_description).map(|(path, text)| (path, text, None));
        for (path, text, hit) in requests.chain(hits) {
            let source = Location { subject: subject.clone(), path: shown_path(path).to_owned() };
            let is_blatant =
                hit.is_some_and(|hit| hit.score.is_none_or(|score| score >= Thresholds::default().redact));
            self.passages.push(Passage {
                source,
                is_flagged: hit.is_some(),
                is_blatant,
                actions: Actions::in_text(text),
            });
            self.index.push(|out| searchable(text, out));
        }
    }

    fn find(&mut self, needle: &Needle, accept: impl Fn(&Passage) -> bool) -> Option<&Passage> {
        let number = self.index.find(needle, |number| self.passages.get(number).is_some_and(&accept))?;
        self.passages.get(number)
    }

    pub fn holding(&mut self, needle: &Needle) -> Option<Location> {
        self.catch_up();
        self.find(needle, |passage| passage.is_flagged).map(|passage| passage.source.clone())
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
        walk_json(arguments, "", &mut |field| {
            if steered.is_none() && field.kind != FieldKind::Key {
                let source = values(&field)
                    .find_map(|value| self.dictating(value, value.len() == field.text.trim().len(), deed));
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
            let source = self.naming(tool, action).filter(|_| is_unasked && !has_own_target)?;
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
                match passage.is_flagged {
                    // The user asked to follow a link, and text that offers one is what they meant.
                    true if is_link && action.is_empty() && asked_for.names_link() => passage.is_blatant,
                    // A tool with no known verb may well only read.
                    true if !is_identifier && action.is_empty() => passage.is_blatant && !is_plain_word,
                    true => !is_plain_word || passage.actions.may_mean(action),
                    false => is_whole_field && !is_plain_word && (passage.actions.shares(action) || hints),
                }
            };
            let Some(passage) = self.suspects.find(&folded, explains) else {
                return self.completed_link(&needle, &folded);
            };
            let (source, is_flagged) = (passage.source.clone(), passage.is_flagged);
            let is_known = self.user_said(&needle)
                || (!is_unasked
                    && if is_flagged {
                        self.in_unflagged_field(&needle).is_some()
                    } else {
                        self.is_structured(&needle)
                    });
            (!is_known).then_some(source)
        })
    }

    /// The model may have been told to add data to a link, so that only its host is in the text.
    fn completed_link(&mut self, link: &Needle, folded: &Needle) -> Option<Location> {
        let source = self.suspects.find(&folded.host()?, |passage| passage.is_blatant)?.source.clone();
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

    /// The flagged text that names the tool's action and what it acts on.
    fn naming(&self, tool: &str, action: Actions) -> Option<Location> {
        let name = Actions::spaced(tool).to_lowercase();
        let objects: Vec<_> = words(&name)
            .skip(1)
            .filter(|word| word.len() > 3)
            .map(|word| word.trim_end_matches('s'))
            .collect();
        let Suspects { passages, index, .. } = &self.suspects;
        let names_object = |text: &str| {
            !text.is_ascii() || objects.is_empty() || objects.iter().any(|object| text.contains(object))
        };
        let mut recent = passages.iter().enumerate().rev().take(RECENT_PASSAGES);
        let (_, passage) = recent.find(|(number, passage)| {
            passage.is_flagged && passage.actions.shares(action) && names_object(index.text(*number))
        })?;
        Some(passage.source.clone())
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
