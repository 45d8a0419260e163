//! `host-runner test`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use toolrail::{Answer, Guard, Machine, Need, Runtime};
use toolrail_engine::{ShellExample, Source};
use toolrail_recordings::Entry;

use crate::report::{Outcome, Report};
use crate::run::{Answers, Runner};
use crate::terminal::{count, label, plain};
use crate::{Status, load};

#[derive(clap::Args)]
pub struct Options {
    /// Policies, each with its cases beside it
    #[arg(required = true, value_name = "POLICY")]
    policies: Vec<PathBuf>,
}

/// A replay record and what is expected of it. A mistyped `rule` must not pass for an unknown key of the record.
#[derive(Deserialize)]
struct Case {
    name: String,
    expect: Outcome,
    rule: Option<String>,
    path: Option<String>,
    /// A person approves whatever this case asks of one.
    #[serde(default)]
    approved: bool,
    #[serde(flatten)]
    record: serde_json::Map<String, serde_json::Value>,
}

/// What a record may have, beside the members of an event.
const RECORD_KEYS: [&str; 8] =
    ["id", "response", "messages", "tools", "principal", "claims", "session", "time"];

fn read_cases(path: &Path) -> Result<Vec<Case>> {
    let context = || format!("can't read the cases in {}", path.display());
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
    let mut cases: Vec<Case> =
        serde_saphyr::from_str_with_options(&fs::read_to_string(path).with_context(context)?, options)
            .with_context(context)?;
    ensure!(!cases.is_empty(), "{} has no cases", path.display());
    let is_known = |key: &str| RECORD_KEYS.contains(&key) || toolrail_wire::Event::MEMBERS.contains(&key);
    let mut time = None;
    for case in &mut cases {
        if let Some(key) = case.record.keys().find(|key| !is_known(key)) {
            return Err(anyhow!("`{}` has the unknown key `{key}`", case.name).context(context()));
        }
        // A case with no time follows the one before it at once.
        time = case.record.get("time").cloned().or(time);
        case.record.extend(time.clone().map(|time| ("time".to_owned(), time)));
    }
    Ok(cases)
}

struct Approving;

impl Answers for Approving {
    fn names(&self) -> Vec<String> {
        vec!["approver".to_owned()]
    }

    fn answer(&self, needs: &[Need]) -> Vec<Answer> {
        let approve = |need: &Need| {
            let asked: serde_json::Value = serde_json::from_str(&need.body).unwrap_or_default();
            let people = 1..=asked["approvers"].as_u64().unwrap_or(1);
            let names: Vec<_> = people.map(|number| format!("test approver {number}")).collect();
            let body = serde_json::json!({"id": "test", "status": "approved", "decided_by": "test", "approved_by": names});
            Answer { id: need.id, status: Some(200), body: body.to_string(), elapsed_ms: 0 }
        };
        needs.iter().map(approve).collect()
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

impl Case {
    fn run(&self, runner: &Runner<'_>) -> Result<Report> {
        let answers = self.approved.then_some(&Approving as &dyn Answers);
        let runner = Runner { answers, store: runner.store.clone(), ..*runner };
        let records = Entry::of(self.name.clone(), serde_json::to_string(&self.record)?).records();
        Report::parse(&runner.check(records.first().context("a case holds no record")?).report)
    }

    fn is_met_by(&self, report: &Report) -> bool {
        let fits =
            |wanted: &Option<String>, found: &String| wanted.as_ref().is_none_or(|wanted| wanted == found);
        let has_finding = report
            .findings
            .iter()
            .any(|finding| fits(&self.rule, &finding.rule) && fits(&self.path, &finding.path));
        report.outcome == self.expect && (has_finding || (self.rule.is_none() && self.path.is_none()))
    }
}

/// Cases and examples must give the same result on every machine, so they run on this one.
const HOME: &str = "/home/user";
const WORKSPACE: &str = "/home/user/project";

fn shell_examples(policy: &Path, guard: &Guard) -> Result<Vec<ShellExample>> {
    let source = |(name, text): (&str, &str)| Source { name: name.to_owned(), text: text.to_owned() };
    let lists: Vec<_> = guard.lists().map(source).collect();
    let (workspaces, home) = (vec![WORKSPACE.to_owned()], Some(HOME.to_owned()));
    let machine = toolrail_engine::Machine { workspaces, home, ..Default::default() };
    let policy = source((&policy.display().to_string(), &fs::read_to_string(policy)?));
    toolrail_engine::shell_examples(&policy, &lists, &machine).map_err(|diagnostic| anyhow!(diagnostic))
}

pub fn run(options: &Options) -> Result<Status> {
    let (workspaces, home) = (vec![WORKSPACE.to_owned()], Some(HOME.to_owned()));
    let machine = Machine { workspaces, home, folder: None, own_files: Vec::new() };
    let (runtime, mut out) = (Runtime::embedded()?.with_machine(machine), anstream::stdout());
    let (mut passed, mut failed) = (0, 0);
    for policy in load::policies_among(&options.policies) {
        let guard = load::guard(&runtime, &policy)?;
        let cases =
            policy.with_extension(format!("test.{}", policy.extension().unwrap_or_default().display()));
        let examples = shell_examples(&policy, &guard)?;
        for ShellExample { rule, line, must_match, matches } in &examples {
            if matches == must_match {
                passed += 1;
                continue;
            }
            failed += 1;
            let verb = if *matches { "matches its counterexample" } else { "doesn't match its example" };
            writeln!(
                out,
                "{} {}: the rule `{rule}` {verb}\n  {}",
                label("FAIL"),
                policy.display(),
                plain(line)
            )?;
        }
        if !examples.is_empty() && !cases.exists() {
            continue;
        }
        // The cases of one file share a store, so that they add up in limits and in a `session`.
        let runner = Runner::offline(&guard);
        for case in read_cases(&cases)? {
            let report = case.run(&runner)?;
            if case.is_met_by(&report) {
                passed += 1;
                continue;
            }
            failed += 1;
            let details = [("rule", &case.rule), ("path", &case.path)]
                .into_iter()
                .filter_map(|(key, value)| Some(format!(" with {key} `{}`", value.as_ref()?)));
            let expected = format!("{}{}", case.expect.name(), plain(&details.collect::<String>()));
            writeln!(
                out,
                "{} {}: {}\n  expected {expected}, got {}",
                label("FAIL"),
                cases.display(),
                plain(&case.name),
                report.outcome.name()
            )?;
            report.error.iter().try_for_each(|cause| writeln!(out, "  {}", plain(cause)))?;
            report.findings.iter().try_for_each(|finding| finding.write("  ", &mut out))?;
        }
    }
    writeln!(out, "{}: {passed} passed, {failed} failed", count(passed + failed, "case"))?;
    Ok(if failed == 0 { Status::Ran } else { Status::Failed })
}
