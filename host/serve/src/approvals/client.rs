//! The inbox on the command line.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Method, Url};
use serde_json::{Value, json};

use super::request::{Request, State};
use crate::Status;
use crate::terminal::{BOLD, count, plain};

const TOKEN: &str = "TOOLRAIL_DECIDE_TOKEN";

#[derive(clap::Args)]
pub(super) struct Remote {
    /// The approval service. Your token comes from $TOOLRAIL_DECIDE_TOKEN
    #[arg(long, default_value = "http://127.0.0.1:8081")]
    url: Url,
}

#[derive(clap::Args)]
pub(super) struct Decision {
    id: String,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show the calls that wait
    List(Remote),
    /// Release one call
    Approve(Decision),
    /// Refuse one call
    Deny(Decision),
}

impl Remote {
    async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        let token = std::env::var(TOKEN).with_context(|| format!("set ${TOKEN} to your token"))?;
        let url = format!("{}/v1/requests{path}", self.url.as_str().trim_end_matches('/'));
        let request = toolrail::Services::client_for(&url)?.request(method, url).bearer_auth(token.trim());
        let response = body
            .iter()
            .fold(request, reqwest::RequestBuilder::json)
            .send()
            .await
            .context("can't reach the approval service")?;
        let status = response.status();
        let answer: Value = response
            .json()
            .await
            .with_context(|| format!("the answer ({status}) is not the approval service's"))?;
        if !status.is_success() {
            bail!("{}", answer["error"].as_str().unwrap_or(status.as_str()));
        }
        Ok(answer)
    }

    async fn list(&self, out: &mut impl Write) -> Result<()> {
        let mut answer = self.call(Method::GET, "", None).await?;
        let mut requests: Vec<Request> = serde_json::from_value(answer["requests"].take())?;
        requests.retain(|request| request.status == State::Pending);
        for Request { id, call, expires_ms, .. } in requests.iter().rev() {
            let seconds = (expires_ms - answer["now_ms"].as_i64().unwrap_or_default()) / 1000;
            writeln!(out, "{}  {BOLD}{}{BOLD:#}  {seconds} s left", plain(id), plain(&call.tool))?;
            let details = [("arguments", &call.arguments), ("task", &call.task)]
                .into_iter()
                .chain(call.principal.iter().map(|name| ("for", name)));
            details
                .chain(call.reasons.iter().map(|reason| ("reason", reason)))
                .try_for_each(|(name, text)| writeln!(out, "  {name}: {}", plain(text)))?;
        }
        Ok(writeln!(out, "{} waiting", count(requests.len(), "call"))?)
    }
}

impl Command {
    pub async fn run(self) -> Result<Status> {
        let mut out = anstream::stdout();
        let (Decision { id, remote }, word, done) = match self {
            Self::List(remote) => return remote.list(&mut out).await.map(|()| Status::Ran),
            Self::Approve(decision) => (decision, "approve", "approved"),
            Self::Deny(decision) => (decision, "deny", "denied"),
        };
        ensure!(
            id.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character)),
            "`{id}` is not a request's id"
        );
        remote.call(Method::POST, &format!("/{id}/decision"), Some(json!({"decision": word}))).await?;
        writeln!(out, "{done} {id}")?;
        Ok(Status::Ran)
    }
}
