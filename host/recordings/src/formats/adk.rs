//! A session of Google's Agent Development Kit, whose events hold Gemini contents.

use toolrail_json::{Value, array, object};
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
        (!content.is_null() && !partial.is_true()).then(|| content.raw())
    });
    Body::Conversation { dialect: Dialect::Gemini, request: object(&[("contents", &array(contents))]) }
}
