//! The check of a request. SMG's rejection has no body, so only its status can say why.

use toolrail_engine::{Action, Context, Dialect, Handling, HeaderEdit, Next};

use crate::{MAX_BODY_BYTES, edit, headers, slot, smg};

/// The error is the status to reject with.
pub fn check(request: smg::Request) -> Result<smg::ModifyAction, u16> {
    let guard = slot::guard().ok_or(503_u16)?;
    let mut exchange = guard.begin(Context { live: true, ..Context::default() });
    let plan = exchange.request_head(&request.method, &request.path, &headers(&request.headers));
    let mut header_edits = plan.headers;
    let action = match plan.body {
        // Their responses can be streams that the request's body doesn't ask for.
        _ if matches!(plan.dialect, Some(Dialect::Gemini | Dialect::GeminiInteractions | Dialect::Mcp)) => {
            return Err(403);
        }
        Handling::Pass => Action::Forward,
        Handling::Done(verdict) => verdict.action,
        _ if request.body.len() > MAX_BODY_BYTES => return Err(413),
        Handling::Collect | Handling::Stream => match exchange.pre_call(request.body).next {
            // SMG doesn't show a streamed response to its plugins, so its calls would go unchecked.
            _ if exchange.asks_for_stream() && exchange.offers_tools() => return Err(400),
            Next::Done(verdict) => {
                header_edits.extend(verdict.headers);
                verdict.action
            }
            _ => return Err(400),
        },
    };
    let mut change = match action {
        Action::Forward => edit(None),
        Action::Replace(body) => edit(Some(body)),
        Action::Respond(reply) => return Err(reply.status),
    };
    // The response is read whatever its route, so it must not come compressed on any.
    change.headers_remove.push("accept-encoding".to_owned());
    for header in header_edits {
        if let HeaderEdit::Remove(name) = header {
            change.headers_remove.push(name);
        }
    }
    Ok(change)
}
