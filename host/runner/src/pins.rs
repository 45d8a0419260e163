//! `host-runner pins`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use similar::TextDiff;
use toolrail::LockFile;
use toolrail_engine::Lock;

use crate::Status;
use crate::terminal::{BOLD, count, plain};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Options {
    /// Show the changes that wait in this lock file
    #[arg(required = true, value_name = "LOCK")]
    lock: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the changes, and pin them
    Accept {
        #[arg(value_name = "LOCK")]
        lock: PathBuf,
        /// Only these [default: all]
        #[arg(value_name = "TOOL")]
        tools: Vec<String>,
    },
}

fn parse(text: &str, path: &Path) -> Result<Lock> {
    Lock::parse(text).map_err(|cause| {
        anyhow!("the lock file {} {cause}: restore it, or delete it to pin anew", path.display())
    })
}

/// A lock file that can't be used is an error now, and not at the first call.
pub fn open(path: &Path) -> Result<LockFile> {
    let file = LockFile::new(path)?;
    match file.read()? {
        Some(text) => drop(parse(&text, path)?),
        None => ensure!(
            std::path::absolute(path)?.with_file_name("").is_dir(),
            "the folder of {} doesn't exist",
            path.display()
        ),
    }
    Ok(file)
}

/// A line break inside a description starts a line here too, so that the diff shows which sentence is new.
fn as_lines(definition: Option<&Value>) -> String {
    definition.map(|definition| format!("{definition:#}\n").replace("\\n", "\\n\n")).unwrap_or_default()
}

pub fn run(options: &Options) -> Result<Status> {
    let (path, chosen) = match &options.command {
        Some(Command::Accept { lock, tools }) => (lock, Some(tools)),
        None => (options.lock.as_ref().context("name a lock file")?, None),
    };
    let file = LockFile::new(path)?;
    let old = file.read()?.with_context(|| format!("there is no lock file {}", path.display()))?;
    let mut lock = parse(&old, path)?;
    for name in chosen.into_iter().flatten() {
        ensure!(lock.changes().any(|change| change.name == name), "no change waits for `{name}`");
    }
    let (mut out, mut shown) = (anstream::stdout(), Vec::new());
    let is_chosen =
        |name: &str| chosen.is_none_or(|names| names.is_empty() || names.iter().any(|chosen| chosen == name));
    for change in lock.changes().filter(|change| is_chosen(change.name)) {
        writeln!(
            out,
            "{BOLD}{} {}{BOLD:#}",
            if change.pinned.is_some() { "changed" } else { "new" },
            plain(change.name)
        )?;
        let (pinned, offered) = (as_lines(change.pinned), as_lines(Some(change.offered)));
        for line in TextDiff::from_lines(&pinned, &offered).unified_diff().to_string().lines() {
            writeln!(out, "{}", plain(line))?;
        }
        shown.push(change.name.to_owned());
    }
    if shown.is_empty() {
        writeln!(out, "No change waits.")?;
        return Ok(Status::Ran);
    }
    if chosen.is_none() {
        writeln!(
            out,
            "To pin {}, run `host-runner pins accept {}`.",
            count(shown.len(), "change"),
            path.display()
        )?;
        return Ok(Status::Failed);
    }
    shown.iter().for_each(|name| lock.accept(name));
    ensure!(
        file.replace(Some(&old), &lock.text())?,
        "the lock file has changed meanwhile, so nothing was accepted"
    );
    writeln!(out, "Accepted {}.", count(shown.len(), "change"))?;
    Ok(Status::Ran)
}
