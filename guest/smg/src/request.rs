//! The check of a request. SMG's rejection has no body, so only its status can say why.

use toolrail_engine::{Action, Dialect, Next, Route, Verdict};

use crate::{MAX_BODY_BYTES, begin, edit, is_compressed, slot, smg};

/// The error is the status to reject with.
pub fn check(request: smg::Request) -> Result<smg::ModifyAction, u16> {
    let guard = slot::guard().ok_or(503_u16)?;
    let is_upgrade = request.headers.iter().any(|header| header.name.eq_ignore_ascii_case("upgrade"));
    let body = match guard.route(if is_upgrade { "WEBSOCKET" } else { &request.method }, &request.path) {
        Route::Pass => None,
        Route::Refuse(reply) => return Err(reply.status),
        // Their responses can be streams that the request's body doesn't ask for.
        Route::Inspect(Dialect::Gemini | Dialect::Mcp) => return Err(403),
        Route::Inspect(_) if is_compressed(&request.headers) => return Err(415),
        Route::Inspect(_) if request.body.len() > MAX_BODY_BYTES => return Err(413),
        Route::Inspect(dialect) => {
            let mut exchange = begin(&guard, dialect);
            let step = exchange.pre_call(String::from_utf8(request.body).map_err(|_| 400_u16)?);
            match step.next {
                // SMG doesn't show a streamed response to its plugins, so its calls would go unchecked.
                _ if exchange.asks_for_stream() && exchange.offers_tools() => return Err(400),
                Next::Done(Verdict { action: Action::Forward, .. }) => None,
                Next::Done(Verdict { action: Action::Replace(body), .. }) => Some(body),
                _ => return Err(400),
            }
        }
    };
    Ok(smg::ModifyAction { headers_remove: vec!["accept-encoding".to_owned()], ..edit(body) })
}
