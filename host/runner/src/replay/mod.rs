//! `host-runner replay`

mod answers;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use toolrail::Guard;
use toolrail_recordings::{AUDIT_LINE, Entry, Record};

use self::answers::{Live, Recorded};
use crate::explain::{Explainer, PolicyMap};
use crate::load::{self, GuardOptions};
use crate::locate::links;
use crate::page::{self, replay::Page};
use crate::report::{Outcome, Report};
use crate::run::{Answers, Runner, all_cores, each_entry, with};
use crate::turn::Turn;
use crate::{Status, terminal};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Output {
    Text,
    Jsonl,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    #[arg(long, value_enum, default_value = "text")]
    output: Output,
    /// Add what would have been passed on to each report
    #[arg(long)]
    emit: bool,
    /// Exit with 1 if any record has this outcome or a stronger one
    #[arg(long, value_enum, value_name = "OUTCOME")]
    fail_on: Option<Outcome>,
    /// List only the records whose verdict differs from that under an older policy
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// Also write a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save what the services answer
    #[arg(long, value_name = "FILE", conflicts_with = "answers")]
    record_answers: Option<PathBuf>,
    /// Take the services' answers from this file, and call nothing
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
    /// How many threads check records [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Recordings or folders of them; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

struct Replayed {
    record: Record,
    line: String,
    report: Report,
    /// Under `--against`.
    before: Option<Report>,
    /// Under `--html`, the links that were taken out of the reply.
    links: Vec<String>,
}

impl Replayed {
    /// Messages and scores may change while the verdict stays.
    fn is_changed(&self) -> bool {
        let gist = |report: &Report| -> Vec<_> {
            let findings = report.findings.iter().filter(|finding| finding.action != "flag");
            let mut gist: Vec<_> = findings
                .map(|finding| {
                    [&finding.action, &finding.tool, &finding.call_id, &finding.path].map(String::clone)
                })
                .collect();
            gist.sort();
            gist.dedup();
            gist
        };
        self.before
            .as_ref()
            .is_none_or(|before| before.outcome != self.report.outcome || gist(before) != gist(&self.report))
    }
}

impl Options {
    fn services(&self, guard: &Guard, record_to: Option<&PathBuf>) -> Result<Box<dyn Answers>> {
        Ok(match &self.answers {
            Some(file) => Box::new(Recorded::read(guard, file)?),
            None => Box::new(Live::new(guard, record_to)?),
        })
    }

    fn replay(
        &self,
        record: Record,
        turn: Turn<'_>,
        runner: &Runner<'_>,
        old: Option<&Runner<'_>>,
    ) -> Result<Replayed> {
        let checked = runner.check_in_turn(&record, turn);
        let before = old.map(|old| old.check_in_turn(&record, turn).report);
        let mut members = if self.emit { checked.emitted(&record) } else { Vec::new() };
        members.extend(before.clone().map(|before| ("before", before)));
        let (report, before) =
            (Report::parse(&checked.report)?, before.as_deref().map(Report::parse).transpose()?);
        let members: Vec<_> = members.iter().map(|(name, json)| (*name, json.as_str())).collect();
        let links = match (&record.body, checked.edited_response()) {
            (Ok(body), Some(edited)) if self.html.is_some() => links::removed(body, edited),
            _ => Vec::new(),
        };
        let line = if members.is_empty() { checked.report } else { with(&checked.report, &members) };
        Ok(Replayed { record, line, report, before, links })
    }
}

/// `--html *.jsonl` is an easy slip, so an output may replace only an earlier output of its kind.
pub fn refuse_to_overwrite(output: Option<&Path>, own_start: &str) -> Result<()> {
    let Some(path) = output.filter(|path| path.is_file()) else { return Ok(()) };
    let mut start = Vec::new();
    File::open(path)?.take(own_start.len() as u64).read_to_end(&mut start)?;
    ensure!(
        start.is_empty() || start.eq_ignore_ascii_case(own_start.as_bytes()),
        "{} holds something else, and would be overwritten",
        path.display()
    );
    Ok(())
}

pub fn run(options: &Options) -> Result<Status> {
    refuse_to_overwrite(options.html.as_deref(), page::START)?;
    refuse_to_overwrite(options.record_answers.as_deref(), "{\"digest\":")?;
    let runtime = options.guard.runtime()?;
    let policy = options.guard.read_policy()?;
    let guard = Guard::with_runtime(&runtime, &policy)?;
    let answers = options.services(&guard, options.record_answers.as_ref())?;
    let runner = Runner { answers: Some(&*answers), ..Runner::offline(&guard) };
    let old_guard = options.against.as_ref().map(|policy| load::guard(&runtime, policy)).transpose()?;
    let old_answers = old_guard.as_ref().map(|guard| options.services(guard, None)).transpose()?;
    let old =
        old_guard.as_ref().map(|guard| Runner { answers: old_answers.as_deref(), ..Runner::offline(guard) });

    let name = options
        .guard
        .policy
        .as_ref()
        .and_then(|policy| policy.file_name())
        .map_or("the default policy".into(), |name| name.to_string_lossy());
    let map = options.html.as_ref().map(|_| PolicyMap::new(&policy, &guard));
    let mut page = map.as_ref().map(|map| Page::new(&runtime, &policy, &guard, map));
    // Each instance remembers Model Armor's answers, so its questions repeat only with one thread.
    let is_repeatable = options.answers.is_some() || options.record_answers.is_some();
    let jobs = if is_repeatable { NonZeroUsize::MIN } else { options.jobs.unwrap_or_else(all_cores) };
    let (mut lines, mut screen) = (BufWriter::new(io::stdout().lock()), anstream::stdout());
    let mut summary = text::Summary::new(Explainer::new(&runtime, &policy, &guard));
    let (mut status, mut has_records) = (Status::Ran, false);
    let work = |entry: Entry, turn: Turn<'_>| {
        entry
            .records()
            .into_iter()
            .map(|record| options.replay(record, turn, &runner, old.as_ref()))
            .collect::<Result<Vec<_>>>()
    };
    each_entry(&options.files, jobs, work, |replayed| {
        for replayed in replayed? {
            let Replayed { record, line, report, links, .. } = &replayed;
            // Every line of a log would get the same error.
            ensure!(
                has_records || report.error.as_deref() != Some(AUDIT_LINE),
                "{}: {AUDIT_LINE}",
                record.place
            );
            has_records = true;
            if let Some(cause) = &report.error {
                terminal::error(&terminal::plain(&format!("{}: {cause}", record.place)));
                status = Status::BadInput;
            }
            if let Some(page) = &mut page {
                page.add(record, line, links);
            }
            let is_listed = replayed.is_changed() || report.error.is_some();
            if is_listed && options.fail_on.is_some_and(|least| report.outcome >= least) {
                status = status.max(Status::Failed);
            }
            match options.output {
                Output::Jsonl if is_listed => writeln!(lines, "{line}")?,
                Output::Jsonl => {}
                Output::Text => summary.add(&replayed, is_listed, options.emit, &mut screen)?,
            }
        }
        Ok(())
    })?;
    lines.flush()?;
    if !has_records {
        terminal::note("warning: the input holds no agent traffic, so nothing was checked");
    }
    if options.output == Output::Text {
        summary.write(options.against.is_some(), guard.description()["mode"] == "monitor", &mut screen)?;
    }
    answers.finish()?;
    if let Some((path, page)) = options.html.as_ref().zip(page) {
        page.write(&name, path)?;
    }
    Ok(status)
}
