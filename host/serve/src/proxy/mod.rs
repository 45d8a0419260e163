//! `host-runner serve`: a reverse proxy with the guard in it.

mod audit;
mod body;
mod cancel;
mod check;
mod forward;
mod headers;
mod health;
mod identity;
mod keys;
mod lanes;
mod limits;
mod memory;
mod metrics;
mod oauth;
mod queue;
mod recording;
mod reload;
mod reply;
mod spans;
mod stream;
mod token;
mod tunnel;
mod upstream;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::routing::get;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use reqwest::Url;
use toolrail::{Dialect, Limits, LockFile, Services, Store};

use self::audit::Audit;
use self::identity::Identity;
use self::limits::HeldCalls;
use self::memory::Memory;
use self::reload::{OwnServices, Reloading};
use self::upstream::Upstream;
use crate::Status;
use crate::approvals::{self, ServiceOptions};
use crate::listen::{self, Server};
use crate::load::GuardOptions;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    listen: String,
    /// The API to guard. Each request's path is appended to it
    #[arg(long, value_name = "URL")]
    upstream: Url,
    /// Take every POST to be in this API, whatever its path [default: the path decides]
    #[arg(long, value_name = "NAME", value_parser = dialect_parser())]
    dialect: Option<Dialect>,
    #[command(flatten)]
    audit: audit::Options,
    #[command(flatten)]
    identity: identity::Options,
    /// Where sessions, the use of limits and approvals are kept: an SQLite file, redis://HOST for several replicas,
    /// or `memory` [default: sessions in memory, the others in limits.db and approvals.db]
    #[arg(long, value_name = "ADDRESS", env = "TOOLRAIL_STORE", hide_env_values = true)]
    store: Option<String>,
    /// Run the approval service in this process, with its inbox on this address
    #[arg(long, value_name = "HOST:PORT")]
    approvals: Option<String>,
    #[command(flatten)]
    approval_service: ServiceOptions,
    /// Pin the MCP server's tools in this file at first use, and hide those that change
    #[arg(long, value_name = "FILE")]
    pub lock: Option<PathBuf>,
    #[command(flatten)]
    limits: limits::Options,
}

fn dialect_parser() -> impl TypedValueParser<Value = Dialect> {
    let over_http = || Dialect::ALL.into_iter().filter(|&dialect| dialect != Dialect::Event);
    PossibleValuesParser::new(over_http().map(Dialect::name))
        .try_map(move |name| over_http().find(|dialect| dialect.name() == name).ok_or("no such dialect"))
}

struct Proxy {
    policy: Arc<Reloading>,
    client: reqwest::Client,
    upstream: Upstream,
    /// Whether it listens on loopback.
    is_local: bool,
    dialect: Option<Dialect>,
    identity: Identity,
    audit: Arc<Audit>,
    cancellations: cancel::Cancellations,
    server: Server,
    stores: Arc<health::Stores>,
    memory: Arc<Memory>,
    lanes: lanes::Lanes,
    held_calls: HeldCalls,
    client_timeout: Duration,
    upstream_timeout: Duration,
}

pub async fn run(options: Options) -> Result<Status> {
    let upstream = Upstream::new(options.upstream)?;
    // A client from another machine has another workspace and another home.
    let is_local = options
        .listen
        .parse()
        .map_or(options.listen.starts_with("localhost:"), |at: SocketAddr| at.ip().is_loopback());
    let limits = options.limits;
    let server = Server::new(&limits.connections);
    let memory = Arc::new(Memory::new((limits.max_memory_mib as usize) << 20));
    let audit = Arc::new(Audit::open(&options.audit, &server)?);
    let (grown_into, counted_in) = (Arc::clone(&memory), Arc::clone(&audit));
    let check_growth = move |bytes| {
        grown_into.check_growth(bytes).inspect_err(|_| counted_in.metrics.count_overload("memory"))
    };
    let runtime = options
        .guard
        .runtime()?
        .with_machine(options.guard.machine.machine(is_local)?)
        .with_limits(Limits { deadline: Duration::from_millis(limits.deadline_ms), ..Limits::default() })
        .with_growth_check(check_growth);
    let identity = Identity::start(options.identity).await?;
    let named_store = options.store.as_deref().map(Store::open).transpose()?;
    let store = named_store.clone().unwrap_or_else(Store::standard);
    let (mut approver, mut stores) = (None, vec![store.clone()]);
    if let Some(address) = &options.approvals {
        let store = match named_store {
            Some(store) => store,
            None => stores.push_mut(Store::open(approvals::DEFAULT_STORE)?).clone(),
        };
        approver = Some(approvals::start_inside(&server, address, &options.approval_service, store).await?);
    }
    let lock_file = options.lock.map(LockFile::new).transpose()?.map(Arc::new);
    let own = OwnServices {
        approver,
        has_principals: identity.has_principals(),
        upstream: upstream.base.clone(),
        store,
        lock_file,
    };
    let policy = reload::start(runtime, options.guard, own, Arc::clone(&audit))?;
    identity.warn_of_gaps(&policy.current().guard);
    memory.check_at_start()?;
    let proxy = Arc::new(Proxy {
        policy,
        client: Services::client_for(&upstream.base)?,
        upstream,
        is_local,
        dialect: options.dialect,
        identity,
        audit,
        cancellations: cancel::Cancellations::default(),
        server,
        stores: health::Stores::watch(stores),
        memory,
        lanes: lanes::Lanes::new(),
        held_calls: HeldCalls::new(limits.max_held_calls as usize),
        client_timeout: limits.connections.client_timeout,
        upstream_timeout: limits.upstream_timeout,
    });
    health::start_upkeep(Arc::downgrade(&proxy));
    let router = Router::new()
        .route("/healthz", get(health::health))
        .route("/metrics", get(health::metrics))
        .fallback(forward::handle)
        .with_state(Arc::clone(&proxy));
    proxy.server.until_stopped(listen::bind(&options.listen).await?.0, router).await?;
    proxy.audit.close().await;
    Ok(Status::Ran)
}
