//! The check of a response. SMG doesn't say which request it answers, so its dialect is unknown.

use toolrail_engine::{Action, Dialect, Next, Outcome, Step, Verdict};

use crate::{MAX_BODY_BYTES, begin, edit, is_compressed, slot, smg};

/// Each dialect that SMG serves, and the key under which its clients look for calls.
const DIALECTS: [(Dialect, &str); 3] = [
    (Dialect::OpenaiChat, "\"choices\""),
    (Dialect::OpenaiResponses, "\"output\""),
    (Dialect::Anthropic, "\"content\""),
];

/// `None` lets the response pass as it is.
pub fn check(response: smg::Response) -> Option<smg::ModifyAction> {
    if response.status >= 400 {
        return None;
    }
    let Some(guard) = slot::guard() else { return Some(refusal()) };
    let abort = |dialect, status, cause| apply(verdict(begin(&guard, dialect).abort(status, cause, false)));
    let body = match str::from_utf8(&response.body) {
        _ if response.status >= 300 => return abort(Dialect::OpenaiChat, 400, "the upstream redirected"),
        _ if is_compressed(&response.headers) => {
            return abort(Dialect::OpenaiChat, 415, "the response is compressed");
        }
        Err(_) => return abort(Dialect::OpenaiChat, 400, "the response is not valid UTF-8"),
        Ok(body) => body,
    };
    // A body with none of the keys, such as a list of embeddings, holds no call.
    let dialects: Vec<_> =
        DIALECTS.iter().filter(|(_, key)| body.contains(key)).map(|(dialect, _)| *dialect).collect();
    let likeliest = *dialects.first()?;
    if body.len() > MAX_BODY_BYTES {
        return abort(likeliest, 413, "the response is over the limit of 2 MB");
    }
    // The strictest reading counts. The body is unreadable only if it is so in every dialect.
    let verdicts =
        dialects.iter().rev().map(|dialect| verdict(begin(&guard, *dialect).post_call(body.to_owned())));
    let weight = |verdict: &Option<Verdict>| match verdict {
        Some(verdict) => (false, Some(verdict.outcome).filter(|outcome| *outcome != Outcome::Error)),
        None => (true, None),
    };
    apply(verdicts.max_by_key(weight).flatten())
}

fn verdict(step: Step) -> Option<Verdict> {
    if let Next::Done(verdict) = step.next { Some(verdict) } else { None }
}

fn apply(verdict: Option<Verdict>) -> Option<smg::ModifyAction> {
    match verdict.map(|verdict| verdict.action) {
        Some(Action::Forward) => None,
        Some(Action::Replace(body)) => Some(edit(Some(body))),
        Some(Action::Respond(reply)) => {
            let mut change = replace(reply.status, reply.body);
            change
                .headers_set
                .extend(reply.headers.into_iter().map(|(name, value)| smg::Header { name, value }));
            Some(change)
        }
        None => Some(refusal()),
    }
}

/// For when there is no guard to word one.
fn refusal() -> smg::ModifyAction {
    replace(503, String::new())
}

fn replace(status: u16, body: String) -> smg::ModifyAction {
    let headers_remove = vec!["content-encoding".to_owned(), "location".to_owned()];
    smg::ModifyAction { status: Some(status), headers_remove, ..edit(Some(body)) }
}
