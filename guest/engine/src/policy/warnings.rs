//! Likely holes in a policy that is otherwise valid.

use super::lists::{Lists, references};
use toolrail_format::diagnostic::Diagnostic;
use toolrail_format::file::{Argument, File, Memory, Tool, Treatment};

pub(super) fn find(file: &File, lists: &Lists<'_>) -> Vec<Diagnostic> {
    let mut warnings: Vec<_> = file.tools.iter().flat_map(|tool| in_tool(tool)).collect();
    for name in references(file).filter(|name| lists.get(name).is_ok_and(<[_]>::is_empty)) {
        warnings.push(Diagnostic::new(&name.span, format!("the list `{}` is empty", name.value)));
    }
    if let Some(first) =
        file.tools.first().filter(|_| file.tools.iter().all(|tool| tool.memory.get() != Some(&Memory::Write)))
    {
        let warning = Diagnostic::new(
            first.tool.at().map_or(&first.span, |name| &name.span),
            "no tool is marked `memory: write`",
        );
        warnings.push(
            warning.help("if the agent saves to memory through a tool, mark it, or its writes go unscanned"),
        );
    }
    warnings
}

fn in_tool(tool: &Tool) -> Vec<Diagnostic> {
    let arguments = tool.policy.get().map(|rules| rules.arguments.as_slice()).unwrap_or_default();
    let is_ruled = |wanted: &str| arguments.iter().any(|(name, _)| name.trim_end_matches("[*]") == wanted);
    let limits_recipients = |rules: &Argument| {
        rules.domain_allowlist.at().is_some()
            || rules.allowlist_ref.at().is_some()
            || rules.origin.at().is_some()
    };
    let mut warnings = Vec::new();
    for (name, rules) in arguments {
        if rules.max.at().is_some() && rules.min.at().is_none() {
            let warning = Diagnostic::new(&name.span, format!("`{}` has a `max` but no `min`", name.value));
            warnings.push(warning.help("a negative number passes; add `min: 0`"));
        }
        let free: Vec<_> = ["cc", "bcc"].into_iter().filter(|copy| !is_ruled(copy)).collect();
        let is_recipient =
            matches!(name.trim_end_matches("[*]"), "to" | "recipients") && limits_recipients(rules);
        if is_recipient && !free.is_empty() && tool.unlisted_arguments.or_default() == Treatment::Allow {
            let warning = Diagnostic::new(
                &name.span,
                format!("`{}` has a rule, but `{}` can name anyone", name.value, free.join("` and `")),
            );
            warnings
                .push(warning.help(
                    "give them the same rule with `optional: true`, or set `unlisted_arguments: deny`",
                ));
        }
    }
    warnings
}
