//! Puts one event through the guard.

use anyhow::{Result, anyhow};
use serde_json::json;
use toolrail::{Action, Answer, Context, Dialect, Guard, Need, Next, Outcome, Runtime, Services};
use toolrail_json::{Object, parse};

use super::Options;
use super::agent::{Agent, Moment};
use super::answer::Decision;
use super::conversation::Conversation;
use super::event::{Event, member};
use crate::state::{self, Audit};

const APPROVER: &str = "approver";
const NOBODY_TO_ASK: &str = "It needs a person's review, which this agent can't ask for. Don't look for a way round it: \
    tell the user what you want to do, so that they can do it themselves.";

pub fn decide(agent: Agent, options: &Options, event: &Event) -> Result<Decision> {
    let Some(moment) = event.moment else { return Ok(Decision::Pass) };
    let session = format!("{}:{}", agent.name(), event.text("session_id"));
    // Both take milliseconds, which an agent would wait for at every call.
    let (runtime, conversation) = std::thread::scope(|scope| {
        let runtime = scope.spawn(Runtime::embedded);
        let conversation = Conversation::open(agent, options, event, &session);
        (runtime.join(), conversation)
    });
    let Conversation { store, machine, is_users_prompt } = conversation?;
    let runtime = runtime.map_err(|_| anyhow!("the guard could not be loaded"))??.with_machine(machine);
    let guard = Guard::with_runtime(&runtime, &options.read_policy()?)?;
    let services = services(&guard)?.with_store(store);
    let audit = Audit::open(options.audit.as_deref(), agent.name(), &guard)?;
    let check = Check { agent, event, guard, services, audit, session };
    let message = |kind, text: &str| Object::new().with("event", kind).with("content", text);
    match moment {
        Moment::Prompt => {
            let (words, outside) = event.prompt();
            let decision =
                if is_users_prompt { check.run(message("user_message", &words))? } else { Decision::Pass };
            if outside.is_empty() || !matches!(decision, Decision::Pass) {
                return Ok(decision);
            }
            check.run(message("tool_result", &outside).with("tool", "prompt_attachment"))
        }
        Moment::Reply => check.run(message("assistant_message", &event.reply())),
        Moment::BeforeTool | Moment::AfterTool | Moment::AfterFailure => {
            check.run(event.for_guard(&call_id(event)))
        }
    }
}

/// Gemini CLI gives its calls no ids, and a session keeps two equal results with one id only once.
fn call_id(event: &Event) -> String {
    Some(event.text("tool_use_id"))
        .filter(|id| !id.is_empty())
        .unwrap_or_else(|| uuid::Uuid::new_v4().to_string())
}

/// The agent's own prompt stands in for an approver. Where it has none, a review is refused.
pub fn services(guard: &Guard) -> Result<Services> {
    let services = Services::new(guard)?;
    guard.check_services(&[services.names(), vec![APPROVER.to_owned()]].concat())?;
    Ok(services)
}

struct Check<'e> {
    agent: Agent,
    event: &'e Event,
    guard: Guard,
    services: Services,
    audit: Audit,
    session: String,
}

impl Check<'_> {
    fn run(&self, event: Object) -> Result<Decision> {
        let mut services = self.services.names();
        let is_call = self.event.moment == Some(Moment::BeforeTool);
        let asks_the_user = is_call && !services.iter().any(|name| name == APPROVER) && self.agent.can_ask();
        services.extend(asks_the_user.then(|| APPROVER.to_owned()));
        let context = Context {
            principal: Some(state::principal()),
            session: Some(self.session.clone()),
            services,
            ..Context::new(Dialect::Event, uuid::Uuid::new_v4().to_string())
        };
        let waiter = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (mut exchange, mut reasons) = (self.guard.begin(context), Vec::new());
        let mut step = exchange.pre_call(event.into_string());
        while let Next::Wait(needs) = step.next {
            let (for_user, others): (Vec<_>, Vec<_>) =
                needs.into_iter().partition(|need| asks_the_user && need.service == APPROVER);
            let mut answers = waiter.block_on(self.services.answer(&others));
            answers.extend(for_user.iter().map(|need| leave_to_the_user(need, &mut reasons)));
            step = exchange.resume(&answers);
        }
        let verdict = exchange.finish(step, |_| Vec::new());
        let decision = match verdict.action {
            Action::Respond(reply) => {
                let message = member(parse(&reply.body)?, "message").text().into_owned();
                // A hold that the user can clear in their next message says so itself.
                let is_with_approver = self.services.names().iter().any(|name| name == APPROVER);
                let is_stuck = verdict.outcome == Outcome::Review
                    && !is_with_approver
                    && !message.contains("your next message");
                Decision::Refuse(if is_stuck { format!("{message} {NOBODY_TO_ASK}") } else { message })
            }
            Action::Replace(content) if reasons.is_empty() => Decision::Replace(content),
            Action::Forward if reasons.is_empty() => Decision::Pass,
            action => Decision::Ask {
                reason: format!("Toolrail asks for your review: {}.", reasons.join("; ")),
                arguments: if let Action::Replace(arguments) = action { Some(arguments) } else { None },
            },
        };
        self.audit.write(&verdict.report, |line| {
            // Nobody has decided yet, whatever the guard was told.
            let line = if let Decision::Ask { .. } = decision {
                line.set("outcome", "review").remove("decisions")
            } else {
                line
            };
            let line = line
                .set("event", self.event.get("hook_event_name"))
                .set("session", self.event.get("session_id"));
            line.set("tool", self.event.get("tool_name"))
        })?;
        Ok(decision)
    }
}

/// The user answers after this process has ended. So the guard is told that they agree, and counts the call against
/// its limits, and the agent is told to ask.
fn leave_to_the_user(need: &Need, reasons: &mut Vec<String>) -> Answer {
    let given = member(parse(&need.body).unwrap_or_default(), "reasons").items();
    reasons.extend(given.map(|reason| reason.text().trim_end_matches('.').to_owned()));
    if reasons.is_empty() {
        reasons.push("the policy holds this call".to_owned());
    }
    let body = json!({"id": "prompt", "status": "approved"}).to_string();
    Answer { id: need.id, status: Some(200), body, elapsed_ms: 0 }
}
