//! Counts the records: in all, by tool and by rule.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use toolrail_engine::matching::clip_name;

use super::report::{ByLevel, Report};
use crate::locate::finding::Level;
use crate::locate::steps::{Content, Kind, Step};

/// A model can make up any number of tool names. Past this many, they are counted together.
const MAX_TOOLS: usize = 2000;

#[derive(Debug, Default, Serialize)]
pub struct ToolTally {
    /// The records in which the tool was checked, by the strongest action on it.
    records: ByLevel<u64>,
    pub calls: u64,
    pub is_offered: bool,
    /// Its name with no namespace, once it has been called.
    #[serde(skip)]
    pub bare_name: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    /// The records by their strongest action.
    outcomes: ByLevel<u64>,
    /// The records that have a finding with each action, and those findings. A denied record may have redactions too.
    with_action: ByLevel<u64>,
    findings: ByLevel<u64>,
    pub tools: BTreeMap<String, ToolTally>,
    other_tools: ToolTally,
    rules: BTreeMap<String, ByLevel<u64>>,
}

impl Tally {
    /// `tools` get counts of their own, however many other names come first.
    pub fn new<'t>(tools: impl Iterator<Item = &'t str>) -> Self {
        let tools = tools.map(|name| (name.to_owned(), ToolTally::default())).collect();
        Self { tools, ..Self::default() }
    }

    pub fn add(&mut self, report: &Report, steps: &[Step<'_>]) {
        *self.outcomes.at(report.level()) += 1;
        // The strongest finding comes first, so each tool and each rule gets its strongest action.
        let (mut tools, mut rules) = (BTreeMap::new(), BTreeMap::new());
        let mut actions = BTreeSet::new();
        for finding in &report.findings {
            *self.findings.at(finding.action) += 1;
            *self.with_action.at(finding.action) += u64::from(actions.insert(finding.action));
            tools.entry(clip_name(&finding.at.tool)).or_insert(finding.action);
            rules.entry(clip_name(&finding.rule)).or_insert(finding.action);
        }
        // In a record that couldn't be inspected, nothing was allowed.
        let checked_steps = if report.level() == Level::Error { &[] } else { steps };
        for step in checked_steps {
            let name = clip_name(&step.tool);
            match step.kind {
                Kind::System | Kind::User | Kind::Reply | Kind::PastReply | Kind::PastCall => continue,
                Kind::Description => {
                    self.tool(name).is_offered = true;
                    continue;
                }
                Kind::Call => {
                    let tool = self.tool(name);
                    tool.calls += 1;
                    if let Content::Arguments(call) = &step.content {
                        tool.bare_name.get_or_insert_with(|| clip_name(&call.bare_name).to_owned());
                    }
                }
                Kind::Result | Kind::MemoryWrite | Kind::MemoryRead => {}
            }
            tools.entry(name).or_insert(Level::Allow);
        }
        for (name, level) in tools {
            *self.tool(name).records.at(level) += 1;
        }
        for (name, level) in rules {
            *self.rules.entry(name.to_owned()).or_default().at(level) += 1;
        }
    }

    fn tool(&mut self, name: &str) -> &mut ToolTally {
        if self.tools.len() < MAX_TOOLS && !self.tools.contains_key(name) {
            self.tools.insert(name.to_owned(), ToolTally::default());
        }
        self.tools.get_mut(name).unwrap_or(&mut self.other_tools)
    }
}
