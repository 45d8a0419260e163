//! What hosts and tools are told of a policy.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;
use toolrail_format::file::Memory;
use toolrail_wire::MAX_BODY_BYTES;

use super::Guard;
use crate::checks::{LIMIT, SHELL, WHEN};
use crate::policy::expression::Variable;
use crate::policy::limits::Per;
use crate::policy::rules::{Condition, Rule};
use crate::policy::{APPROVER, JUDGE, ListSummary, MODEL_ARMOR, Policy, STORE, ServiceSettings, Tool};

#[derive(Serialize)]
struct Description<'a> {
    digest: &'a str,
    mode: &'a str,
    warnings: &'a [String],
    lists: &'a IndexMap<String, ListSummary>,
    services: IndexMap<&'a str, &'a ServiceSettings>,
    required_services: Vec<&'a str>,
    needs_history: bool,
    /// What its conditions and its limits take from the context: `principal`, `claims`, `session` and `now`.
    reads: BTreeSet<&'a str>,
    has_limits: bool,
    has_masks: bool,
    /// A host need not collect more of a body than one byte over this.
    max_body_bytes: usize,
    tools: Vec<ToolDescription<'a>>,
}

#[derive(Serialize)]
struct ToolDescription<'a> {
    tool: &'a str,
    /// The number of its entry, which may list several tools.
    entry: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    labels: &'a [String],
    memory: Option<Memory>,
    rules: Vec<RuleDescription<'a>>,
}

#[derive(Serialize)]
struct RuleDescription<'a> {
    path: &'a str,
    rule: &'a str,
}

pub(super) fn describe(guard: &Guard) -> String {
    let policy = &guard.shared.policy;
    let description = Description {
        digest: &guard.digest,
        mode: if policy.is_monitor { "monitor" } else { "enforce" },
        warnings: &guard.warnings,
        lists: &guard.lists,
        services: policy.services.addressed().collect(),
        required_services: required_services(policy).into_iter().map(|(name, _)| name).collect(),
        needs_history: needs_history(policy),
        reads: reads(policy),
        has_limits: policy.tools.limits().next().is_some(),
        has_masks: policy.masking.is_some(),
        max_body_bytes: MAX_BODY_BYTES,
        tools: policy.tools.all.iter().map(|tool| describe_tool(tool)).collect(),
    };
    serde_json::to_string(&description).unwrap_or_default()
}

fn describe_tool(tool: &Tool) -> ToolDescription<'_> {
    let mut rules = Vec::new();
    for argument in tool.arguments.iter() {
        let shell = argument.shell.as_ref().map(|_| SHELL);
        for rule in argument.rules.iter().map(Rule::name).chain(shell).chain(argument.scan_names()) {
            rules.push(RuleDescription { path: &argument.name, rule });
        }
    }
    for (conditions, rule) in [(&tool.judge_when, "require_l3"), (&tool.human_when, "require_human")] {
        for condition in conditions {
            rules.push(RuleDescription { path: condition.argument(), rule });
        }
    }
    rules.extend(tool.action.map(|_| RuleDescription { path: "", rule: WHEN }));
    rules.extend(tool.limits.iter().map(|limit| RuleDescription { path: &limit.words, rule: LIMIT }));
    let when = tool.when.as_ref().map(|when| when.text.as_str());
    ToolDescription {
        tool: &tool.name,
        entry: tool.number,
        when,
        labels: &tool.labels,
        memory: tool.memory,
        rules,
    }
}

fn reads(policy: &Policy) -> BTreeSet<&'static str> {
    let mut names = BTreeSet::new();
    for (variable, name) in
        [(Variable::Principal, "principal"), (Variable::Claims, "claims"), (Variable::Now, "now")]
    {
        if policy.tools.expressions().any(|when| when.reads(variable)) {
            names.insert(name);
        }
    }
    for per in policy.tools.limits().flat_map(|limit| &limit.per) {
        names.extend(match per {
            Per::Principal => Some("principal"),
            Per::Session => Some("session"),
            Per::Claim(_) => Some("claims"),
            Per::Tool | Per::Argument(_) => None,
        });
    }
    names
}

/// Each service that a live host must provide, and the reason.
pub(super) fn required_services(policy: &Policy) -> Vec<(&'static str, String)> {
    let mut required = Vec::new();
    if policy.is_monitor {
        return required;
    }
    if let Some(tool) = policy.tools.all.iter().find(|tool| !tool.judge_when.is_empty()) {
        required.push((JUDGE, format!("`{}` has `require_l3`", tool.name)));
    }
    if let Some(tool) = policy.tools.all.iter().find(|tool| !tool.human_when.is_empty()) {
        required.push((APPROVER, format!("`{}` has `require_human`", tool.name)));
    } else if let Some(tool) = policy.tools.all.iter().find(|tool| tool.quorum.needs_names()) {
        required.push((APPROVER, format!("`{}` has `approval`", tool.name)));
    }
    if let Some(tool) = policy.tools.all.iter().find(|tool| !tool.limits.is_empty()) {
        required.push((STORE, format!("`{}` has `limits`", tool.name)));
    }
    if policy.services.model_armor.is_configured {
        required.push((MODEL_ARMOR, "the policy has it scan".to_owned()));
    }
    required
}

/// An error if a host can't provide the approvers that the policy asks for.
///
/// Among its services, a host that is the approval service itself says how many people it can name, as
/// `approvers:2`. One that can name no principal says `anonymous`.
pub(super) fn check_approvers(policy: &Policy, available: &[String]) -> Result<(), String> {
    let own_people = available.iter().find_map(|name| name.strip_prefix("approvers:")?.parse::<usize>().ok());
    let has_service = policy.services.addressed().any(|(name, _)| name == APPROVER);
    let is_anonymous = available.iter().any(|name| name == "anonymous");
    for tool in policy.tools.all.iter().filter(|tool| tool.quorum.needs_names() && !policy.is_monitor) {
        let (name, needed) = (&tool.name, tool.quorum.approvers);
        let wanted = match needed {
            1 => "an approver other than its principal".to_owned(),
            _ => format!("{needed} approvers"),
        };
        match own_people {
            Some(people) if people < needed => {
                return Err(format!(
                    "`{name}` needs {wanted}, but the approval service can name {people}\n\
                     help: list more people in $TOOLRAIL_DECIDE_TOKENS, or use --approver-header"
                ));
            }
            None if !has_service => {
                return Err(format!(
                    "`{name}` needs {wanted}, but this host can only ask its own user\n\
                     help: run `host-runner approvals`, and give its `url` under `services.approver`"
                ));
            }
            _ => {}
        }
        if tool.quorum.excludes_principal && is_anonymous {
            return Err(format!(
                "`{name}` has `exclude_principal`, but this host names no principal\n\
                 help: use --jwks or --principal-header; in Envoy, TOOLRAIL_JWT_PAYLOAD or TOOLRAIL_PRINCIPAL_HEADER"
            ));
        }
    }
    Ok(())
}

pub(super) fn needs_history(policy: &Policy) -> bool {
    let looks_back = |tool: &Tool| {
        let mut rules = tool.arguments.iter().flat_map(|argument| argument.rules.iter());
        rules.any(|rule| matches!(rule.without_not(), Rule::Origin(_)))
            || tool.conditions().any(|condition| matches!(condition, Condition::AfterUntrusted))
    };
    policy.sets_suspect_origin
        || policy.reads_history
        || policy.masking.is_some()
        || policy.tools.all.iter().any(|tool| looks_back(tool))
}
