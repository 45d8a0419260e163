//! Toolrail's command line. Each subcommand has a file or a folder of its own.

mod audit;
mod bundle;
mod check;
mod eval;
mod explain;
mod hook;
mod init;
mod locate;
mod mcp;
mod page;
mod pins;
mod probe;
mod replay;
mod run;
mod state;
mod test;
mod turn;
mod validate;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use toolrail_serve::{Status, approvals, load, proxy, report, terminal};

/// A guard for LLM agents' tool calls, tool results and memory
#[derive(Parser)]
#[command(
    name = "host-runner",
    version,
    after_help = "Exit status: 0 ran; 1 a check failed or --fail-on was met; 2 bad usage, policy or input."
)]
enum Command {
    /// Give recorded traffic its verdicts
    Replay(replay::Options),
    /// Sum up audit logs: who did what, and what was or would have been stopped
    Audit(audit::Options),
    /// Try one call or one text, and explain each rule's result
    Check(check::Options),
    /// Check a policy for mistakes and likely holes
    Validate(validate::Options),
    /// Run the cases in NAME.test.yaml against NAME.yaml
    Test(test::Options),
    /// Draft a policy from tool schemas and recorded traffic
    Init(init::Options),
    /// Write a policy with its lists inlined, for Envoy or SMG
    Bundle(bundle::Options),
    /// Score labelled texts or conversations
    Eval(eval::Options),
    /// Put the guard in front of an API, as a reverse proxy
    Serve(Box<proxy::Options>),
    /// Guard a coding agent through its hooks
    #[command(subcommand)]
    Hook(hook::Command),
    /// Run an MCP server over stdio, behind the guard
    Mcp(mcp::Options),
    /// Show or accept the changes to an MCP server's pinned tools
    Pins(pins::Options),
    /// Run the approval service, or decide its requests
    Approvals(approvals::Options),
    /// Find the routes of your own deployment on which the guard doesn't run
    Probe(probe::Options),
    /// Print the policy's JSON Schema
    Schema,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

fn serve(server: impl Future<Output = Result<Status>>) -> Result<Status> {
    let runtime = tokio::runtime::Runtime::new()?;
    let status = runtime.block_on(server);
    // A check or a store that is stuck must not keep a stopped server alive.
    runtime.shutdown_timeout(Duration::from_secs(1));
    status
}

fn run(command: Command) -> Result<ExitCode> {
    let print = |text: &[u8]| Ok(io::stdout().write_all(text).map(|()| Status::Ran)?);
    let status = match command {
        Command::Hook(command) => hook::run(command),
        Command::Mcp(options) => return mcp::run(options),
        Command::Pins(options) => pins::run(&options),
        Command::Replay(options) => replay::run(&options),
        Command::Audit(options) => audit::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Validate(options) => validate::run(&options),
        Command::Test(options) => test::run(&options),
        Command::Init(options) => init::run(&options),
        Command::Bundle(options) => bundle::run(&options),
        Command::Eval(options) => eval::run(&options),
        Command::Serve(options) => {
            options.lock.as_deref().map(pins::open).transpose()?;
            serve(proxy::run(*options))
        }
        Command::Approvals(options) => serve(approvals::run(options)),
        Command::Probe(options) => tokio::runtime::Runtime::new()?.block_on(probe::run(&options)),
        Command::Schema => print(toolrail_format::json_schema().as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "host-runner", &mut script);
            // clap_complete spells a hyphen in the program's name in two ways, and its bash script then matches nothing.
            print(String::from_utf8(script)?.replace("host__subcmd__runner", "host__runner").as_bytes())
        }
    };
    Ok(ExitCode::from(status? as u8))
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        // A reader such as `head` has seen enough. The run didn't finish, so it isn't a success.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            terminal::error(&format!("{error:#}"));
        }
        ExitCode::from(Status::BadInput as u8)
    })
}
