//! The inbox on the command line.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Method, Url};
use serde_json::{Value, json};

use super::inbox::Request;
use super::state;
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
    /// Approve one call
    Approve(Decision),
    /// Refuse one call, or withdraw an approval that is still unused
    Deny(Decision),
}

fn time_left(ms: i64) -> String {
    match ms.max(0) / 1000 {
        seconds @ ..600 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

fn progress(request: &Request) -> String {
    let mut parts = Vec::new();
    if !request.approved_by.is_empty() {
        parts.push(format!("approved by {}", request.approved_by.join(" and ")));
    }
    if request.status == state::Status::Pending {
        let missing = count(request.approvers.saturating_sub(request.approved_by.len()), "approval");
        let from = if request.excludes_principal { " from someone other than its principal" } else { "" };
        parts.push(format!("needs {missing}{from}"));
    }
    parts.push(
        if request.is_waiting { "the agent is waiting" } else { "the agent must call again" }.to_owned(),
    );
    parts.join("; ")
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
        requests.retain(|request| matches!(request.status, state::Status::Pending | state::Status::Approved));
        for request in requests.iter().rev() {
            let Request { id, call, expires_ms, .. } = request;
            let left = time_left(expires_ms - answer["now_ms"].as_i64().unwrap_or_default());
            writeln!(out, "{}  {BOLD}{}{BOLD:#}  {left} left", plain(id), plain(&call.tool))?;
            let progress = progress(request);
            let details = [("arguments", &call.arguments), ("task", &call.task)]
                .into_iter()
                .chain(call.principal.iter().map(|name| ("for", name)))
                .chain(call.reasons.iter().map(|reason| ("reason", reason)));
            details
                .chain([("state", &progress)])
                .try_for_each(|(name, text)| writeln!(out, "  {name}: {}", plain(text)))?;
        }
        requests.retain(|request| request.status == state::Status::Pending);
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
        let path = format!("/{id}/decision");
        let request: Request =
            serde_json::from_value(remote.call(Method::POST, &path, Some(json!({"decision": word}))).await?)?;
        writeln!(out, "{done} {id}")?;
        if request.status != state::Status::Denied {
            writeln!(out, "  state: {}", plain(&progress(&request)))?;
        }
        Ok(Status::Ran)
    }
}
