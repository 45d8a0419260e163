//! `host-runner approvals`: the service that holds calls until a person decides.

mod api;
mod client;
mod credentials;
mod sqlite;
mod store;
mod valkey;

use std::net::SocketAddr;

use anyhow::Result;
use axum::Router;
use reqwest::Url;

use self::credentials::Credentials;
use crate::{Status, listen, terminal};

#[derive(clap::Args)]
pub struct ServiceOptions {
    /// Where approvals are kept: an SQLite file, or redis://HOST for several replicas
    #[arg(long, env = "TOOLRAIL_STORE", hide_env_values = true, default_value = "approvals.db")]
    store: String,
    /// Post a note here for each new approval request
    #[arg(long, value_name = "URL", env = "TOOLRAIL_WEBHOOK", hide_env_values = true)]
    webhook: Option<Url>,
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8081")]
    listen: String,
    #[command(flatten)]
    service: ServiceOptions,
    #[command(subcommand)]
    command: Option<client::Command>,
}

/// How a proxy reaches the service that it runs itself.
pub struct Approver {
    pub url: String,
    pub token: String,
}

fn router(options: &ServiceOptions, credentials: Credentials, address: SocketAddr) -> Result<Router> {
    let link = format!("inbox on http://{address}/{}", credentials.link_fragment());
    let router = api::router(store::open(&options.store)?, credentials, options.webhook.clone())?;
    terminal::note(&link);
    Ok(router)
}

pub async fn start_inside(address: &str, options: &ServiceOptions) -> Result<Approver> {
    let credentials = Credentials::from_environment(true)?;
    let (listener, mut address) = listen::bind(address).await?;
    if address.ip().is_unspecified() {
        address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
    }
    let approver = Approver { url: format!("http://{address}"), token: credentials.submit.clone() };
    tokio::spawn(axum::serve(listener, router(options, credentials, address)?).into_future());
    Ok(approver)
}

pub async fn run(options: Options) -> Result<Status> {
    if let Some(command) = options.command {
        return command.run().await;
    }
    let credentials = Credentials::from_environment(false)?;
    let (listener, address) = listen::bind(&options.listen).await?;
    listen::until_stopped(listener, router(&options.service, credentials, address)?).await?;
    Ok(Status::Ran)
}
