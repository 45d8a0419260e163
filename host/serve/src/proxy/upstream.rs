//! The URL of the API that is guarded.

use anyhow::{Result, ensure};
use reqwest::Url;

pub(super) struct Upstream {
    /// As the operator wrote it.
    url: Url,
    /// With no slash at its end.
    pub base: String,
    /// Its scheme, host and port.
    pub origin: String,
}

impl Upstream {
    pub fn new(url: Url) -> Result<Self> {
        ensure!(
            matches!(url.scheme(), "http" | "https") && url.query().is_none(),
            "--upstream must be an http or https URL with no query"
        );
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { base, origin: url.origin().ascii_serialization(), url })
    }

    /// The URL for a path with its query. The root is the URL as it was written, since an MCP server at `/mcp`
    /// would redirect from `/mcp/`.
    pub fn url_of(&self, target: &str) -> String {
        match target.strip_prefix('/').filter(|rest| rest.is_empty() || rest.starts_with('?')) {
            Some(query) => format!("{}{query}", self.url),
            None => format!("{}{target}", self.base),
        }
    }
}
