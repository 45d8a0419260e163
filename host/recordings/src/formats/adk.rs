//! A session of Google's Agent Development Kit, whose events hold Gemini contents.

use toolrail_json::{Json, Object, Value};
use toolrail_wire::Dialect;

use crate::Body;
use crate::json::{either, pick};

pub(super) fn is_session(record: Value<'_>) -> bool {
    !either(record, "appName", "app_name").is_null()
}

pub(super) fn read(events: Value<'_>) -> Body {
    let contents = events.items().filter_map(|event| {
        // A partial event is a piece of a stream, which a later event repeats whole.
        let [content, partial] = pick(event, ["content", "partial"]);
        (!content.is_null() && !partial.is_true()).then_some(content)
    });
    let request = Object::new().with("contents", Json::array(contents)).into_string();
    Body::Conversation { dialect: Dialect::Gemini, request }
}
