//! `host-runner audit`: sums up audit logs, as text and as a page.
//!
//! A log is read once, line by line: `files` and `forms` find the reports in it, `pairs` joins the two lines of
//! an MCP call, `tally` counts each request, and `rows` keeps those that are listed.

mod files;
mod forms;
mod line;
mod page;
mod pairs;
mod rows;
mod tally;
mod text;

use std::path::PathBuf;

use anyhow::Result;

use self::line::Line;
use self::pairs::Pairs;
use self::rows::Rows;
use self::tally::Tally;
use crate::explain::PolicyMap;
use crate::load::GuardOptions;
use crate::page::coverage::{Coverage, UsedTool};
use crate::replay::refuse_to_overwrite;
use crate::{Status, terminal};

#[derive(clap::Args)]
#[command(mut_arg("policy", |policy| policy.help("Show this policy's line for each finding, and its rules that never fired")))]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    /// Also write a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Take only the lines with this id, trace id, client request id, session or principal, and list them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    find: Option<String>,
    /// Audit logs, in any order; `-` is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<Status> {
    refuse_to_overwrite(options.html.as_deref(), crate::page::START)?;
    let policy = options.guard.read_policy()?;
    let load = |_| toolrail::Guard::with_runtime(&options.guard.runtime()?, &policy);
    let guard = options.guard.policy.as_ref().map(load).transpose()?;
    let map = guard.as_ref().map(|guard| PolicyMap::new(&policy, guard));
    let mut coverage = guard.as_ref().zip(map.as_ref()).map(|(guard, map)| Coverage::new(guard, map));
    let digest = guard.as_ref().and_then(|guard| guard.description()["digest"].as_str());

    let (mut tally, mut rows, mut pairs) = (Tally::new(digest), Rows::default(), Pairs::default());
    let lists_rows = options.html.is_some() || options.find.is_some();
    let mut count = |line: Line| {
        tally.add(&line);
        if let Some(coverage) = &mut coverage {
            coverage.add(&line.findings, &line.fired);
        }
        if lists_rows {
            rows.add(line);
        }
    };
    let reading = files::read(&options.logs, &mut |line| {
        if options.find.as_ref().is_none_or(|text| line.is_known_as(text.trim())) {
            pairs.add(line, &mut count);
        }
    })?;
    pairs.finish(&mut count);

    let used = tally.calls.iter().map(|(name, tool)| UsedTool {
        name,
        bare_name: name.rsplit("__").next().unwrap_or(name),
        calls: tool.calls,
    });
    let gaps = coverage.as_ref().map(|coverage| coverage.gaps(used));
    let rows = rows.in_time_order();
    let mut out = anstream::stdout();
    if options.find.is_some() {
        text::write_rows(&rows, &mut out)?;
    }
    text::write_summary(&tally, gaps.as_ref(), &mut out)?;
    if options.find.is_some() && (rows.len() as u64) < tally.total() {
        terminal::note(&format!("warning: only {} of them are listed", rows.len()));
    }
    reading.warn();
    if let Some(path) = &options.html {
        let name = options.guard.policy.as_ref().and_then(|policy| policy.file_name());
        let (policy, find) = (name.map(|name| name.to_string_lossy()), options.find.as_deref());
        page::write(
            page::Summary { policy, find, gaps, tally: &tally, reading: &reading },
            &rows,
            map.as_ref(),
            path,
        )?;
    }
    Ok(Status::Ran)
}
