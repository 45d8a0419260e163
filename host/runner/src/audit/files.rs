//! Reads the logs, and keeps account of the lines that gave no report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use toolrail_recordings::log_entries;

use super::forms::Found;
use super::line::Line;
use crate::terminal::{self, count};

/// How many damaged lines are named.
const NAMED_LINES: usize = 20;
/// A file with this many records of traffic before any report is a recording, and is read no further.
const RECORDS_TO_TELL: u64 = 1000;

#[derive(Default, Serialize)]
pub struct Reading {
    files: Vec<String>,
    #[serde(skip)]
    reports: u64,
    damaged: u64,
    /// The place of each of the first damaged lines, and what is wrong there.
    first_damaged: Vec<(String, String)>,
    /// The lines of other programs, as in Envoy's log.
    other_lines: u64,
    #[serde(skip)]
    files_without_reports: Vec<String>,
}

pub fn read(paths: &[PathBuf], take: &mut dyn FnMut(Line)) -> Result<Reading> {
    let (mut reading, mut seen) = (Reading::default(), HashSet::new());
    for path in paths {
        // A folder's logs have any ending once they are rotated, so nothing tells them from its other files.
        ensure!(!path.is_dir(), "{0} is a folder: name its logs, as in {0}/audit.jsonl*", path.display());
        // Two globs may well match one file.
        if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            reading.read_file(path, take)?;
        }
    }
    if reading.reports == 0 && reading.damaged + reading.other_lines > 0 {
        let first = reading.first_damaged.first().map(|(place, cause)| format!(" ({place}: {cause})"));
        anyhow::bail!(
            "no line is an audit line{}: expected one JSON report a line, in UTF-8, with `id` and `outcome`",
            first.unwrap_or_default()
        );
    }
    Ok(reading)
}

impl Reading {
    fn read_file(&mut self, path: &Path, take: &mut dyn FnMut(Line)) -> Result<()> {
        let name = if path.as_os_str() == "-" { "<stdin>".to_owned() } else { path.display().to_string() };
        let (mut reports, mut records, other_lines) = (0, 0, self.other_lines);
        for entry in log_entries(path).with_context(|| format!("can't read `{name}`"))? {
            let mut found = Found::default();
            match entry.raw().map(str::from_utf8) {
                Ok(Ok(text)) => found.read(text),
                Ok(Err(_)) => found.read(&String::from_utf8_lossy(entry.raw().unwrap_or_default())),
                Err(cause) => found.damage = Some(cause.to_owned()),
            }
            self.other_lines += u64::from(found.lines.is_empty() && found.damage.is_none());
            if let Some(cause) = found.damage {
                self.damaged += 1;
                if self.first_damaged.len() < NAMED_LINES {
                    self.first_damaged.push((entry.place().to_owned(), cause));
                }
            }
            for mut line in found.lines {
                reports += 1;
                entry.place().clone_into(&mut line.place);
                line.complete();
                take(line);
            }
            records += u64::from(found.is_recording);
            if reports == 0 && records == RECORDS_TO_TELL {
                break;
            }
        }
        ensure!(
            reports > 0 || records == 0,
            "`{name}` is a recording of traffic, not an audit log: give it its verdicts with `host-runner replay`"
        );
        if reports == 0 && self.other_lines > other_lines {
            self.files_without_reports.push(name.clone());
        }
        self.reports += reports;
        self.files.push(name);
        Ok(())
    }

    pub fn warn(&self) {
        for (place, cause) in &self.first_damaged {
            terminal::note(&terminal::plain(&format!("warning: {place}: {cause}")));
        }
        if self.damaged > 0 {
            terminal::note(&format!("warning: {} could not be read", count(self.damaged as usize, "line")));
        }
        for name in &self.files_without_reports {
            terminal::note(&format!("warning: `{name}` has no audit line"));
        }
        if self.other_lines > 0 {
            terminal::note(&format!(
                "note: left out {} with no report",
                count(self.other_lines as usize, "line")
            ));
        }
    }
}
