//! `host-runner mcp`: an MCP server over stdio, behind the guard.

mod lines;
mod message;
mod policy;
mod relay;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{SignalKind, signal};

use self::relay::Relay;
use crate::load::GuardOptions;
use crate::state::Audit;
use crate::{pins, terminal};

/// A child of the server's may keep its output open after the server has gone.
const LAST_WORDS: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    /// Pin the server's tools in this file at first use, and hide those that change
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Share a history with the other wrappers that have this name, so that a flow between servers is seen
    #[arg(long, value_name = "NAME", env = "TOOLRAIL_SESSION")]
    session: Option<String>,
    /// Append a line for every call and every finding here [default: audit.jsonl in the state folder]
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// The server and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let status = runtime.block_on(wrap(options));
    // A read of standard input can't be interrupted.
    runtime.shutdown_background();
    status
}

async fn wrap(options: Options) -> Result<ExitCode> {
    let shared = options.session.filter(|name| !name.is_empty());
    let lock_file = options.lock.as_deref().map(pins::open).transpose()?.map(Arc::new);
    let policy =
        policy::start(&options.guard, format!("{:?}", options.command), shared.is_some(), lock_file)?;
    let audit = Audit::open(options.audit.as_deref(), "mcp")?;
    let session = format!("mcp:{}", shared.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()));

    let (mut terminate, mut interrupt, mut hang_up) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
    let (program, arguments) = options.command.split_first().context("name the server's command")?;
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = command.spawn().with_context(|| format!("can't start `{}`", program.display()))?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let process =
        server.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).context("the server has no id")?;

    let server_has_gone = Arc::new(tokio::sync::Notify::new());
    let relay = Arc::new(Relay::new(policy, audit, session, input));
    tokio::spawn(Arc::clone(&relay).read_client(tokio::io::stdin()));
    let (gone, of_server) = (Arc::clone(&server_has_gone), Arc::clone(&relay));
    let answers = tokio::spawn(of_server.read_server(output, async move {
        gone.notified().await;
        tokio::time::sleep(LAST_WORDS).await;
    }));
    let status = loop {
        let received = tokio::select! {
            status = server.wait() => break status?,
            _ = terminate.recv() => Signal::TERM,
            _ = interrupt.recv() => Signal::INT,
            _ = hang_up.recv() => Signal::HUP,
        };
        if let Err(error) = kill_process(process, received) {
            terminal::error(&format!("can't pass a signal on to the server: {error}"));
        }
    };
    server_has_gone.notify_one();
    // A client that has stopped reading must still be able to end the wrapper.
    tokio::select! {
        _ = answers => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // A shell gives a program that a signal ended this status.
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    Ok(ExitCode::from(code as u8))
}
