//! Content parts that hold an image, a sound or a file.
//!
//! Their payloads can't be scanned as text. But a tool's own JSON can be made to look like such a part, to hide an
//! instruction in it. So only a value that has a payload's key and no spaces goes unread, and the rest is scanned.

use toolrail_json::{Kind, Value};

use crate::interactions;

const MEDIA_TYPES: &[&str] = &[
    "image",
    "image_url",
    "input_image",
    "audio",
    "audio_url",
    "input_audio",
    "video_url",
    "input_video",
    "file",
    "input_file",
    "computer_screenshot",
];
/// A part is media only if it has one of these members, or one that is named after its type.
const PAYLOAD_KEYS: &[&str] =
    &["source", "data", "image_url", "file_id", "file_data", "file_url", "video_url", "audio_url"];
/// These too may hold a payload, or say what it is.
const DETAIL_KEYS: &[&str] = &[
    "type",
    "cache_control",
    "resource",
    "blob",
    "url",
    "uri",
    "mimeType",
    "mime_type",
    "fileUri",
    "file_uri",
    "media_type",
    "format",
    "detail",
];

const MAX_KEY_BYTES: usize = 24;

/// The first member with this name. In a result a repeated key is no error, since every copy is scanned.
pub(crate) fn first_member<'a>(part: Value<'a>, name: &str) -> Value<'a> {
    part.members().find(|(key, _)| key.text() == name).map(|(_, value)| value).unwrap_or_default()
}

/// Whether every key is a name, such as an API would have, and can't hold a sentence.
pub(crate) fn has_plain_keys(part: Value<'_>) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    part.members()
        .all(|(key, _)| key.literal().len() <= MAX_KEY_BYTES && key.literal().bytes().all(is_in_name))
}

pub(crate) fn is_media(part: Value<'_>, kind: &str) -> bool {
    match kind {
        // This is how Gemini's Interactions write each kind.
        _ if interactions::MEDIA.contains(&kind)
            && ["data", "uri"].iter().any(|key| first_member(part, key).kind() == Kind::String) =>
        {
            true
        }
        "document" => {
            matches!(&*first_member(first_member(part, "source"), "type").text(), "base64" | "url" | "file")
        }
        "resource" => {
            let resource = first_member(part, "resource");
            !first_member(resource, "blob").is_null() && first_member(resource, "text").is_null()
        }
        _ => {
            MEDIA_TYPES.contains(&kind)
                && PAYLOAD_KEYS.iter().chain([&kind]).any(|name| !first_member(part, name).is_null())
        }
    }
}

/// Whether a value is a string that could be base64, a URL or an id.
fn is_opaque(value: Value<'_>) -> bool {
    value.kind() == Kind::String && value.text().bytes().all(|byte| byte.is_ascii() && byte != b' ')
}

/// What a media part holds besides its payload, such as a caption.
pub(crate) fn values_beside_payload<'a>(part: Value<'a>, kind: &str) -> Vec<Value<'a>> {
    let is_payload_key = |key: Value<'_>| {
        let key = key.text();
        key == kind || PAYLOAD_KEYS.contains(&&*key) || DETAIL_KEYS.contains(&&*key)
    };
    let mut rest = Vec::new();
    for (key, value) in part.members() {
        let is_wrapper = is_payload_key(key) && value.kind() == Kind::Object && has_plain_keys(value);
        let members = if is_wrapper { value.members().collect() } else { vec![(key, value)] };
        for (key, value) in members {
            if !is_payload_key(key) || !is_opaque(value) {
                rest.push(value);
            }
        }
    }
    rest
}

#[cfg(test)]
mod tests {
    use toolrail_json::parse;

    use super::*;

    #[test]
    fn a_type_alone_does_not_make_a_part_media() {
        assert!(is_media(parse(r#"{"source": {"data": "AAAA"}}"#).unwrap(), "image"));
        assert!(!is_media(parse(r#"{"title": "A cat"}"#).unwrap(), "image"));
        assert!(!is_media(parse(r#"{"source": {"type": "text", "data": "a"}}"#).unwrap(), "document"));
    }

    #[test]
    fn words_under_a_payloads_key_are_scanned() {
        let part = parse(r#"{"type": "image", "source": {"data": "two words", "url": "https://a.example/b"}, "uri": "漢字"}"#).unwrap();
        let scanned: Vec<_> = values_beside_payload(part, "image").into_iter().map(Value::text).collect();
        assert_eq!(scanned, ["two words", "漢字"]);
    }
}
