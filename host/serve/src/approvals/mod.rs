//! `host-runner approvals`: the service that holds calls until a person decides, and serves the store.

mod access;
mod api;
mod call;
mod client;
mod credentials;
mod inbox;
mod inside;
mod page;
mod service;
mod sign_on;
mod state;
mod store_api;
mod submit;
mod upkeep;
mod wait;
mod waiters;
mod webhook;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::HeaderName;
use axum::middleware::from_fn_with_state;
use reqwest::Url;
use toolrail::{LocalApprover, Store};

use self::credentials::Credentials;
use self::inside::Inside;
use self::service::Service;
use crate::listen::{self, Server};
use crate::{Status, terminal};

pub(crate) const DEFAULT_STORE: &str = "approvals.db";

#[derive(clap::Args)]
pub struct ServiceOptions {
    /// Post a note here for each new approval request
    #[arg(long, value_name = "URL", env = "TOOLRAIL_WEBHOOK", hide_env_values = true)]
    webhook: Option<Url>,
    /// Where people reach the inbox, for the link that agents are told [default: the address that it listens on]
    #[arg(long, value_name = "URL", value_parser = parse_inbox_url)]
    inbox_url: Option<Url>,
    /// A header in which a sign-on proxy names the approver. It needs $TOOLRAIL_SIGN_ON_SECRET
    #[arg(long, value_name = "NAME")]
    approver_header: Option<HeaderName>,
    /// Of those whom the sign-on proxy names, only these may decide [default: all]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', requires = "approver_header")]
    approver_names: Vec<String>,
    /// Delete approval requests this long after they have ended, such as `90d` or `12h` [default: never]
    #[arg(long, value_name = "PERIOD", value_parser = parse_period)]
    retention: Option<Duration>,
    /// The most approval requests that may be pending at once
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_pending: u32,
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8081")]
    listen: String,
    /// Where approvals, sessions and the use of limits are kept: an SQLite file, redis://HOST for several replicas, or `memory`
    #[arg(long, value_name = "ADDRESS", env = "TOOLRAIL_STORE", hide_env_values = true, default_value = DEFAULT_STORE)]
    store: String,
    #[command(flatten)]
    service: ServiceOptions,
    #[command(flatten)]
    connections: listen::Options,
    #[command(subcommand)]
    command: Option<client::Command>,
}

/// Agents are told this address, so it has no place for a token.
fn parse_inbox_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        let has_extras = url.password().or(url.query()).or(url.fragment()).is_some();
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && !has_extras
    };
    let url = format!("{}/", text.trim_end_matches('/')).parse().ok();
    url.filter(is_plain).ok_or("write an http or https URL with no credentials, query or fragment")
}

/// `m` is left out, since whoever means months by it would lose requests after minutes.
fn parse_period(text: &str) -> Result<Duration, &'static str> {
    let seconds = [("d", 86_400), ("h", 3600), ("s", 1)].into_iter().find_map(|(unit, seconds)| {
        let number: u32 = text.strip_suffix(unit)?.parse().ok()?;
        Some(u64::from(number) * seconds).filter(|&seconds| seconds > 0)
    });
    seconds
        .map(Duration::from_secs)
        .ok_or("write a number of days, hours or seconds, such as `90d`, `12h` or `30s`")
}

fn start(
    options: &ServiceOptions,
    store: Store,
    credentials: Credentials,
    mut address: SocketAddr,
) -> Result<Arc<Service>> {
    upkeep::migrate(&*toolrail_store::approvals(&store)).context("can't migrate the approval requests")?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let inbox_url = options.inbox_url.as_ref().map_or(format!("http://{address}/"), Url::to_string);
    let link = format!("inbox on {inbox_url}{}", credentials.link_fragment());
    let service = Arc::new(Service::new(options, store, credentials, inbox_url)?);
    upkeep::start(&service, options.retention);
    terminal::note(&link);
    Ok(service)
}

fn same_site_only(router: Router, service: &Arc<Service>) -> Router {
    router.layer(from_fn_with_state(Arc::clone(service), access::same_site_only))
}

/// Runs the service inside a proxy, whose sessions it doesn't serve.
pub async fn start_inside(
    server: &Server,
    address: &str,
    options: &ServiceOptions,
    store: Store,
) -> Result<Arc<dyn LocalApprover>> {
    let credentials = Credentials::from_environment(options, true)?;
    let (listener, address) = listen::bind(address).await?;
    let service = start(options, store, credentials, address)?;
    server.start(listener, same_site_only(api::router(Arc::clone(&service)), &service));
    Ok(Arc::new(Inside(service)))
}

pub async fn run(options: Options) -> Result<Status> {
    if let Some(command) = options.command {
        return command.run().await;
    }
    let credentials = Credentials::from_environment(&options.service, false)?;
    let (listener, address) = listen::bind(&options.listen).await?;
    let service = start(&options.service, Store::open(&options.store)?, credentials, address)?;
    let router = api::router(Arc::clone(&service)).merge(store_api::router(Arc::clone(&service)));
    let router = same_site_only(router, &service);
    let server = Server::new(&options.connections);
    let watched = server.clone();
    tokio::spawn(async move {
        watched.stopping().await;
        service.waiters.stop();
    });
    server.until_stopped(listener, router).await?;
    Ok(Status::Ran)
}
