//! A loaded policy, and what its exchanges share.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::json;
use toolrail_json::Value;
use toolrail_wire::{Dialect, Refusal, Reply};

use crate::exchange::{Context, Exchange};
use crate::inspect::Workspace;
use crate::policy::{self, ListSummary, Loaded, Policy};
use crate::report::clip;
use crate::rules::{Condition, Rule};
use crate::services::{APPROVER, JUDGE, MODEL_ARMOR};
use toolrail_format::Source;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    Inspect(Dialect),
    Pass,
    Refuse(Reply),
}

pub(crate) struct Shared {
    pub policy: Policy,
    pub workspace: RefCell<Workspace>,
}

pub struct Guard {
    shared: Rc<Shared>,
    digest: String,
    warnings: Vec<String>,
    lists: indexmap::IndexMap<String, ListSummary>,
}

impl Guard {
    /// The error is a rendered diagnostic.
    pub fn load(policy: &Source, lists: &[Source]) -> Result<Self, String> {
        let Loaded { policy, digest, warnings, lists } = policy::load(policy, lists)?;
        Ok(Self {
            shared: Rc::new(Shared { policy, workspace: RefCell::default() }),
            digest,
            warnings,
            lists,
        })
    }

    pub fn begin(&self, context: Context) -> Exchange {
        Exchange::new(Rc::clone(&self.shared), context)
    }

    pub fn route(&self, method: &str, target: &str) -> Route {
        let policy = &self.shared.policy;
        let name = || format!("{method} {}", target.split('?').next().unwrap_or_default());
        let cause = match toolrail_wire::route(method, target) {
            toolrail_wire::Route::Inspect(dialect) => return Route::Inspect(dialect),
            toolrail_wire::Route::Pass => return Route::Pass,
            _ if policy.is_monitor => return Route::Pass,
            toolrail_wire::Route::Ambiguous => "servers would read its path differently",
            _ if policy.exempt_routes.iter().any(|exempt| exempt.matches(&name())) => return Route::Pass,
            _ => "it can't check this route. To forward it unchecked, list it under `exempt_routes`",
        };
        let message = format!("Toolrail refused `{}`: {cause}.", clip(&name(), 200));
        Route::Refuse(
            Dialect::OpenaiChat.refuse(Value::default(), &Refusal::error(403, "unchecked_route", message)),
        )
    }

    /// Each service that a live host must provide, and the reason.
    fn required_services(&self) -> Vec<(&'static str, String)> {
        let policy = &self.shared.policy;
        let tools = &policy.tools.all;
        let judged = tools.iter().find(|tool| !tool.judge_when.is_empty());
        let approved = tools.iter().find(|tool| !tool.human_when.is_empty());
        let required = [
            judged.map(|tool| (JUDGE, format!("`{}` has `require_l3`", tool.name))),
            approved.map(|tool| (APPROVER, format!("`{}` has `require_human`", tool.name))),
            policy
                .services
                .model_armor
                .is_configured
                .then(|| (MODEL_ARMOR, "the policy has it scan".to_owned())),
        ];
        required.into_iter().flatten().filter(|_| !policy.is_monitor).collect()
    }

    /// An error if a live host with only these services must not start.
    pub fn check_services(&self, available: &[String]) -> Result<(), String> {
        let missing =
            self.required_services().into_iter().filter(|(name, _)| !available.iter().any(|has| has == name));
        let causes: Vec<_> =
            missing.map(|(name, reason)| format!("{reason}, but there is no `{name}` service")).collect();
        match causes.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "{}\nhelp: add what is missing under `services`, or use `mode: monitor`",
                causes.join("; ")
            )),
        }
    }

    /// Whether a rule that the policy spells out needs the request in order to check the response.
    pub fn needs_history(&self) -> bool {
        let policy = &self.shared.policy;
        policy.sets_suspect_origin
            || policy.tools.all.iter().any(|tool| {
                let mut conditions = tool.judge_when.iter().chain(&tool.human_when);
                conditions.any(|condition| matches!(condition, Condition::AfterUntrusted))
                    || tool
                        .arguments
                        .iter()
                        .flat_map(|argument| &argument.rules)
                        .any(|rule| matches!(rule, Rule::Origin(_)))
            })
    }

    /// What hosts and tools need to know of the policy, as JSON.
    pub fn describe(&self) -> String {
        let policy = &self.shared.policy;
        let tools = policy.tools.all.iter().map(|tool| {
            let of_arguments = tool.arguments.iter().flat_map(|argument| {
                let names = argument.rules.iter().map(Rule::name).chain(argument.scan_names());
                names.map(|rule| (argument.name.as_str(), rule))
            });
            let judged = tool.judge_when.iter().map(|condition| (condition.argument(), "require_l3"));
            let approved = tool.human_when.iter().map(|condition| (condition.argument(), "require_human"));
            let rules = of_arguments
                .chain(judged)
                .chain(approved)
                .map(|(path, rule)| json!({"path": path, "rule": rule}));
            json!({"tool": tool.name, "memory": tool.memory, "rules": rules.collect::<Vec<_>>()})
        });
        json!({
            "digest": self.digest,
            "mode": if policy.is_monitor { "monitor" } else { "enforce" },
            "warnings": self.warnings,
            "lists": self.lists,
            "services": policy.services.addressed().collect::<indexmap::IndexMap<_, _>>(),
            "required_services": self.required_services().iter().map(|(name, _)| name).collect::<Vec<_>>(),
            "needs_history": self.needs_history(),
            "tools": tools.collect::<Vec<_>>(),
        })
        .to_string()
    }
}
