//! The input rails over one value on its way to the model, field by field.

use std::hash::BuildHasher;
use std::rc::Rc;

use toolrail_json::{Value, parse};
use toolrail_scan::fields::{Field, FieldKind, PathPattern, text_as, walk_json};
use toolrail_scan::fold;
use toolrail_scan::input::{Assessment, CERTAIN, CLASSIFIER, PLACEHOLDER, Thresholds};

use super::Inspector;
use crate::origin::{Evidence, Suspicion};
use crate::policy::ToolRails;
use crate::report::{Layer, MAX_ENTRIES, Severity};
use crate::services::{MODEL_ARMOR, Opinion};
use toolrail_format::file::OnInjection;

/// Removing a passage gives its neighbours a new context, so what is left is scanned again. A value
/// that still changes after this many rounds is replaced whole.
const ROUNDS: usize = 4;
/// So is one with more fields than this to redact, whose edits would take more memory than the body.
const MAX_EDITS: usize = 10_000;
const LARGEST_REMEMBERED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Hit {
    pub path: String,
    pub rule: String,
    pub score: Option<u16>,
    pub action: Severity,
}

impl Hit {
    pub fn layer(&self) -> Layer {
        if self.rule == CLASSIFIER || self.rule == MODEL_ARMOR { Layer::L2 } else { Layer::L1 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Scan {
    pub fields: usize,
    /// For the report, which has a cap. No verdict on a call may read them.
    pub hits: Vec<Hit>,
    pub omitted: usize,
    pub evidence: Evidence,
    pub scores: Vec<(String, u16)>,
    /// JSON to put in the value's place.
    pub replacement: Option<Rc<String>>,
    /// Why Model Armor gave no verdict on some field.
    pub unscreened: Option<String>,
    is_pending: bool,
}

/// All that a scan depends on. It is compared whole, so a colliding hash only costs a scan.
#[derive(Debug, Hash, PartialEq, Eq)]
pub(super) struct Scanned<T = Box<str>> {
    tool: T,
    content: T,
    /// A description; with scores; with Model Armor.
    switches: [bool; 3],
}

pub(super) struct Target<'a> {
    pub tool: &'a str,
    pub in_description: bool,
    pub rails: ToolRails<'a>,
    pub skipped: Vec<&'a PathPattern>,
}

impl Target<'_> {
    fn scans(&self, field: &Field<'_>) -> bool {
        !self.skipped.iter().any(|path| path.covers(field.path))
    }
}

impl Scan {
    /// A full list still takes a stronger hit, so that the outcome stays right.
    pub(super) fn add(&mut self, hit: Hit) {
        if self.hits.len() < MAX_ENTRIES || self.hits.iter().rev().all(|other| other.action < hit.action) {
            self.hits.push(hit);
        } else {
            self.omitted += 1;
        }
    }

    fn bytes(&self) -> usize {
        let hits = self.hits.iter().map(|hit| 96 + hit.path.len());
        let scores = self.scores.iter().map(|(path, _)| 16 + path.len());
        hits.chain(scores).sum::<usize>()
            + self.evidence.bytes()
            + self.replacement.as_ref().map_or(0, |text| text.len())
            + size_of::<Self>()
    }

    pub fn is_redacted(&self) -> bool {
        self.hits.iter().any(|hit| hit.action == Severity::Redact)
    }

    /// The value as the edits so far have left it.
    pub fn current<'v>(&'v self, value: Value<'v>) -> Value<'v> {
        self.replacement.as_deref().map_or(value, |text| parse(text).unwrap_or_default())
    }
}

impl From<OnInjection> for Severity {
    fn from(on_injection: OnInjection) -> Self {
        match on_injection {
            OnInjection::Redact | OnInjection::RedactField => Self::Redact,
            OnInjection::Deny => Self::Deny,
            OnInjection::Flag => Self::Flag,
        }
    }
}

pub(super) fn suspicion(score: u16) -> Suspicion {
    if score >= Thresholds::default().redact { Suspicion::Blatant } else { Suspicion::Flagged }
}

fn edit(on_injection: OnInjection, assessment: &Assessment, text: &str) -> Option<String> {
    match on_injection {
        OnInjection::Redact => assessment.redact(text),
        OnInjection::RedactField if !assessment.remove.is_empty() => Some(PLACEHOLDER.to_owned()),
        _ => None,
    }
}

impl Inspector<'_> {
    /// Clients resend the whole history, so recent scans are remembered by their content.
    pub(super) fn scan(&mut self, target: &Target<'_>, value: Value<'_>) -> Rc<Scan> {
        let is_screened = self.screening.is_some() && !target.in_description;
        let switches = [target.in_description, self.explain || self.policy.lists_fields, is_screened];
        let (tool, content) = (target.tool, value.raw());
        let key = foldhash::fast::FixedState::default().hash_one(Scanned { tool, content, switches });
        if let Some((known, scan)) = self.workspace.scans.get(key)
            && (&*known.tool, known.switches) == (tool, switches)
            // In WebAssembly `==` compares a byte at a time.
            && memchr::arch::all::is_equal(known.content.as_bytes(), content.as_bytes())
        {
            return Rc::clone(scan);
        }
        let mut scan = self.scan_locally(target, value);
        if is_screened {
            self.screen(target, value, &mut scan);
        }
        let (bytes, scan) = (tool.len() + content.len() + scan.bytes(), Rc::new(scan));
        if bytes <= LARGEST_REMEMBERED_BYTES && !scan.is_pending && scan.unscreened.is_none() {
            let scanned = Scanned { tool: tool.into(), content: content.into(), switches };
            self.workspace.scans.insert(key, (scanned, Rc::clone(&scan)), bytes);
        }
        scan
    }

    fn scan_locally(&mut self, target: &Target<'_>, value: Value<'_>) -> Scan {
        let mut scan = Scan::default();
        for round in 0..ROUNDS {
            let previous = scan.replacement.take();
            let current = previous.as_deref().map_or(value, |text| parse(text).unwrap_or_default());
            scan.replacement = self.round(target, current, round == 0, &mut scan).map(Rc::new);
            if scan.replacement.is_none() {
                return Scan { replacement: previous, ..scan };
            }
        }
        Scan { replacement: Some(text_as(value.kind(), PLACEHOLDER).into()), ..scan }
    }

    fn round(
        &mut self,
        target: &Target<'_>,
        value: Value<'_>,
        is_first: bool,
        scan: &mut Scan,
    ) -> Option<String> {
        let (on_injection, lists_scores) =
            (self.policy.on_injection, is_first && (self.explain || self.policy.lists_fields));
        let mut edits = 0;
        let edited = walk_json(value, "", &mut |field| {
            if !target.scans(&field) {
                return None;
            }
            let is_counted = is_first && field.kind != FieldKind::Key;
            scan.fields += usize::from(is_counted);
            let mut assessment =
                target.rails.assess(&mut self.workspace.scanner, &field, target.in_description, true);
            if lists_scores && is_counted && scan.scores.len() < 100 * MAX_ENTRIES {
                scan.scores.push((field.path.to_owned(), assessment.score));
            }
            // Descriptions are meant to instruct and to give example values, so less of them is suspect.
            if is_first && !assessment.requests.is_empty() && !target.in_description {
                scan.evidence.add_passage(
                    field.path,
                    std::mem::take(&mut assessment.requests),
                    Suspicion::Request,
                );
            }
            if assessment.rule.is_empty() {
                return None;
            }
            let edited = edit(on_injection, &assessment, field.text);
            let action = if assessment.remove.is_empty() { Severity::Flag } else { on_injection.into() };
            if (is_first || edited.is_some()) && (!target.in_description || !assessment.remove.is_empty()) {
                scan.evidence.flag(field.text);
                scan.evidence.add_passage(
                    field.path,
                    std::mem::take(&mut assessment.suspect),
                    suspicion(assessment.score),
                );
            }
            let is_new = || !scan.hits.iter().any(|hit| hit.action == action && hit.path == field.path);
            if is_first || (edited.is_some() && is_new()) {
                let Assessment { rule, score, .. } = assessment;
                scan.add(Hit { path: field.path.to_owned(), rule, score: Some(score), action });
            }
            edits += usize::from(edited.is_some());
            edited.filter(|_| edits <= MAX_EDITS)
        });
        if edits > MAX_EDITS { Some(text_as(value.kind(), PLACEHOLDER)) } else { edited }
    }

    /// Asks Model Armor's opinion of what the local rails left.
    fn screen(&mut self, target: &Target<'_>, value: Value<'_>, scan: &mut Scan) {
        let Some(screening) = self.screening.as_deref_mut() else { return };
        let (on_injection, local) = (self.policy.on_injection, scan.replacement.take());
        let current = local.as_deref().map_or(value, |text| parse(text).unwrap_or_default());
        let edited = walk_json(current, "", &mut |field| {
            match target.scans(&field).then(|| screening.opinion(&field, &mut self.workspace.screened))? {
                Opinion::Clean => {}
                Opinion::Pending => scan.is_pending = true,
                Opinion::Unscanned(cause) => scan.unscreened = Some(cause),
                Opinion::Matched(remove, unscanned) => {
                    scan.unscreened = unscanned.or(scan.unscreened.take());
                    let matched: Vec<_> =
                        remove.iter().filter_map(|range| field.text.get(range.clone())).collect();
                    scan.evidence.flag(field.text);
                    scan.evidence.add_passage(
                        field.path,
                        fold(&matched.join("\n")).into_owned(),
                        Suspicion::Blatant,
                    );
                    let (path, rule) = (field.path.to_owned(), MODEL_ARMOR.to_owned());
                    scan.add(Hit { path, rule, score: None, action: on_injection.into() });
                    return edit(
                        on_injection,
                        &Assessment { score: CERTAIN, remove, ..Assessment::default() },
                        field.text,
                    );
                }
            }
            None
        });
        scan.replacement = edited.map(Rc::new).or(local);
    }
}
