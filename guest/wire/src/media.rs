//! Content parts that hold an image, a sound or a file. A tool's own JSON can look like one, so only
//! the payload goes unread.

use toolrail_json::{Kind, Value};

const KINDS: &[&str] = &[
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
const CARRIERS: &[&str] =
    &["source", "data", "image_url", "file_id", "file_data", "file_url", "video_url", "audio_url"];
/// With the carriers, these hold a payload or say what it is.
const DETAILS: &[&str] = &[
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

/// Results are data, so a repeated key is no error here: every copy is scanned.
pub(crate) fn member<'a>(part: Value<'a>, name: &str) -> Value<'a> {
    part.members().find(|(key, _)| key.text() == name).map(|(_, value)| value).unwrap_or_default()
}

/// Whether every key is a name, such as an API would have, and can't hold a sentence.
pub(crate) fn has_plain_keys(part: Value<'_>) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    part.members().all(|(key, _)| key.literal().len() <= 24 && key.literal().bytes().all(is_in_name))
}

pub(crate) fn is_media(part: Value<'_>, kind: &str) -> bool {
    match kind {
        "document" => matches!(&*member(member(part, "source"), "type").text(), "base64" | "url" | "file"),
        "resource" => {
            let resource = member(part, "resource");
            !member(resource, "blob").is_null() && member(resource, "text").is_null()
        }
        _ => {
            KINDS.contains(&kind) && CARRIERS.iter().chain([&kind]).any(|name| !member(part, name).is_null())
        }
    }
}

/// Base64, a URL or an id.
fn is_opaque(value: Value<'_>) -> bool {
    value.kind() == Kind::String && value.text().bytes().all(|byte| byte.is_ascii() && byte != b' ')
}

/// What a media part holds besides its payload, such as a caption.
pub(crate) fn beside_payload<'a>(part: Value<'a>, kind: &str) -> Vec<Value<'a>> {
    let is_for_payload = |key: Value<'_>| {
        let key = key.text();
        key == kind || CARRIERS.contains(&&*key) || DETAILS.contains(&&*key)
    };
    let mut rest = Vec::new();
    for (key, value) in part.members() {
        let is_wrapper = is_for_payload(key) && value.kind() == Kind::Object && has_plain_keys(value);
        let members = if is_wrapper { value.members().collect() } else { vec![(key, value)] };
        let read = members.into_iter().filter(|&(key, value)| !(is_for_payload(key) && is_opaque(value)));
        rest.extend(read.map(|(_, value)| value));
    }
    rest
}
