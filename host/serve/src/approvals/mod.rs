//! `host-runner approvals`: the service that holds calls until a person decides, and serves the store.

mod access;
mod api;
mod client;
mod credentials;
mod request;
mod store_api;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::middleware::from_fn;
use reqwest::Url;
use toolrail::Store;

use self::credentials::Credentials;
use crate::listen::{self, Server};
use crate::{Status, terminal};

const DEFAULT_STORE: &str = "approvals.db";

#[derive(clap::Args)]
pub struct ServiceOptions {
    /// Post a note here for each new approval request
    #[arg(long, value_name = "URL", env = "TOOLRAIL_WEBHOOK", hide_env_values = true)]
    webhook: Option<Url>,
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

/// How a proxy reaches the service that it runs itself.
pub struct Approver {
    pub url: String,
    pub token: String,
}

fn router(
    options: &ServiceOptions,
    store: &Store,
    credentials: Arc<Credentials>,
    address: SocketAddr,
) -> Result<Router> {
    let link = format!("inbox on http://{address}/{}", credentials.link_fragment());
    let router = api::router(toolrail_store::approvals(store), credentials, options.webhook.clone())?;
    terminal::note(&link);
    Ok(router)
}

/// Runs the service inside a proxy, whose sessions it doesn't serve. With no `store`, it opens the default one.
pub async fn start_inside(
    server: &Server,
    address: &str,
    options: &ServiceOptions,
    store: Option<Store>,
) -> Result<Approver> {
    let credentials = Arc::new(Credentials::from_environment(true)?);
    let (listener, mut address) = listen::bind(address).await?;
    if address.ip().is_unspecified() {
        address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
    }
    let approver = Approver { url: format!("http://{address}"), token: credentials.submit.clone() };
    let store = match store {
        Some(store) => store,
        None => Store::open(DEFAULT_STORE)?,
    };
    let router = router(options, &store, credentials, address)?.layer(from_fn(access::same_site_only));
    server.start(listener, router);
    Ok(approver)
}

pub async fn run(options: Options) -> Result<Status> {
    if let Some(command) = options.command {
        return command.run().await;
    }
    let credentials = Arc::new(Credentials::from_environment(false)?);
    let (listener, address) = listen::bind(&options.listen).await?;
    let store = Store::open(&options.store)?;
    let router = router(&options.service, &store, Arc::clone(&credentials), address)?
        .merge(store_api::router(store, credentials))
        .layer(from_fn(access::same_site_only));
    Server::new(&options.connections).until_stopped(listener, router).await?;
    Ok(Status::Ran)
}
