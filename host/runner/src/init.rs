//! `host-runner init`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use toolrail::{Guard, Policy};
use toolrail_draft::Draft;
use toolrail_recordings::Entry;

use crate::report::Report;
use crate::run::{Runner, all_cores, each_entry};
use crate::turn::Turn;
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// Recordings, lists of tools, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<Status> {
    let guard = Guard::new(&Policy::default())?;
    let (mut draft, mut status) = (Draft::default(), Status::Ran);
    let runner = Runner::offline(&guard);
    let work = |entry: Entry, turn: Turn<'_>| {
        entry
            .records()
            .into_iter()
            .map(|record| (runner.check_in_turn(&record, turn).report, record))
            .collect::<Vec<_>>()
    };
    each_entry(&options.files, all_cores(), work, |checked| {
        for (report, record) in checked {
            if let Some(cause) = Report::parse(&report)?.error {
                terminal::error(&terminal::plain(&format!("{}: {cause}", record.place)));
                status = Status::BadInput;
            } else if let Ok(body) = &record.body {
                draft.learn(body, &record.caller, &report);
            }
        }
        Ok(())
    })?;
    std::io::stdout().write_all(draft.render()?.as_bytes())?;
    Ok(status)
}
