//! Puts one event through the guard.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::json;
use toolrail::{Action, Answer, Context, Dialect, Guard, Need, Next, Outcome, Runtime, Services};
use toolrail_json::{Object, parse};
use toolrail_messages::{Language, Message, hook, refusals};

use super::Options;
use super::agent::{Agent, Moment};
use super::answer::Decision;
use super::conversation::Conversation;
use super::event::{Event, member};
use crate::state::{self, Audit};

const APPROVER: &str = "approver";
const HOST_LEAVES: u16 = 499;
const TIME_TO_ANSWER: Duration = Duration::from_secs(1);

pub fn decide(agent: Agent, options: &Options, event: &Event, deadline: Instant) -> Result<Decision> {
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
    let audit = Audit::open(options.audit.as_deref(), agent.name())?;
    let check = Check { agent, event, guard, services, audit, session, deadline };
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
    deadline: Instant,
}

impl Check<'_> {
    /// The wait for a person ends before the deadline, so that the agent is told where its call is pending.
    async fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        let answers = self.services.answer(needs);
        if !needs.iter().any(|need| need.service == APPROVER && need.path.ends_with("/wait")) {
            return answers.await;
        }
        let time = self.deadline.saturating_duration_since(Instant::now()).saturating_sub(TIME_TO_ANSWER);
        let leave = |need: &Need| Answer {
            id: need.id,
            status: Some(HOST_LEAVES),
            body: String::new(),
            elapsed_ms: 0,
        };
        tokio::time::timeout(time, answers).await.unwrap_or_else(|_| needs.iter().map(leave).collect())
    }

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
        let (mut exchange, mut asked) = (self.guard.begin(context), Vec::new());
        let mut step = exchange.pre_call(event.into_string());
        while let Next::Wait(needs) = step.next {
            let (for_user, others): (Vec<_>, Vec<_>) =
                needs.into_iter().partition(|need| asks_the_user && need.service == APPROVER);
            let mut answers = waiter.block_on(self.answer(&others));
            answers.extend(for_user.iter().map(leave_to_the_user));
            asked.extend(for_user);
            step = exchange.resume(&answers);
        }
        let verdict = exchange.finish(step, |_| Vec::new());
        let language = language_in(&verdict.report);
        let decision = match verdict.action {
            Action::Respond(reply) => {
                let message = member(parse(&reply.body)?, "message").text().into_owned();
                // A hold that the user can clear in their next message says so itself.
                let is_with_approver = self.services.names().iter().any(|name| name == APPROVER);
                let is_stuck = verdict.outcome == Outcome::Review
                    && !is_with_approver
                    && !message.contains(&refusals::how_to_clear().text(language));
                Decision::Refuse(if is_stuck {
                    hook::nobody_to_ask(Message::verbatim(message)).text(language)
                } else {
                    message
                })
            }
            Action::Replace(content) if asked.is_empty() => Decision::Replace(content, language),
            Action::Forward if asked.is_empty() => Decision::Pass,
            action => Decision::Ask {
                reason: question(&asked, language),
                arguments: if let Action::Replace(arguments) = action { Some(arguments) } else { None },
            },
        };
        self.audit.write(&self.guard, &verdict.report, |line| {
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
fn leave_to_the_user(need: &Need) -> Answer {
    let body = json!({"id": "prompt", "status": "approved"}).to_string();
    Answer { id: need.id, status: Some(200), body, elapsed_ms: 0 }
}

/// The guard names the user's language in its report, unless that is English.
fn language_in(report: &str) -> Language {
    let tag = member(parse(report).unwrap_or_default(), "language").text();
    Language::ALL.into_iter().find(|language| language.tag() == tag).unwrap_or_default()
}

/// What the user is asked, from the requests that an approver would have got.
fn question(asked: &[Need], language: Language) -> String {
    let key = if language == Language::Chinese { "reasons_zh" } else { "reasons" };
    let given = asked.iter().flat_map(|need| member(parse(&need.body).unwrap_or_default(), key).items());
    let mut reasons: Vec<_> =
        given.map(|reason| Message::verbatim(reason.text().trim_end_matches(['.', '。']))).collect();
    if reasons.is_empty() {
        reasons.push(hook::held_by_policy());
    }
    hook::asks_for_review(Message::join(reasons, &hook::between_reasons())).text(language)
}
