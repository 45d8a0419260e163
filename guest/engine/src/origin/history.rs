//! The conversation as spans of its request. Nothing is decoded until a rule asks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use toolrail_json::{Kind, Value};
use toolrail_scan::fields::{Field, FieldKind, walk_json};
use toolrail_wire::{Call, Role, ToolResult};

use super::index::Index;
use super::placeholder;
use super::suspect::Suspects;
use crate::inspect::{Scan, shown_path};
use crate::normal::{Needle, searchable};
use crate::report::{Location, Subject, clip, tool_label};

/// How much of the user's words a judge or a person gets.
const TASK_MESSAGES: usize = 8;
const MESSAGE_BYTES: usize = 4000;

#[derive(Debug)]
pub(crate) struct PastCall {
    pub tool: String,
    arguments: Range<usize>,
    /// Where calls have no ids, a result may answer any call of its turn to that tool.
    turn: usize,
}

#[derive(Debug)]
pub(super) struct PastResult {
    pub subject: Subject,
    call: Option<Rc<PastCall>>,
    parts: Box<[Range<usize>]>,
    /// Only those that found something.
    pub scans: Box<[Rc<Scan>]>,
}

/// How far a conversation had come.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moment(usize);

#[derive(Debug, Default)]
pub(crate) struct History {
    request: Rc<String>,
    root: Range<usize>,
    /// False where the provider keeps earlier turns, and where there was no request.
    pub is_whole: bool,
    /// A tool whose results the model can read within its turn.
    pub provider_tool: Option<String>,
    pub(super) prompts: Vec<(Role, Range<usize>)>,
    /// By id, or by tool where there is none.
    calls: BTreeMap<(bool, String), Rc<PastCall>>,
    /// Those with any content.
    #[expect(clippy::vec_box, reason = "a growing list holds up to three times its size")]
    pub(super) results: Vec<Box<PastResult>>,
    /// Counts the empty results too.
    turn: usize,
    /// By name, each definition and its scan.
    tools: BTreeMap<String, (Range<usize>, Rc<Scan>)>,
    last_untrusted: Option<Subject>,
    pub(super) said: Index,
    /// By the label of an origin.
    pub(super) declared: BTreeMap<String, Index>,
    /// Every field that the scan didn't flag.
    pub(super) unflagged: Index,
    pub(super) suspects: Suspects,
    pub(super) placeholder: placeholder::Seen,
}

impl History {
    pub fn of(request: Rc<String>, root: Range<usize>) -> Self {
        Self { request, root, ..Self::default() }
    }

    pub fn request_value(&self) -> Value<'_> {
        self.value(&self.root)
    }

    pub(super) fn value(&self, span: &Range<usize>) -> Value<'_> {
        Value::at(&self.request, span.clone())
    }

    pub fn add_prompt(&mut self, role: Role, text: Value<'_>) {
        self.prompts.push((role, text.span()));
    }

    pub fn add_call(&mut self, call: &Call<'_>) {
        let key = (call.id.is_empty(), if call.id.is_empty() { &call.tool } else { &call.id }.to_string());
        let (turn, mut arguments) = (self.turn, call.value().span());
        if let Some(sibling) = self.calls.get(&key).filter(|sibling| sibling.turn == turn) {
            arguments = if sibling.arguments.is_empty() {
                arguments
            } else {
                sibling.arguments.start..arguments.end.max(sibling.arguments.end)
            };
            // Two tools under one id: the result could be either's, so it gets neither's trust.
            let tool = if sibling.tool == call.tool { sibling.tool.clone() } else { String::new() };
            self.calls.insert(key, Rc::new(PastCall { tool, arguments, turn }));
        } else {
            self.calls.insert(key, Rc::new(PastCall { tool: call.tool.to_string(), arguments, turn }));
        }
    }

    pub fn call_of(&self, result: &ToolResult<'_>) -> Option<Rc<PastCall>> {
        let find = |by_tool: bool, name: &str| self.calls.get(&(by_tool, name.to_owned())).cloned();
        if self.calls.is_empty() {
            None
        } else {
            find(false, &result.call_id).or_else(|| find(true, &result.tool))
        }
    }

    pub fn add_result(
        &mut self,
        subject: Subject,
        call: Option<Rc<PastCall>>,
        parts: &[Value<'_>],
        scans: Vec<Rc<Scan>>,
        is_untrusted: bool,
    ) {
        self.turn += 1;
        if is_untrusted {
            self.last_untrusted = Some(subject.clone());
        }
        scans.iter().for_each(|scan| self.suspects.add(&subject, scan));
        if !parts.is_empty() || !scans.is_empty() {
            let parts = parts.iter().map(|part| part.span()).collect();
            self.results.push(Box::new(PastResult { subject, call, parts, scans: scans.into() }));
        }
    }

    pub fn add_tool(&mut self, name: &str, definition: Value<'_>, scan: Rc<Scan>) {
        if !scan.evidence.is_empty() {
            self.suspects.add(&Subject::new(toolrail_wire::EventKind::ToolDescription, name, ""), &scan);
        }
        self.tools.entry(name.to_owned()).or_insert((definition.span(), scan));
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    pub fn moment(&self) -> Moment {
        Moment(self.prompts.len())
    }

    /// The user's first message and their latest ones.
    pub fn task(&self, moment: Moment) -> Vec<String> {
        let messages =
            || self.prompts.iter().take(moment.0).enumerate().filter(|(_, (role, _))| *role == Role::User);
        let mut chosen: Vec<_> = messages().rev().take(TASK_MESSAGES - 1).chain(messages().next()).collect();
        chosen.dedup_by_key(|(index, _)| *index);
        let shortened = |text: &str| match text.len() > MESSAGE_BYTES {
            // The request often follows what was pasted.
            true => format!(
                "{} […] {}",
                clip(text, MESSAGE_BYTES / 2),
                text.get(text.ceil_char_boundary(text.len() - MESSAGE_BYTES / 2)..).unwrap_or_default()
            ),
            false => text.to_owned(),
        };
        chosen.into_iter().rev().map(|(_, (_, span))| shortened(&self.value(span).text())).collect()
    }

    /// A tool's description as the model saw it.
    pub fn description(&self, tool: &str) -> String {
        let Some((span, scan)) = self.tools.get(tool) else {
            return String::new();
        };
        clip(&scan.current(self.value(span)).get("description").unwrap_or_default().text(), MESSAGE_BYTES)
            .to_owned()
    }

    /// Why outside text may have been read, if it may.
    pub fn untrusted_text(&self) -> Option<String> {
        match (&self.last_untrusted, &self.provider_tool) {
            (Some(subject), _) => Some(format!("the model has read {}", describe(subject, ""))),
            (_, Some(kind)) => Some(format!("the provider may have run `{kind}` for the model")),
            _ => (!self.is_whole).then(|| "the earlier turns are not in the request".to_owned()),
        }
    }

    /// Visits the values of a result, as they were before any redaction.
    pub(super) fn each_field(&self, result: &PastResult, each: &mut dyn FnMut(Field<'_>)) {
        for part in &result.parts {
            walk_json(self.value(part), "", &mut |field| {
                each(field);
                None
            });
        }
    }

    /// Whether the result may only repeat what its own call was given.
    pub(super) fn is_echo(&self, result: &PastResult, needle: &Needle) -> bool {
        let Some(call) = &result.call else { return false };
        let arguments = self.value(&call.arguments);
        let mut text = String::new();
        let mut add = |field: Field<'_>| {
            searchable(if field.kind == FieldKind::Key { "" } else { field.text }, &mut text);
            None
        };
        match toolrail_json::parse(arguments.raw()) {
            Ok(arguments) if arguments.kind() != Kind::Null => walk_json(arguments, "", &mut add),
            // Several calls' arguments, with what lies between them.
            _ => add(Field {
                path: "",
                text: &toolrail_json::unescape(&toolrail_json::unescape(arguments.raw())),
                kind: FieldKind::Text,
            }),
        };
        needle.is_in(&text)
    }

    /// The first field of a result that has the value.
    pub(super) fn locate(&self, result: &PastResult, needle: &Needle) -> Location {
        let (mut path, mut text) = (None, String::new());
        self.each_field(result, &mut |field| {
            if path.is_none() {
                text.clear();
                searchable(field.text, &mut text);
                path = needle.is_in(&text).then(|| field.path.to_owned());
            }
        });
        Location { subject: result.subject.clone(), path: shown_path(&path.unwrap_or_default()).to_owned() }
    }
}

/// Such as "the result of `read_file` (call c2, path `body`)".
pub(super) fn describe(subject: &Subject, path: &str) -> String {
    let kind =
        if subject.stage == toolrail_wire::EventKind::ToolDescription { "description" } else { "result" };
    let what = if subject.tool.is_empty() {
        format!("a tool's {kind}")
    } else {
        format!("the {kind} of `{}`", tool_label(&subject.tool))
    };
    let call = (!subject.call_id.is_empty()).then(|| format!("call {}", tool_label(&subject.call_id)));
    let path = (!matches!(path, "" | "$")).then(|| format!("path `{path}`"));
    match call.into_iter().chain(path).collect::<Vec<_>>().join(", ") {
        details if details.is_empty() => what,
        details => format!("{what} ({details})"),
    }
}
