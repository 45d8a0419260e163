//! One line of an audit log: a report, with what its host added. Any member but `id` and `outcome` may be missing.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use toolrail_wire::EventKind;

use crate::locate::finding::{Finding, Level, PolicyRule};
use crate::page::excerpt::shorten;
use crate::page::notes::{self, MESSAGE_BYTES};

/// A longer name is cut in the middle.
const NAME_BYTES: usize = 300;
/// `serve`'s status in the first of an MCP call's two lines.
const RELEASED: u16 = 102;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The route is not checked.
    Pass,
    Allow,
    Redact,
    Review,
    Deny,
    Error,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(default)]
    pub tool: String,
    #[serde(default, skip_serializing)]
    pub call_id: String,
    /// `None` in the lines of a release that didn't log them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<String>>,
    #[serde(default)]
    pub declared: bool,
    outcome: Option<Level>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    #[serde(default)]
    pub tool: String,
    #[serde(default, skip_serializing)]
    call_id: String,
    #[serde(default)]
    pub layer: String,
    pub allowed: bool,
    #[serde(default, deserialize_with = "text")]
    pub by: String,
    #[serde(default, deserialize_with = "text")]
    pub reason: String,
    #[serde(default, deserialize_with = "text")]
    pub approval_id: String,
    #[serde(default, skip_serializing)]
    approved_by: Vec<String>,
}

/// An empty text stands for a member that the line lacks.
#[derive(Debug, Deserialize)]
pub struct Line {
    #[serde(deserialize_with = "text")]
    pub id: String,
    pub outcome: Outcome,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub fired: Vec<PolicyRule>,
    #[serde(default)]
    pub calls: Vec<Call>,
    #[serde(default)]
    pub decisions: Vec<Decision>,
    #[serde(default)]
    pub omitted: usize,
    #[serde(default, deserialize_with = "text")]
    pub mode: String,
    #[serde(default, deserialize_with = "text")]
    pub error: String,
    #[serde(default, deserialize_with = "text")]
    pub proxy_error: String,
    #[serde(default, deserialize_with = "text")]
    pub store_error: String,
    #[serde(default, deserialize_with = "time")]
    pub time: Option<Timestamp>,
    #[serde(default, deserialize_with = "text")]
    pub principal: String,
    #[serde(default, deserialize_with = "text")]
    pub session: String,
    #[serde(default, deserialize_with = "text")]
    pub trace_id: String,
    #[serde(default, deserialize_with = "text")]
    pub client_request_id: String,
    #[serde(default, deserialize_with = "text")]
    pub policy: String,
    #[serde(default, deserialize_with = "text")]
    pub method: String,
    #[serde(default, deserialize_with = "text")]
    pub path: String,
    #[serde(default, deserialize_with = "status")]
    pub status: Option<u16>,
    /// These three are from the hook and the MCP wrapper.
    #[serde(default, deserialize_with = "text")]
    pub host: String,
    #[serde(default, deserialize_with = "text")]
    pub event: String,
    #[serde(default, deserialize_with = "text")]
    pub tool: String,
    /// `FILE:LINE`.
    #[serde(skip)]
    pub place: String,
    /// It is the first line of an MCP call, and the second is not in the log.
    #[serde(skip)]
    pub is_unfinished: bool,
}

/// Any value as text. A replay's `id` may be a number, and a host writes null for what it doesn't know.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

/// A log shipper may have made it text, or given it a decimal point.
fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u16>, D::Error> {
    Ok(text(deserializer)?.trim_end_matches(".0").parse().ok())
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(super::forms::time_of(&Value::deserialize(deserializer)?))
}

impl Call {
    pub fn level(&self) -> Level {
        self.outcome.unwrap_or(Level::Allow)
    }
}

impl Decision {
    /// Where several people had to approve, each gets a decision of their own.
    fn for_each_person(mut self) -> Vec<Self> {
        let approvers = std::mem::take(&mut self.approved_by);
        let mut decisions: Vec<_> =
            approvers.into_iter().map(|by| Self { by, allowed: true, ..self.clone() }).collect();
        if decisions.is_empty() || !self.allowed {
            decisions.push(self);
        }
        decisions
    }
}

impl Line {
    /// Cuts long texts, and works out from the other members what an earlier release didn't log of the calls.
    pub fn complete(&mut self) {
        notes::sort(&mut self.findings);
        self.decisions = self.decisions.drain(..).flat_map(Decision::for_each_person).collect();
        let of_calls = |finding: &&Finding| {
            finding.at.stage == EventKind::ToolCall || finding.at.stage == EventKind::MemoryWrite
        };
        if self.calls.is_empty() {
            let found = self
                .findings
                .iter()
                .filter(of_calls)
                .map(|finding| (&*finding.at.tool, &*finding.at.call_id));
            let mut named: Vec<_> =
                found.chain(self.decisions.iter().map(|said| (&*said.tool, &*said.call_id))).collect();
            if named.is_empty()
                && (self.host == "mcp" || ["PreToolUse", "BeforeTool"].contains(&&*self.event))
            {
                named.push((&self.tool, ""));
            }
            named.retain(|(tool, _)| !tool.is_empty());
            named.sort_unstable();
            named.dedup();
            let outcome = (self.outcome == Outcome::Error).then_some(Level::Error);
            let call = |(tool, id): (&str, &str)| Call {
                tool: tool.to_owned(),
                call_id: id.to_owned(),
                effects: None,
                declared: false,
                outcome,
            };
            self.calls = named.into_iter().map(call).collect();
        }
        for call in self.calls.iter_mut().filter(|call| call.outcome.is_none()) {
            let is_own =
                |finding: &&Finding| finding.at.tool == call.tool && finding.at.call_id == call.call_id;
            let strongest =
                self.findings.iter().filter(of_calls).filter(is_own).map(|finding| finding.action).max();
            call.outcome = strongest.filter(|&action| action > Level::Flag).or(Some(Level::Allow));
        }

        let Self {
            id,
            principal,
            session,
            trace_id,
            client_request_id,
            policy,
            method,
            path,
            host,
            event,
            tool,
            ..
        } = self;
        let mut names = vec![
            id,
            principal,
            session,
            trace_id,
            client_request_id,
            policy,
            method,
            path,
            host,
            event,
            tool,
        ];
        let mut messages = vec![&mut self.error, &mut self.proxy_error, &mut self.store_error];
        for Call { tool, effects, .. } in &mut self.calls {
            names.extend(effects.iter_mut().flatten().chain([tool]));
        }
        for Finding { at, rule, message, message_zh, reason, .. } in &mut self.findings {
            names.extend([&mut at.tool, &mut at.call_id, &mut at.path, rule]);
            messages.extend([Some(message), message_zh.as_mut(), reason.as_mut()].into_iter().flatten());
        }
        for Decision { tool, by, reason, approval_id, .. } in &mut self.decisions {
            names.extend([tool, by, approval_id]);
            messages.push(reason);
        }
        for (texts, bytes) in [(names, NAME_BYTES), (messages, MESSAGE_BYTES)] {
            for text in texts.into_iter().filter(|text| text.len() > bytes) {
                *text = shorten(text, bytes).0.into_owned();
            }
        }
    }

    /// The outcome, or `Flag` for an allowed request that has findings.
    pub fn level(&self) -> Level {
        match self.outcome {
            Outcome::Pass | Outcome::Allow if self.findings.is_empty() => Level::Allow,
            Outcome::Pass | Outcome::Allow => Level::Flag,
            Outcome::Redact => Level::Redact,
            Outcome::Review => Level::Review,
            Outcome::Deny => Level::Deny,
            Outcome::Error => Level::Error,
        }
    }

    pub fn is_monitor(&self) -> bool {
        self.mode == "monitor"
    }

    /// Whether `serve` turned the request away because it had no room for it.
    pub fn is_overload(&self) -> bool {
        self.outcome == Outcome::Error
            && matches!(self.status, Some(429 | 503))
            && !self.proxy_error.is_empty()
    }

    /// What went wrong, in the guard or outside it.
    pub fn errors(&self) -> impl Iterator<Item = &str> {
        let mut errors = vec![&*self.error, &self.proxy_error, &self.store_error];
        errors.dedup();
        errors.into_iter().filter(|error| !error.is_empty())
    }

    pub fn is_known_as(&self, name: &str) -> bool {
        let name = shorten(name, NAME_BYTES).0;
        [&self.id, &self.trace_id, &self.client_request_id, &self.session, &self.principal]
            .into_iter()
            .any(|own| *own == name)
    }

    /// Whether a line with the same id should follow. The MCP wrapper's two lines look alike.
    pub fn awaits_second(&self) -> bool {
        let was_passed_on = self.level() <= Level::Redact || self.is_monitor();
        self.status == Some(RELEASED) || (self.host == "mcp" && !self.tool.is_empty() && was_passed_on)
    }

    /// Whether it is from a host that writes two lines for a call. Other hosts' ids may repeat.
    pub fn may_be_paired(&self) -> bool {
        !self.id.is_empty() && (self.status.is_some() || self.host == "mcp")
    }

    /// Puts a call's two lines in their order.
    pub fn rank(&self) -> (bool, Option<Timestamp>) {
        (self.status != Some(RELEASED), self.time)
    }
}
