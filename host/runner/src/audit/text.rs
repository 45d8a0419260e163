//! A log for a person at a terminal: the totals, and the first few names of each kind.

use std::io::{self, Write};

use super::line::{Line, Outcome};
use super::tally::{Counts, Names, Tally};
use crate::locate::finding::Level;
use crate::page::coverage::Gaps;
use crate::terminal::{BOLD, DIM, count, label, plain};

const SHOWN_NAMES: usize = 8;
const LEVELS: [Level; 6] =
    [Level::Allow, Level::Flag, Level::Redact, Level::Review, Level::Deny, Level::Error];

fn name_of(level: Level) -> &'static str {
    ["allow", "flag", "redact", "review", "deny", "error"][level as usize]
}

/// Such as "3 allow, 1 deny".
fn spelled(counts: &Counts) -> String {
    let levels = LEVELS.into_iter().filter(|&level| counts.at(level) > 0);
    levels.map(|level| format!("{} {}", counts.at(level), name_of(level))).collect::<Vec<_>>().join(", ")
}

pub fn write_rows(lines: &[Line], out: &mut impl Write) -> io::Result<()> {
    for line in lines {
        let time = line.time.map_or(String::new(), |time| format!("{time:.3} "));
        let outcome = if line.outcome == Outcome::Pass { "pass" } else { name_of(line.level()) };
        let mut facts = vec![line.place.clone()];
        let named = [("principal", &line.principal), ("session", &line.session), ("trace", &line.trace_id)];
        facts.extend(
            named.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name} {text}")),
        );
        facts.extend(line.is_monitor().then(|| "monitor mode".to_owned()));
        facts.extend(line.is_unfinished.then(|| "no second line".to_owned()));
        writeln!(
            out,
            "{time}{} {BOLD}{}{BOLD:#} {DIM}{}{DIM:#}",
            label(outcome),
            plain(&line.id),
            plain(&facts.join(", "))
        )?;
        for call in &line.calls {
            let effects = call.effects.as_ref().filter(|effects| !effects.is_empty());
            let effects = effects.map_or(String::new(), |effects| format!(" ({})", effects.join(", ")));
            writeln!(
                out,
                "  {} call {}",
                label(name_of(call.level())),
                plain(&format!("{}{effects}", call.tool))
            )?;
        }
        for finding in &line.findings {
            let text = plain(format!("{}: {}", finding.at.tool, finding.message).trim_start_matches(": "));
            writeln!(
                out,
                "  {} {text} {DIM}({}){DIM:#}",
                label(name_of(finding.action)),
                plain(&finding.rule)
            )?;
        }
        for said in &line.decisions {
            let who = if said.layer == "l3" { "the judge" } else { &said.by };
            writeln!(
                out,
                "  {} {}",
                label(if said.allowed { "allow" } else { "deny" }),
                plain(&format!("{}: decided by {who}", said.tool))
            )?;
        }
        line.errors().try_for_each(|error| writeln!(out, "  {} {}", label("error"), plain(error)))?;
    }
    if lines.is_empty() { Ok(()) } else { writeln!(out) }
}

pub fn write_summary(tally: &Tally, gaps: Option<&Gaps<'_>>, out: &mut impl Write) -> io::Result<()> {
    let outcomes = &tally.outcomes;
    let times = tally.times.map_or(String::new(), |[first, last]| format!(" from {first:.0} to {last:.0}"));
    let levels = if tally.total() == 0 { String::new() } else { format!(": {}", spelled(outcomes)) };
    writeln!(out, "{BOLD}{}{BOLD:#}{times}{levels}", count(tally.total() as usize, "request"))?;
    if LEVELS.iter().any(|&level| outcomes.in_mode(true, level) > 0) {
        let [denied, held, redacted] =
            [Level::Deny, Level::Review, Level::Redact].map(|level| outcomes.in_mode(true, level));
        writeln!(
            out,
            "In monitor mode, {denied} would have been denied, {held} held for review and {redacted} redacted."
        )?;
    }
    let remarks = [
        (tally.unchecked.total(), "Allowed on a route that isn't checked"),
        (tally.unfinished, "MCP calls with no second line"),
        (tally.of_other_policies, "Logged under another policy than the one given"),
    ];
    for (times, remark) in remarks.into_iter().filter(|(times, _)| *times > 0) {
        writeln!(out, "{remark}: {times}")?;
    }
    let tables = [
        ("Rules", &tally.rules, ""),
        ("Tools", &tally.tools, "(unnamed)"),
        ("Principals", &tally.principals, "(unknown)"),
        ("Sessions", &tally.sessions, "(unknown)"),
        ("Policies", &tally.policies, "(unknown)"),
        ("Decisions", &tally.deciders, "(the judge)"),
        ("Errors", &tally.errors, ""),
        ("Refused for overload", &tally.overloads, ""),
    ];
    for (title, names, unnamed) in tables {
        write_table(title, names, unnamed, out)?;
    }
    let unfired = gaps.map_or([].as_slice(), |gaps| &gaps.unfired);
    if !unfired.is_empty() {
        writeln!(out, "\n{BOLD}Rules that never fired{BOLD:#}")?;
    }
    for unfired in unfired.iter().take(SHOWN_NAMES) {
        let (rule, line) =
            (&unfired.rule, unfired.line.map_or(String::new(), |line| format!("line {line}: ")));
        let words: Vec<_> =
            [&*rule.tool, &rule.path, &rule.rule].into_iter().filter(|word| !word.is_empty()).collect();
        writeln!(out, "  {line}{}", plain(&words.join(" ")))?;
    }
    write_rest(unfired.len(), out)
}

fn write_table(title: &str, names: &Names, unnamed: &str, out: &mut impl Write) -> io::Result<()> {
    let ranked = names.ranked();
    if ranked.is_empty() || (unnamed == "(unknown)" && matches!(ranked[..], [("", _)])) {
        return Ok(());
    }
    writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
    for (name, counts) in ranked.iter().take(SHOWN_NAMES) {
        let name = plain(if name.is_empty() { unnamed } else { name });
        writeln!(out, "{:>9}  {name} {DIM}({}){DIM:#}", counts.total(), spelled(counts))?;
    }
    write_rest(ranked.len(), out)
}

fn write_rest(all: usize, out: &mut impl Write) -> io::Result<()> {
    if all > SHOWN_NAMES { writeln!(out, "  {DIM}and more, which --html shows{DIM:#}") } else { Ok(()) }
}
