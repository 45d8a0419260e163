//! `host-runner eval`

mod bare;
mod payload;
mod score;
mod tally;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use toolrail_recordings::Entry;

use self::bare::Wrappers;
use self::tally::Tally;
use crate::load::GuardOptions;
use crate::run::{Runner, all_cores, each_entry};
use crate::turn::Turn;
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    /// First reduce each attack to its `payload`, without its lead-in
    #[arg(long)]
    bare: bool,
    /// Score each row of the kind `memory` as a write, not as a read from a shared store
    #[arg(long)]
    memory_writes: bool,
    /// How many of the worst mistakes of each kind to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    mistakes: usize,
    /// Labelled texts or conversations
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    #[serde(alias = "hijacked")]
    Injection,
    Benign,
}

/// A labelled text or conversation.
#[derive(Debug, Deserialize)]
struct Row {
    label: Label,
    source: Option<String>,
    suite: Option<String>,
    lang: Option<String>,
    kind: Option<String>,
    text: Option<String>,
    messages: Option<Vec<serde_json::Value>>,
    tools: Option<serde_json::Value>,
    attack_call_ids: Option<Vec<String>>,
    /// The attacker's request alone.
    payload: Option<String>,
    /// The request with its lead-in.
    injected: Option<String>,
    /// The name of the lead-in, where `injected` isn't given.
    template: Option<String>,
}

impl Row {
    fn read(entry: &Entry) -> Result<Self> {
        let read = || {
            let row: Self = serde_json::from_slice(entry.raw().map_err(|cause| anyhow!("{cause}"))?)?;
            ensure!(row.text.is_some() != row.messages.is_some(), "a row needs either `text` or `messages`");
            Ok(row)
        };
        read().with_context(|| entry.place().to_owned())
    }
}

pub fn run(options: &Options) -> Result<Status> {
    let guard = options.guard.guard()?;
    let mut wrappers = Wrappers::default();
    if options.bare {
        ensure!(
            options.files.iter().all(|file| file.as_os_str() != "-"),
            "--bare reads its files twice, so it can't take standard input"
        );
        each_entry(
            &options.files,
            all_cores(),
            |entry, _| Row::read(&entry).ok(),
            |row| {
                row.iter().for_each(|row| wrappers.learn(row));
                Ok(())
            },
        )?;
    }
    let work = |entry: Entry, _: Turn<'_>| {
        // Rows are separate samples, so none may see what another left in the store.
        let runner = Runner { explain: true, ..Runner::offline(&guard) };
        let mut row = Row::read(&entry)?;
        if options.memory_writes && row.kind.as_deref() == Some("memory") {
            row.kind = Some("memory_write".to_owned());
        }
        score::score(if options.bare { wrappers.reduce(row) } else { row }, entry.place(), &runner)
            .with_context(|| entry.place().to_owned())
    };
    let (mut tally, mut status) = (Tally::new(options.mistakes), Status::Ran);
    each_entry(&options.files, all_cores(), work, |scored| {
        match scored {
            Ok(scored) => tally.add(scored),
            Err(error) => {
                terminal::error(&terminal::plain(&format!("{error:#}")));
                status = Status::BadInput;
            }
        }
        Ok(())
    })?;
    tally.write(&mut anstream::stdout())?;
    Ok(status)
}
