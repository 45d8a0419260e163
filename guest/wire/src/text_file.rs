//! An attached file that is only text in base64.
//!
//! The provider decodes such a file for the model, so an injection in it works as well as in plain text. The guard
//! therefore decodes it too, and can write a redacted text back in the same form.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use toolrail_json::{Json, Value, quote};

use crate::media::first_member;

/// Where the APIs keep a file's bytes.
const PAYLOAD_KEYS: [&str; 4] = ["file_data", "data", "blob", "url"];
/// Where they keep its media type, if that is not in a `data:` URL.
const MEDIA_TYPE_KEYS: [&str; 3] = ["media_type", "mimeType", "mime_type"];
const TEXT_ENDINGS: [&str; 5] = ["json", "xml", "yaml", "javascript", "rfc822"];
/// The last 256 code points, which no text uses. They stand for bytes that are not UTF-8, so that a redaction
/// leaves the rest of a Big5 file as it was.
const STRAY_BYTES: u32 = 0x10_ff00;

#[derive(Debug, Clone)]
pub struct TextFile {
    /// The file's text, as a JSON string.
    pub text: String,
    /// Where the encoded string stands in the body.
    pub span: Range<usize>,
    /// What comes before the base64, such as `data:text/plain;base64,`.
    header: String,
    /// A file that isn't UTF-8 is listed as skipped. It is still scanned, or one stray byte would hide the rest.
    pub(crate) is_utf8: bool,
}

fn is_text(media_type: &str) -> bool {
    let media_type = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    media_type.starts_with("text/") || TEXT_ENDINGS.iter().any(|ending| media_type.ends_with(ending))
}

fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTES + u32::from(byte))));
    }
    text
}

fn from_base64(encoded: &str) -> Option<Vec<u8>> {
    // Google's SDK writes the URL-safe alphabet, and some encoders break their lines.
    let standard = encoded.replace('-', "+").replace('_', "/").replace(['=', '\r', '\n'], "");
    STANDARD_NO_PAD.decode(standard).ok()
}

impl TextFile {
    /// The text file in a media part, or in the object that the part wraps.
    pub(crate) fn in_part(part: Value<'_>) -> Option<Self> {
        Self::in_object(part).or_else(|| part.members().find_map(|(_, inner)| Self::in_object(inner)))
    }

    fn in_object(object: Value<'_>) -> Option<Self> {
        let first =
            |names: &[&str]| names.iter().map(|name| first_member(object, name)).find(|it| !it.is_null());
        let payload = first(&PAYLOAD_KEYS)?;
        let written = payload.text();
        let (header, encoded) = match written.strip_prefix("data:") {
            Some(url) if is_text(url.split([';', ',']).next()?) => {
                written.split_at_checked(written.find(";base64,")? + ";base64,".len())?
            }
            None if is_text(&first(&MEDIA_TYPE_KEYS)?.text()) => ("", &*written),
            _ => return None,
        };
        let bytes = from_base64(encoded)?;
        let text = decode(&bytes);
        let is_utf8 = text.len() == bytes.len() && !text.contains('\0');
        Some(Self { text: quote(&text), span: payload.span(), header: header.to_owned(), is_utf8 })
    }

    /// The text of what stands at [`Self::span`], which may have been edited.
    pub fn decode(&self, payload: Value<'_>) -> Option<String> {
        Some(decode(&from_base64(payload.text().strip_prefix(&self.header)?)?))
    }

    /// What to write in place of [`Self::span`] to give the file other text.
    pub fn encode(&self, text: &str) -> Json {
        let mut bytes = Vec::with_capacity(text.len());
        for character in text.chars() {
            match u32::from(character).checked_sub(STRAY_BYTES) {
                Some(byte) if !self.is_utf8 => bytes.push(byte as u8),
                _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        Json::of(format!("{}{}", self.header, STANDARD.encode(bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_other_bytes_of_a_big5_file() {
        let url = |word: &[u8]| {
            let bytes = [b"\xa4\xfd\xa4\x70\xa9\xfa,\xb3\x5c\xa5\x5c\n", word].concat();
            quote(&format!("data:text/csv;charset=big5;base64,{}", STANDARD.encode(bytes)))
        };
        let part = format!(r#"{{"file_data": {}}}"#, url(b"before"));
        let file = TextFile::in_part(toolrail_json::parse(&part).unwrap()).unwrap();
        let text = toolrail_json::parse(&file.text).unwrap().text().replace("before", "after");
        assert_eq!(file.encode(&text).as_str(), url(b"after"));
    }
}
