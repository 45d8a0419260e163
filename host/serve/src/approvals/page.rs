//! The inbox's files, which are compiled into the program. docs/approvals.md describes the page.

use axum::Router;
use axum::routing::{MethodRouter, get};

const HTML: &str = include_str!("../../assets/inbox/index.html");

const STYLE: &str = concat!(
    include_str!("../../assets/inbox/inbox.css"),
    include_str!("../../assets/inbox/queue.css"),
    include_str!("../../assets/inbox/call.css"),
);

/// The files form one module. Each may use the constants of those before it while it loads.
const SCRIPT: &str = concat!(
    include_str!("../../assets/visible.js"),
    include_str!("../../assets/inbox/words.js"),
    include_str!("../../assets/inbox/parts.js"),
    include_str!("../../assets/inbox/service.js"),
    include_str!("../../assets/inbox/arguments.js"),
    include_str!("../../assets/inbox/task.js"),
    include_str!("../../assets/inbox/fate.js"),
    include_str!("../../assets/inbox/search.js"),
    include_str!("../../assets/inbox/rows.js"),
    include_str!("../../assets/inbox/queue.js"),
    include_str!("../../assets/inbox/decision.js"),
    include_str!("../../assets/inbox/call.js"),
    include_str!("../../assets/inbox/address.js"),
    include_str!("../../assets/inbox/keys.js"),
    include_str!("../../assets/inbox/main.js"),
);

pub(super) fn router() -> Router {
    Router::new()
        .route("/", file("text/html; charset=utf-8", HTML))
        .route("/inbox.css", file("text/css; charset=utf-8", STYLE))
        .route("/inbox.js", file("text/javascript; charset=utf-8", SCRIPT))
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    // A page that opened the inbox could otherwise change its address, and so its open call, under a person's hand.
    let headers = [("content-type", content_type), ("cross-origin-opener-policy", "same-origin")];
    get(async move || (headers, text))
}
