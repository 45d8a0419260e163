//! `host-runner hook`: the guard as a coding agent's hook.
//!
//! An agent runs the call if its hook crashes or is late. So whatever happens here, an answer goes out in time.

mod agent;
mod answer;
mod check;
mod codex_trust;
mod conversation;
mod event;
mod install;
mod notes;
mod settings;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use toolrail::Policy;
use toolrail_serve::machine::MachineOptions;

use self::agent::Agent;
use self::answer::Decision;
use self::event::Event;
use crate::{Status, terminal};

const CODING_POLICY: &str = include_str!("../../../../policies/coding.yaml");
const DEFAULT_DEADLINE_MS: u64 = 20_000;
/// The guard reads up to 32 MiB. A larger result must still be read here, so that it can be replaced.
const MAX_EVENT_BYTES: u64 = 256 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Answer one event of Claude Code's, from standard input
    ClaudeCode(Options),
    /// Answer one event of Codex's, from standard input
    Codex(Options),
    /// Answer one event of Gemini CLI's, from standard input
    Gemini(Options),
    /// Add the hook to an agent's settings
    Install {
        #[command(flatten)]
        target: install::Target,
        #[command(flatten)]
        options: Options,
    },
    /// Take it out again
    Uninstall(install::Target),
}

#[derive(clap::Args)]
pub struct Options {
    /// The policy [default: policies/coding.yaml, which is built in]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineOptions,
    /// Append a line for every event here [default: audit.jsonl in the state folder]
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Block after this long, waits for a judge or an approver included
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_DEADLINE_MS, value_parser = clap::value_parser!(u64).range(1..86_400_000))]
    deadline_ms: u64,
}

impl Options {
    fn read_policy(&self) -> Result<Policy> {
        self.policy.as_ref().map_or_else(|| Ok(Policy::from_text(CODING_POLICY)), Policy::from_file)
    }
}

pub fn run(command: Command) -> Result<Status> {
    match command {
        Command::ClaudeCode(options) => answer(Agent::ClaudeCode, options),
        Command::Codex(options) => answer(Agent::Codex, options),
        Command::Gemini(options) => answer(Agent::Gemini, options),
        Command::Install { target, options } => install::add(&target, &options),
        Command::Uninstall(target) => install::remove(&target),
    }
}

/// An error from here ends in status 2 and a message, which each agent takes as a block of any event.
fn answer(agent: Agent, options: Options) -> Result<Status> {
    let deadline = Instant::now() + Duration::from_millis(options.deadline_ms);
    let event = before(deadline, move || Event::read(agent, read_input()?))
        .context("Toolrail can't read the hook's event")?;
    let checked = event.clone();
    let decision = before(deadline, move || check::decide(agent, &options, &checked, deadline))
        .unwrap_or_else(|error| {
            let cause = format!("{error:#}");
            terminal::error(&cause);
            Decision::Refuse(format!(
                "Toolrail could not check this, so it is blocked. Tell the user: {cause}"
            ))
        });
    io::stdout().write_all(answer::to_json(agent, &event, &decision).as_bytes())?;
    Ok(Status::Ran)
}

fn read_input() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_EVENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_EVENT_BYTES, "it is over the limit of 256 MiB");
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Runs `work` on a thread of its own, so that neither a hang nor a panic there can keep the answer back.
fn before<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (done, result) = channel();
    thread::Builder::new().stack_size(8 << 20).spawn(move || done.send(work()).is_ok())?;
    match result.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => bail!("the hook passed its deadline"),
        Err(RecvTimeoutError::Disconnected) => bail!("the hook failed"),
    }
}
