//! `replay --html`: one page about a replay.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use toolrail::{Guard, Policy, Runtime};
use toolrail_recordings::{Record, Transcript};

use super::Layout;
use super::controls::Controls;
use super::coverage::{Coverage, Gaps, UsedTool};
use super::description::Description;
use super::listing::{Checked, Listing};
use super::report::Report;
use super::tally::Tally;
use crate::explain::{Advisor, PolicyMap};
use crate::locate::steps;

const LAYOUT: Layout = Layout {
    body: include_str!("../../assets/report/replay.html"),
    scripts: &[
        include_str!("../../assets/report/timeline.js"),
        include_str!("../../assets/report/controls.js"),
        include_str!("../../assets/report/replay.js"),
    ],
};

pub struct Page<'a> {
    map: &'a PolicyMap,
    advisor: Advisor<'a>,
    coverage: Coverage<'a>,
    controls: Controls,
    tally: Tally,
    listing: Listing,
}

#[derive(Serialize)]
struct Data<'p> {
    policy: &'p str,
    #[serde(flatten)]
    gaps: Gaps<'p>,
    #[serde(flatten)]
    controls: &'p Controls,
    #[serde(flatten)]
    tally: &'p Tally,
    #[serde(flatten)]
    listing: &'p Listing,
}

impl<'a> Page<'a> {
    /// `guard` is `policy`, loaded into `runtime`.
    pub fn new(runtime: &'a Runtime, policy: &'a Policy, guard: &'a Guard, map: &'a PolicyMap) -> Self {
        let (controls, coverage) = (Controls::new(&Description::of(guard)), Coverage::new(guard, map));
        let (advisor, tally) =
            (Advisor::new(runtime, policy, guard, map), Tally::new(coverage.named_tools()));
        Self { map, advisor, coverage, controls, tally, listing: Listing::default() }
    }

    /// `report` is the guard's report on `record`, as JSON, and `links` are those that it took out of the reply.
    pub fn add(&mut self, record: &Record, report: &str, links: &[String]) {
        let report = Report::read(report);
        let transcript = record.body.as_ref().ok().map(Transcript::new);
        let steps = transcript.as_ref().map(steps::read).unwrap_or_default();
        self.tally.add(&report, &steps);
        self.coverage.add(&report.findings, &report.fired);
        self.controls.add(&report);
        self.listing.add(
            &Checked { record, report: &report, steps: &steps, links },
            self.map,
            &mut self.advisor,
        );
    }

    pub fn write(&self, policy_name: &str, path: &Path) -> Result<()> {
        let used = self.tally.tools.iter().filter(|(_, tool)| tool.calls > 0 || tool.is_offered);
        let used = used.map(|(name, tool)| UsedTool {
            name,
            bare_name: tool.bare_name.as_ref().unwrap_or(name),
            calls: tool.calls,
        });
        let Self { controls, tally, listing, .. } = self;
        LAYOUT.write(
            &Data { policy: policy_name, gaps: self.coverage.gaps(used), controls, tally, listing },
            path,
        )
    }
}
