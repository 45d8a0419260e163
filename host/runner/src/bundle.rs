//! `host-runner bundle`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toolrail::{Guard, Runtime};
use toolrail_engine::Source;

use crate::{Status, load, terminal};

/// The SMG plugin has room for a policy after this mark: a length in four bytes, then the text.
const SLOT_MARK: &[u8] = b"toolrail-policy-slot-v1-01234567";
const SLOT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Host {
    Envoy,
    Smg,
}

#[derive(clap::Args)]
pub struct Options {
    /// Envoy takes the policy as text; for SMG it is written into a copy of the plugin
    #[arg(long = "for", value_enum, default_value = "envoy", value_name = "HOST")]
    host: Host,
    /// The SMG plugin [default: toolrail-smg.wasm beside this program]
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,
    /// Write here, not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[arg(value_name = "FILE")]
    policy: PathBuf,
}

pub fn run(options: &Options) -> Result<Status> {
    let guard = load::guard(&Runtime::embedded()?, &options.policy)?;
    load::show_warnings(&guard);
    let lists: Vec<_> =
        guard.lists().map(|(name, text)| Source { name: name.to_owned(), text: text.to_owned() }).collect();
    let policy =
        Source { name: options.policy.display().to_string(), text: fs::read_to_string(&options.policy)? };
    let bundled = toolrail_engine::bundle(&policy, &lists).map_err(|diagnostic| anyhow!(diagnostic))?;
    let output =
        if options.host == Host::Smg { smg_plugin(options, &guard, &bundled)? } else { bundled.into_bytes() };
    match &options.out {
        Some(path) => fs::write(path, output).with_context(|| format!("can't write {}", path.display()))?,
        None if options.host == Host::Smg && std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
            bail!("a plugin is binary; name a file with --out")
        }
        None => std::io::stdout().write_all(&output)?,
    }
    Ok(Status::Ran)
}

fn smg_plugin(options: &Options, guard: &Guard, bundled: &str) -> Result<Vec<u8>> {
    ensure!(
        guard.description()["has_limits"] == false,
        "SMG's plugins have no store, so `limits` can't be counted there"
    );
    guard.check_services(&[]).map_err(|cause| {
        anyhow!(
            "SMG's plugins can't call a service: {}",
            cause.to_string().lines().next().unwrap_or_default()
        )
    })?;
    ensure!(
        guard.description()["needs_history"] == false,
        "SMG doesn't show a plugin the request with its reply, so `origin`, `after_untrusted`, `suspect_origin`, `mask` and `history` can't be checked there"
    );
    if let Some(name) = ["principal", "claims", "now"].into_iter().find(|name| guard.reads(name)) {
        bail!(
            "SMG tells a plugin neither who a reply is for nor the time, so a condition can't read `{name}` there"
        );
    }
    let mut policy: serde_json::Value = serde_json::from_str(bundled)?;
    if policy["suspect_origin"].is_null() {
        terminal::note(
            "warning: `suspect_origin` is turned off, since SMG doesn't show a plugin the request with its reply",
        );
        policy["suspect_origin"] = "allow".into();
    }
    let (policy, room) = (policy.to_string(), SLOT_BYTES - SLOT_MARK.len() - 4);
    ensure!(
        policy.len() <= room,
        "the bundled policy has {} bytes, and the plugin has room for {room}",
        policy.len()
    );

    let path = options.wasm.clone().map_or_else(
        || std::env::current_exe().map(|program| program.with_file_name("toolrail-smg.wasm")),
        Ok,
    )?;
    let mut plugin = fs::read(&path)
        .with_context(|| format!("can't read the plugin {}; name it with --wasm", path.display()))?;
    let start = plugin
        .windows(SLOT_MARK.len())
        .position(|window| window == SLOT_MARK)
        .map(|mark| mark + SLOT_MARK.len());
    let slot = start
        .and_then(|start| plugin.get_mut(start..start + 4 + room))
        .with_context(|| format!("{} is not Toolrail's SMG plugin", path.display()))?;
    slot.fill(b' ');
    slot[..4 + policy.len()]
        .copy_from_slice(&[&(policy.len() as u32).to_le_bytes(), policy.as_bytes()].concat());
    Ok(plugin)
}
