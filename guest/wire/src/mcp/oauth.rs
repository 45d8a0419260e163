//! The requests with which a client signs in to an MCP server.

use toolrail_json::parse;

/// Whether a body asks for a token, revokes one or registers a client. Some servers speak MCP on every path, so it
/// must also be something that none of them would run.
pub fn is_oauth_request(body: &str) -> bool {
    let is_oauth_key = |key: &str| matches!(key, "grant_type" | "grant_types" | "redirect_uris" | "token");
    if body.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return body.split('&').filter_map(|pair| pair.split_once('=')).any(|(key, _)| is_oauth_key(key));
    }
    let Ok(body) = parse(body) else { return false };
    body.members().any(|(key, _)| is_oauth_key(&key.text()))
        && body
            .pick(["jsonrpc", "method"])
            .is_ok_and(|members| members.iter().all(|member| member.is_absent()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_cannot_pass_for_a_sign_in() {
        assert!(is_oauth_request("code=1&grant_type=authorization_code"));
        assert!(is_oauth_request(r#"{"redirect_uris": []}"#));
        for body in [r#"{"token": 1, "Method": "tools/call"}"#, r#"{"method": "a&token=b"}"#, "[]", "a=b", ""]
        {
            assert!(!is_oauth_request(body), "{body}");
        }
    }
}
