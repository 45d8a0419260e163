//! Toolrail's own conversations and exchanges.

use toolrail_json::{Json, Kind, Value, parse};
use toolrail_wire::Dialect;

use crate::json::{body_text, member};
use crate::{Body, Caller, dialect};

pub(super) fn caller([principal, claims, session, time]: [Value<'_>; 4]) -> Caller {
    let text = |value: Value<'_>| match value.kind() {
        Kind::String => Some(value.text().into_owned()),
        Kind::Number => Some(value.raw().to_owned()),
        _ => None,
    };
    Caller {
        principal: text(principal),
        claims: (claims.kind() == Kind::Object).then(|| claims.raw().to_owned()),
        session: text(session),
        time: text(time),
    }
}

/// Loggers also write a request's own members with the model's reply beside them.
pub(super) fn messages(record: Value<'_>) -> Result<Body, String> {
    let response = member(record, "response");
    let text = body_text(response);
    let reply = parse(&text).unwrap_or_default();
    let is_reply = ["choices", "content"].iter().any(|key| member(reply, key).kind() == Kind::Array)
        || ["data:", "event:"].iter().any(|field| text.starts_with(field));
    if !is_reply {
        return conversation(record);
    }
    let request = record.patch().set("response", Json::null()).into_string();
    let dialect = match dialect::named(member(record, "dialect"))? {
        Some(dialect) => dialect,
        None => dialect::of_exchange(&request, Some(&text))?,
    };
    Ok(Body::Exchange { dialect, request, response: Some(text.into_owned()) })
}

pub(super) fn conversation(record: Value<'_>) -> Result<Body, String> {
    let dialect = dialect::named(member(record, "dialect"))?.or_else(|| dialect::of_request(record));
    Ok(Body::Conversation {
        dialect: dialect.unwrap_or(Dialect::OpenaiChat),
        request: record.raw().to_owned(),
    })
}

pub(super) fn exchange(record: Value<'_>) -> Result<Body, String> {
    let mut picked = [("dialect", None), ("request", None), ("response", None)];
    for (key, value) in record.members() {
        if let Some((name, slot)) = picked.iter_mut().find(|(name, _)| *name == key.text())
            && slot.replace(value).is_some()
        {
            return Err(format!("the key `{name}` is repeated"));
        }
    }
    let [dialect, request, response] = picked.map(|(_, value)| value.unwrap_or_default());
    let request = body_text(request).into_owned();
    let has_response = !response.is_null() && (response.kind() != Kind::String || !response.is_empty());
    let response = has_response.then(|| body_text(response).into_owned());
    Ok(match dialect::named(dialect)? {
        Some(Dialect::Event) => Body::Event(request),
        Some(dialect) => Body::Exchange { dialect, request, response },
        None => Body::Exchange {
            dialect: dialect::of_exchange(&request, response.as_deref())?,
            request,
            response,
        },
    })
}
