//! Which dialect an HTTP route speaks. The route alone decides: no header can opt out.

use percent_encoding::percent_decode_str;

use crate::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Inspect(Dialect),
    /// It carries no model output.
    Pass,
    Unknown,
    /// Servers would disagree on which route the path names.
    Ambiguous,
}

const PASSING_POSTS: &[&str] = &[
    "/embeddings",
    "/moderations",
    "/v1/messages/count_tokens",
    "/responses/input_tokens",
    ":countTokens",
    ":embedContent",
    ":batchEmbedContents",
];

/// Routes are known by their ending, so that Azure's, Vertex's and a gateway's prefixes all work.
pub fn route(method: &str, target: &str) -> Route {
    let path = target.split('?').next().unwrap_or_default();
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let hides_a_route = !path.starts_with('/')
        || decoded.contains(|character: char| {
            matches!(character, '\\' | ';' | '#' | '?' | '%') || character.is_control()
        })
        || decoded.split('/').any(|segment| matches!(segment, "." | ".."));
    if hides_a_route {
        return Route::Ambiguous;
    }
    let path = decoded.trim_end_matches('/');
    let ends = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_mcp = ends(&["/mcp"]);
    match method {
        // OAuth's metadata for an MCP server ends in that server's path.
        "GET" if path.starts_with("/.well-known/oauth-") => Route::Pass,
        "POST" if ends(&["/chat/completions"]) => Route::Inspect(Dialect::OpenaiChat),
        "POST" if ends(&["/responses"]) => Route::Inspect(Dialect::OpenaiResponses),
        "POST" if ends(&["/v1/messages"]) => Route::Inspect(Dialect::Anthropic),
        "POST" if ends(&[":generateContent", ":streamGenerateContent"]) => Route::Inspect(Dialect::Gemini),
        "POST" | "GET" if is_mcp => Route::Inspect(Dialect::Mcp),
        "POST" if ends(PASSING_POSTS) => Route::Pass,
        "GET" | "HEAD" if lists_models(path) => Route::Pass,
        "DELETE" if is_mcp => Route::Pass,
        "OPTIONS" => Route::Pass,
        _ => Route::Unknown,
    }
}

/// `/models`, or one model under it. A colon starts a method, unless it is in a fine-tune's or a tag's name.
fn lists_models(path: &str) -> bool {
    let serves_output = ["/responses", "/operations", "/completions", "generatecontent"];
    let lowercase = path.to_ascii_lowercase();
    path.split('/').any(|segment| segment == "models")
        && !serves_output.iter().any(|part| lowercase.contains(part))
}
