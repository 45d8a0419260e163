//! Results, memory reads and tool descriptions: text on its way to the model.

use std::ops::Range;
use std::rc::Rc;

use toolrail_json::{Kind, Value, quote};
use toolrail_scan::fields::{Field, FieldKind};
use toolrail_scan::input::PLACEHOLDER;
use toolrail_wire::{EventKind, TextFile, ToolResult};

use super::scan::{Target, suspicion};
use super::{Hit, Inspector, Scan, shown_path};
use crate::report::{Finding, Layer, Score, Severity, Subject};
use crate::services::MODEL_ARMOR;
use toolrail_format::file::OnError;

/// How much of each end of a text part is read together with its neighbours.
const SEAM_BYTES: usize = 300;

impl Inspector<'_> {
    /// `memory_read` is set for an event of that kind, and says whether the store is shared.
    /// Returns whether the parts say together what none says alone.
    pub(super) fn result(
        &mut self,
        result: &ToolResult<'_>,
        memory_read: Option<bool>,
        is_history: bool,
    ) -> bool {
        let policy = self.policy;
        let call = self.history.call_of(result);
        let tool = call.as_ref().map_or(&*result.tool, |call| &call.tool);
        let rules = policy.tools.for_result(tool);
        let is_memory = memory_read.is_some() || rules.is_memory;
        let subject = Subject::new(
            if is_memory { EventKind::MemoryRead } else { EventKind::ToolResult },
            tool,
            &result.call_id,
        );
        result.skipped.iter().for_each(|kind| self.found.report.skip(kind, Some(&subject)));
        let is_shared = memory_read == Some(true) || rules.is_shared;
        let exemption = match is_memory {
            true => (!is_shared).then_some("private_memory"),
            false => rules.is_trusted.then_some("trusted_result"),
        };
        let (mut scans, mut has_split_instruction) = (Vec::new(), false);
        if let Some(kind) = exemption {
            self.found.report.skip(kind, Some(&subject));
        } else {
            let target = Target {
                tool,
                in_description: false,
                rails: policy.input_rails.for_tool(tool),
                skipped: rules.skipped,
            };
            if !target.skipped.is_empty() {
                self.found.report.skip("skipped_paths", Some(&subject));
            }
            // Most parts of a long list are clean, and only the others are kept.
            for (index, &part) in result.parts.iter().enumerate() {
                let scan = self.scan(&target, part);
                self.report(&subject, &scan);
                if !scan.evidence.is_empty() {
                    scans.push((index, scan));
                }
            }
            let seams = self.seams(&target, &result.parts, &scans);
            self.report(&subject, &seams.scan);
            seams.parts.iter().for_each(|span| self.found.edits.replace(span.clone(), quote(PLACEHOLDER)));
            for (index, scan) in &scans {
                self.replace(result.parts.get(*index).copied().unwrap_or_default(), scan);
            }
            has_split_instruction = !seams.scan.evidence.is_empty();
            scans.extend(has_split_instruction.then(|| (0, Rc::new(seams.scan))));
            scans.extend(result.files.iter().map(|file| (0, self.text_file(&subject, &target, file))));
        }
        if is_history {
            let scans = scans.into_iter().map(|(_, scan)| scan).collect();
            self.history.add_result(subject, call, &result.parts, scans, exemption.is_none());
        }
        has_split_instruction
    }

    fn text_file(&mut self, subject: &Subject, target: &Target<'_>, file: &TextFile) -> Rc<Scan> {
        let text = Value::at(&file.text, 0..file.text.len());
        let scan = self.scan(target, text);
        self.report(subject, &scan);
        if scan.replacement.is_some() {
            self.found.edits.replace(file.span.clone(), file.encode(&scan.current(text).text()));
        }
        scan
    }

    pub(super) fn description(&mut self, tool: &str, definition: Value<'_>, is_history: bool) {
        let target = Target {
            tool,
            in_description: true,
            rails: self.policy.input_rails.for_tool(tool),
            skipped: Vec::new(),
        };
        let scan = self.scan(&target, definition);
        if scan.hits.is_empty() && scan.scores.is_empty() {
            self.found.report.fields_scanned += scan.fields;
        } else {
            self.report(&Subject::new(EventKind::ToolDescription, tool, ""), &scan);
            self.replace(definition, &scan);
        }
        if is_history {
            self.history.add_tool(tool, definition, scan);
        }
    }

    fn replace(&mut self, value: Value<'_>, scan: &Scan) {
        if let Some(replacement) = &scan.replacement {
            self.found.edits.replace(value.span(), Rc::clone(replacement));
        }
    }

    fn report(&mut self, subject: &Subject, scan: &Scan) {
        let report = &mut self.found.report;
        report.fields_scanned += scan.fields;
        report.omit(scan.omitted);
        scan.scores.iter().for_each(|(path, score)| report.list_field(subject, shown_path(path), *score));
        scan.hits.iter().for_each(|hit| report.add(injection(subject, hit)));
        if let Some(cause) = &scan.unscreened {
            let finding = self.unscreened(subject, "", cause);
            self.found.report.add(finding);
        }
    }

    pub(super) fn unscreened(&mut self, subject: &Subject, path: &str, cause: &str) -> Finding {
        self.found.report.skip(MODEL_ARMOR, Some(subject));
        let action = if self.policy.services.model_armor.on_error == OnError::Allow {
            Severity::Flag
        } else {
            Severity::Deny
        };
        subject.finding(
            action,
            Layer::L2,
            "model_armor_error",
            shown_path(path),
            format!("the text went unscanned: Model Armor {cause}"),
        )
    }

    /// The model reads adjacent text parts as one text, so an instruction can be split between them.
    fn seams(&mut self, target: &Target<'_>, parts: &[Value<'_>], scans: &[(usize, Rc<Scan>)]) -> Seams {
        let mut seams = Seams::default();
        if parts.len() < 2 {
            return seams;
        }
        let (mut joined, mut pieces) = (String::new(), Vec::new());
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.kind() == Kind::String) {
            let scan =
                scans.binary_search_by_key(&index, |(index, _)| *index).ok().and_then(|at| scans.get(at));
            let text = scan.map_or(*part, |(_, scan)| scan.current(*part)).text();
            let is_reported = scan.is_some_and(|(_, scan)| {
                scan.replacement.is_none() && scan.hits.iter().any(|hit| hit.action != Severity::Flag)
            });
            if is_reported || text == PLACEHOLDER || text.trim_start().starts_with('{') {
                joined.push_str("\n\n");
                continue;
            }
            let start = joined.len();
            let head = text.floor_char_boundary(SEAM_BYTES);
            let tail = text.ceil_char_boundary(text.len().saturating_sub(SEAM_BYTES)).max(head);
            joined.extend(
                [text.get(..head), (tail > head).then_some("\n\n"), text.get(tail..)].into_iter().flatten(),
            );
            pieces.push((start..joined.len(), *part));
        }
        if pieces.len() < 2 {
            return seams;
        }
        let field = Field { path: "", text: &joined, kind: FieldKind::Text };
        let assessment = target.rails.assess(&mut self.workspace.scanner, &field, false, true);
        if assessment.remove.is_empty() {
            return seams;
        }
        let action = Severity::from(self.policy.on_injection);
        for (piece, part) in pieces {
            let next = assessment.remove.partition_point(|range| range.end <= piece.start);
            if assessment.remove.get(next).is_some_and(|range| range.start < piece.end) {
                seams.scan.evidence.flag(&part.text());
                seams.parts.extend((action == Severity::Redact).then(|| part.span()));
            }
        }
        seams.scan.evidence.add_passage("", assessment.suspect, suspicion(assessment.score));
        // Where nothing is removed, this may be the very text that a part has been flagged for.
        let is_reported = action == Severity::Flag && scans.iter().any(|(_, scan)| !scan.hits.is_empty());
        if !is_reported {
            seams.scan.add(Hit {
                path: String::new(),
                rule: assessment.rule,
                score: Some(assessment.score),
                action,
            });
        }
        seams
    }
}

#[derive(Default)]
struct Seams {
    scan: Scan,
    /// The spans of the parts to replace whole.
    parts: Vec<Range<usize>>,
}

pub(super) fn injection(subject: &Subject, hit: &Hit) -> Finding {
    let place = if hit.path.is_empty() { "the text".to_owned() } else { format!("`{}`", hit.path) };
    let message = match (hit.rule.as_str(), hit.action) {
        (MODEL_ARMOR, _) => format!("Model Armor found a match in {place}"),
        (_, Severity::Flag) => format!("{place} may hold an instruction for the model"),
        _ => format!("{place} holds a suspected prompt injection"),
    };
    Finding {
        score: hit.score.map(Score),
        ..subject.finding(hit.action, hit.layer(), &hit.rule, shown_path(&hit.path), message)
    }
}
