//! The check of a response. SMG doesn't say which request it answers, so its dialect is unknown.

use toolrail_engine::{Action, Context, Dialect, Handling, Next, Outcome, Step, Verdict};

use crate::{MAX_BODY_BYTES, edit, headers, slot, smg};

/// Each dialect that SMG serves, and the key under which its clients look for calls.
const DIALECTS: [(Dialect, &str); 3] = [
    (Dialect::OpenaiChat, "\"choices\""),
    (Dialect::OpenaiResponses, "\"output\""),
    (Dialect::Anthropic, "\"content\""),
];

/// `None` lets the response pass as it is.
pub fn check(response: smg::Response) -> Option<smg::ModifyAction> {
    let Some(guard) = slot::guard() else { return (response.status < 400).then(refusal) };
    let begin = |dialect| guard.begin(Context::new(dialect));
    match begin(Dialect::OpenaiChat).response_head(response.status, &headers(&response.headers)).body {
        Handling::Pass => return None,
        Handling::Done(verdict) => return apply(Some(verdict)),
        Handling::Collect | Handling::Stream => {}
    }
    let Ok(body) = str::from_utf8(&response.body) else {
        return apply(verdict(begin(Dialect::OpenaiChat).post_call(response.body)));
    };
    // A body with none of the keys, such as a list of embeddings, holds no call.
    let dialects: Vec<_> =
        DIALECTS.iter().filter(|(_, key)| body.contains(key)).map(|(dialect, _)| *dialect).collect();
    let likeliest = *dialects.first()?;
    if body.len() > MAX_BODY_BYTES {
        return apply(verdict(begin(likeliest).abort(413, "the response is over the limit of 2 MB", false)));
    }
    // The strictest reading counts. The body is unreadable only if it is so in every dialect.
    let verdicts = dialects.iter().rev().map(|dialect| verdict(begin(*dialect).post_call(body)));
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
