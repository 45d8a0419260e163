//! `host-runner serve`: a reverse proxy with the guard in it.

mod audit;
mod body;
mod cancel;
mod check;
mod forward;
mod headers;
mod identity;
mod keys;
mod oauth;
mod recording;
mod reload;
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
use axum::extract::State;
use axum::routing::get;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use reqwest::Url;
use toolrail::{Dialect, Limits, LockFile, Services, Store};

use self::audit::Audit;
use self::identity::Identity;
use self::reload::{OwnServices, Reloading};
use self::upstream::Upstream;
use crate::approvals::{self, ServiceOptions};
use crate::load::GuardOptions;
use crate::{Status, listen};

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
    /// Append a line for every request here [default: standard output]
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Append each checked exchange here, for `replay`. It holds your users' data
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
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
    /// How long one check may take
    #[arg(long, value_name = "MS", default_value_t = Limits::default().deadline.as_millis() as u64, value_parser = clap::value_parser!(u64).range(1..))]
    deadline_ms: u64,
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
    cancellations: Arc<cancel::Cancellations>,
}

pub async fn run(options: Options) -> Result<Status> {
    let upstream = Upstream::new(options.upstream)?;
    // A client from another machine has another workspace and another home.
    let is_local = options
        .listen
        .parse()
        .map_or(options.listen.starts_with("localhost:"), |at: SocketAddr| at.ip().is_loopback());
    let runtime = options
        .guard
        .runtime()?
        .with_machine(options.guard.machine.machine(is_local)?)
        .with_limits(Limits { deadline: Duration::from_millis(options.deadline_ms), ..Limits::default() });
    let identity = Identity::start(options.identity).await?;
    let store = options.store.as_deref().map(Store::open).transpose()?;
    let approver = match &options.approvals {
        Some(address) => {
            Some(approvals::start_inside(address, &options.approval_service, store.clone()).await?)
        }
        None => None,
    };
    let audit = Arc::new(Audit::open(options.audit.as_deref(), options.record.as_deref())?);
    let lock_file = options.lock.map(LockFile::new).transpose()?.map(Arc::new);
    let has_principals = identity.has_principals();
    let own =
        OwnServices { approver, has_principals, store: store.unwrap_or_else(Store::standard), lock_file };
    let policy = Reloading::start(runtime, options.guard, own, Arc::clone(&audit))?;
    identity.warn_of_gaps(&policy.current().guard);
    let proxy = Proxy {
        policy,
        client: Services::client_for(&upstream.base)?,
        upstream,
        is_local,
        dialect: options.dialect,
        identity,
        audit,
        cancellations: Arc::default(),
    };
    let router = Router::new()
        .route(
            "/healthz",
            get(async |State(proxy): State<Arc<Proxy>>| proxy.audit.health(proxy.policy.current().digest())),
        )
        .route("/metrics", get(async |State(proxy): State<Arc<Proxy>>| proxy.audit.metrics()))
        .fallback(forward::handle)
        .with_state(Arc::new(proxy));
    listen::until_stopped(listen::bind(&options.listen).await?.0, router).await?;
    Ok(Status::Ran)
}
