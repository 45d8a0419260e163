//! Which dialect an HTTP route speaks.
//!
//! If a model could be reached by a path that the guard doesn't recognise, its calls would go unchecked. So the route
//! alone decides, and no header can opt out. Only listed routes pass unread, and a path that servers could resolve
//! in different ways is not matched at all.

use percent_encoding::percent_decode_str;

use crate::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Inspect(Dialect),
    /// It lies below an MCP endpoint, such as `/mcp/readonly`. It speaks MCP, unless the operator knows better.
    BelowMcp,
    /// It carries no model output.
    Pass,
    /// It counts the tokens of a request in this dialect. It carries no model output, but the provider reads it.
    Count(Dialect),
    /// A client signs in to an MCP server here. A POST passes only if its body shows that it is no more than that.
    Oauth,
    Unknown,
    /// Servers would disagree on which route the path names.
    Ambiguous,
}

const PASSING_POSTS: &[&str] = &["/embeddings", "/moderations", ":embedContent", ":batchEmbedContents"];
const OAUTH_POSTS: &[&str] = &["/token", "/register", "/revoke"];
const OAUTH_METADATA: [&str; 2] = ["/.well-known/oauth-", "/.well-known/openid-configuration"];

/// Routes are known by their ending, so that Azure's, Vertex's and a gateway's prefixes all work.
pub fn route(method: &str, target: &str) -> Route {
    let path = target.split('?').next().unwrap_or_default();
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let is_ambiguous = !path.starts_with('/')
        || decoded.contains(|character: char| {
            matches!(character, '\\' | ';' | '#' | '?' | '%') || character.is_control()
        })
        || decoded.split('/').any(|segment| matches!(segment, "." | ".."));
    if is_ambiguous {
        return Route::Ambiguous;
    }
    let path = decoded.trim_end_matches('/');
    let ends = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    match method {
        // Their replies have no body to speak of.
        "HEAD" | "OPTIONS" => Route::Pass,
        // These come first, since they may lie below an MCP server's path, or end in it.
        "GET" if ends(&["/authorize"]) || OAUTH_METADATA.iter().any(|name| path.contains(name)) => {
            Route::Oauth
        }
        "POST" if ends(OAUTH_POSTS) => Route::Oauth,
        "POST" | "GET" if ends(&["/mcp"]) => Route::Inspect(Dialect::Mcp),
        "POST" if ends(&["/chat/completions"]) => Route::Inspect(Dialect::OpenaiChat),
        "POST" if ends(&["/responses", "/responses/compact"]) => Route::Inspect(Dialect::OpenaiResponses),
        "POST" if ends(&["/v1/messages"]) => Route::Inspect(Dialect::Anthropic),
        "POST" if ends(&[":generateContent", ":streamGenerateContent"]) => Route::Inspect(Dialect::Gemini),
        "POST" | "GET" if path.contains("/mcp/") => Route::BelowMcp,
        "POST" if ends(&["/interactions"]) => Route::Inspect(Dialect::GeminiInteractions),
        "POST" if ends(&["/v1/messages/count_tokens"]) => Route::Count(Dialect::Anthropic),
        "POST" if ends(&["/responses/input_tokens"]) => Route::Count(Dialect::OpenaiResponses),
        "POST" if ends(&[":countTokens", ":computeTokens"]) => Route::Count(Dialect::Gemini),
        "POST" if ends(PASSING_POSTS) => Route::Pass,
        "POST" => vertex_route(path).unwrap_or(Route::Unknown),
        "GET" if lists_models(path) => Route::Pass,
        "DELETE"
            if path.split('/').any(|segment| matches!(segment, "mcp" | "responses" | "interactions")) =>
        {
            Route::Pass
        }
        _ => Route::Unknown,
    }
}

/// As [`route`], where the operator has said that every POST is in `dialect`, whatever its path.
pub fn route_in(dialect: Dialect, method: &str, target: &str) -> Route {
    match (method, route(method, target), dialect) {
        ("POST", Route::Oauth, Dialect::Mcp) => Route::Oauth,
        ("POST", Route::Count(counted), _) if counted == dialect => Route::Count(dialect),
        ("POST", ..) => Route::Inspect(dialect),
        // An MCP client opens a stream with GET, and ends its session with DELETE.
        ("GET", Route::Unknown | Route::Pass, Dialect::Mcp) => Route::BelowMcp,
        ("DELETE", Route::Unknown, Dialect::Mcp) => Route::Pass,
        (_, route, _) => route,
    }
}

/// Vertex serves each publisher's models in that publisher's own API, under `publishers/NAME/models/MODEL:VERB`.
fn vertex_route(path: &str) -> Option<Route> {
    let (_, rest) = path.rsplit_once("/publishers/")?;
    let (publisher, rest) = rest.split_once("/models/")?;
    let (model, verb) = rest.rsplit_once(':').filter(|_| !rest.contains('/'))?;
    match (publisher, verb) {
        ("anthropic", "rawPredict") if model == "count-tokens" => Some(Route::Count(Dialect::Anthropic)),
        ("anthropic", "rawPredict" | "streamRawPredict") => Some(Route::Inspect(Dialect::Anthropic)),
        ("mistralai" | "ai21", "rawPredict" | "streamRawPredict") => {
            Some(Route::Inspect(Dialect::OpenaiChat))
        }
        ("google", "predict") if model.contains("embedding") => Some(Route::Pass),
        _ => None,
    }
}

/// Whether the path is `/models` or one model under it, and not a route below that serves a model's output.
fn lists_models(path: &str) -> bool {
    let serves_output = ["/responses", "/operations", "/completions", "generatecontent"];
    let lowercase = path.to_ascii_lowercase();
    path.split('/').any(|segment| segment == "models")
        && !serves_output.iter().any(|part| lowercase.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_is_known_whatever_its_prefix_and_encoding() {
        for target in [
            "/v1/chat/completions",
            "/openai/deployments/d/chat/completions/?api-version=1",
            "/v1/chat/%63ompletions",
        ] {
            assert_eq!(route("POST", target), Route::Inspect(Dialect::OpenaiChat), "{target}");
        }
    }

    #[test]
    fn a_path_that_servers_resolve_differently_is_ambiguous() {
        for target in [
            "/v1/responses/../embeddings",
            "/v1/responses;/embeddings",
            "/v1/responses%3f/embeddings",
            "/v1/%2565mbeddings",
            "v1/embeddings",
        ] {
            assert_eq!(route("POST", target), Route::Ambiguous, "{target}");
        }
    }

    #[test]
    fn a_route_that_serves_stored_output_does_not_pass() {
        assert_eq!(route("GET", "/v1/models/m"), Route::Pass);
        for target in ["/v1/responses/resp_1", "/v1/responses/models", "/v1beta/models/m/operations/1"] {
            assert_eq!(route("GET", target), Route::Unknown, "{target}");
        }
    }
}
