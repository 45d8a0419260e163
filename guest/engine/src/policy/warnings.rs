//! Likely holes in a policy that is otherwise valid.

use indexmap::IndexMap;
use toolrail_format::diagnostic::Diagnostic;
use toolrail_format::file::{File, Memory};

use super::conditional::unknown_labels;
use super::lists::{Summary, references};
use super::tools::Tools;

pub(super) fn find(file: &File, tools: &Tools, lists: &IndexMap<String, Summary>) -> Vec<Diagnostic> {
    let mut warnings = super::approval::warnings(file, tools);
    for name in references(file).filter(|name| lists.get(&name.value).is_some_and(|list| list.entries == 0)) {
        warnings.push(Diagnostic::new(&name.span, format!("the list `{}` is empty", name.value)));
    }
    for label in unknown_labels(tools) {
        let warning = Diagnostic::new(&label.span, format!("no entry has the label `{}`", label.value));
        warnings.push(warning.help("add it to the `labels` of the tools that read such data"));
    }
    if let Some(first) =
        file.tools.first().filter(|_| file.tools.iter().all(|tool| tool.memory.get() != Some(&Memory::Write)))
    {
        let warning = Diagnostic::new(
            first.tool.at().map_or(&first.span, |name| &name.span),
            "no tool is marked `memory: write`",
        );
        warnings.push(
            warning.help(
                "if the agent saves to memory through a tool whose name doesn't say so, mark that tool",
            ),
        );
    }
    warnings
}
