//! Reads an agent's event, and says what it is in Toolrail's own terms.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use toolrail_json::{Json, Kind, Object, Value, parse};

use super::agent::{Agent, Moment};

/// Events that hold nothing to check. Any other unknown name may be a call, as when the wrong agent is named.
const IDLE_EVENTS: [&str; 9] = [
    "SessionStart",
    "SessionEnd",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "PreCompress",
    "Setup",
];
/// Claude Code gives its hook the whole file after these, and its model only a confirmation.
const EDITING_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// Claude Code sends a background task's output as a prompt.
const NOTIFICATION: &str = "<task-notification>";
/// Gemini CLI adds the files that a prompt names with `@`.
const ATTACHED_FILES: &str = "--- Content from referenced files ---";

#[derive(Clone)]
pub struct Event {
    agent: Agent,
    /// Read as spans, since a tree would round numbers and drop a repeated key.
    json: Arc<String>,
    /// `None` for an event that holds nothing to check.
    pub moment: Option<Moment>,
}

pub fn member<'v>(object: Value<'v>, name: &str) -> Value<'v> {
    object.members().find(|(key, _)| key.text() == name).map(|(_, value)| value).unwrap_or_default()
}

impl Event {
    pub fn read(agent: Agent, text: String) -> Result<Self> {
        let value = parse(&text).context("it is not JSON")?;
        let [name, session, tool, input, response, prompt] = value.pick([
            "hook_event_name",
            "session_id",
            "tool_name",
            "tool_input",
            "tool_response",
            "prompt",
        ])?;
        ensure!(name.kind() == Kind::String, "it has no `hook_event_name`");
        let moment =
            agent.events().iter().find(|(known, _)| name.text() == *known).map(|&(_, moment)| moment);
        let is_text = |value: Value<'_>| value.kind() == Kind::String && !value.text().is_empty();
        match moment {
            None if IDLE_EVENTS.contains(&&*name.text()) => {}
            None => bail!("{} has no event {}", agent.name(), name.raw()),
            Some(Moment::Reply) => {}
            Some(_) if !is_text(session) => bail!("it has no `session_id`"),
            Some(Moment::Prompt) => ensure!(prompt.kind() == Kind::String, "it has no `prompt`"),
            Some(_) if !is_text(tool) => bail!("it has no `tool_name`"),
            Some(Moment::BeforeTool) => ensure!(!input.is_null(), "it has no `tool_input`"),
            Some(Moment::AfterTool) => ensure!(!response.is_absent(), "it has no `tool_response`"),
            Some(Moment::AfterFailure) => {}
        }
        Ok(Self { agent, json: Arc::new(value.raw().to_owned()), moment })
    }

    pub fn get(&self, name: &str) -> Value<'_> {
        member(Value::at(&self.json, 0..self.json.len()), name)
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).text().into_owned()
    }

    /// The user's own part of a prompt, and the outside text in it.
    pub fn prompt(&self) -> (String, String) {
        let mut words = self.text("prompt");
        let start = [NOTIFICATION, ATTACHED_FILES].iter().filter_map(|mark| words.find(mark)).min();
        let outside = words.split_off(start.unwrap_or(words.len()));
        // A sub-agent's task is the model's words.
        if !self.get("agent_id").is_null() {
            words.clear();
        }
        (words, outside)
    }

    /// The prompt that this call tells the agent to send itself later.
    pub fn scheduled_prompt(&self) -> Option<String> {
        let schedules = ["CronCreate", "ScheduleWakeup"].contains(&self.text("tool_name").as_str());
        schedules.then(|| member(self.get("tool_input"), "prompt").text().into_owned())
    }

    pub fn reply(&self) -> String {
        self.get("last_assistant_message").or(self.get("prompt_response")).text().into_owned()
    }

    /// What the model gets of a tool's result.
    fn seen_by_model(&self) -> Json {
        let response = self.get("tool_response");
        let seen = match self.agent {
            _ if self.moment == Some(Moment::AfterFailure) => self.get("error"),
            Agent::ClaudeCode if EDITING_TOOLS.contains(&self.text("tool_name").as_str()) => {
                return Json::of("ok");
            }
            Agent::ClaudeCode
                if self.text("tool_name") == "Read"
                    && !member(member(response, "file"), "base64").is_null() =>
            {
                return Object::new().with("type", "image").finish();
            }
            Agent::Gemini => {
                member(member(response, "error"), "message").or(member(response, "llmContent")).or(response)
            }
            _ => response,
        };
        Json::from_raw(seen.raw_or(r#""""#).to_owned())
    }

    /// The call or its result, as an event for the guard.
    pub fn for_guard(&self, call_id: &str) -> Object {
        let name = self.text("tool_name");
        // With the server as a namespace, an entry for the tool's own name applies too.
        let split = name
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"))
            .filter(|(_, tool)| !tool.is_empty());
        let (namespace, tool) =
            split.map_or((None, name.as_str()), |(server, tool)| (Some(format!("mcp__{server}")), tool));
        let event = Object::new().with("namespace", &namespace).with("tool", tool).with("call_id", call_id);
        let event = event.with("arguments", self.get("tool_input"));
        match self.moment {
            Some(Moment::BeforeTool) => event.with("event", "tool_call"),
            _ => event.with("event", "tool_result").with("content", self.seen_by_model()),
        }
    }
}
