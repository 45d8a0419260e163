//! Reads recorded agent traffic, in Toolrail's own format and in others'.
//!
//! Bodies are cut out of the file as text and never rebuilt from parsed values, so that the guard
//! meets the duplicate keys and exact numbers that were recorded.

mod dialect;
mod formats;
mod json;
mod layout;
mod source;
mod split;
mod transcript;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use serde::de::IgnoredAny;
use toolrail_json::{Value, quote};

pub use formats::AUDIT_LINE;
pub use source::files;
pub use toolrail_wire::Dialect;
pub use transcript::{Part, Transcript};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    /// A request body whose past calls are to be checked too.
    Conversation { dialect: Dialect, request: String },
    /// `response` is JSON, or the text of an event stream.
    Exchange { dialect: Dialect, request: String, response: Option<String> },
    /// A body in the `event` dialect.
    Event(String),
}

impl Body {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Conversation { request, .. } | Self::Event(request) => request.len(),
            Self::Exchange { request, response, .. } => {
                request.len() + response.as_ref().map_or(0, String::len)
            }
        }
    }
}

/// What the host knew of an exchange, as far as its record says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Caller {
    pub principal: Option<String>,
    /// A JSON object.
    pub claims: Option<String>,
    pub session: Option<String>,
    pub time: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Record {
    /// `FILE:LINE`.
    pub place: String,
    /// The record's own id as JSON text, or else its place as a JSON string.
    pub id: String,
    pub caller: Caller,
    /// The error says why the record can't be read, and what was expected.
    pub body: Result<Body, String>,
}

/// A piece of a file that hasn't been parsed yet, so that parsing can be spread over threads.
#[derive(Debug)]
pub struct Entry {
    place: String,
    text: Result<Vec<u8>, String>,
}

impl Entry {
    /// An entry that doesn't come from a file.
    pub fn of(place: String, text: String) -> Self {
        Self { place, text: Ok(text.into_bytes()) }
    }

    pub fn place(&self) -> &str {
        &self.place
    }

    /// The entry as it was written, for readers of other kinds of row.
    pub fn raw(&self) -> Result<&[u8], &str> {
        self.text.as_deref().map_err(String::as_str)
    }

    pub fn bytes(&self) -> usize {
        self.text.as_ref().map_or(0, Vec::len)
    }

    /// One record, or several where a foreign format packs them together. None for foreign traffic
    /// that isn't a model's or a tool's.
    pub fn records(self) -> Vec<Record> {
        let Self { place, text } = self;
        let found = text.and_then(|bytes| {
            let text = str::from_utf8(&bytes)
                .map_err(|cause| format!("the record is not UTF-8 at byte {}", cause.valid_up_to() + 1))?;
            let root = toolrail_json::parse(text).map_err(|_| syntax_error(text))?;
            Ok(formats::read(root))
        });
        found
            .unwrap_or_else(|cause| vec![formats::Found::new(Value::default(), Err(cause))])
            .into_iter()
            .map(|found| Record {
                id: found.id.unwrap_or_else(|| quote(&place)),
                place: place.clone(),
                caller: found.caller,
                body: found.body,
            })
            .collect()
    }
}

/// The parser counts lines from the record's start, which would read as lines of the file.
fn syntax_error(text: &str) -> String {
    match serde_json::from_str::<IgnoredAny>(text) {
        Err(cause) if cause.is_eof() => "invalid JSON: the record is cut short".to_owned(),
        Err(cause) if text.starts_with(['{', '[']) => {
            format!("invalid JSON: {cause} of the record").replace(" at line 1 column", " at column")
        }
        _ => format!("invalid JSON: {}", formats::EXPECTED),
    }
}

/// Streams the lines of a log, of any form, that aren't blank. A log that was saved as a JSON document gives its values.
pub fn log_entries(file: &Path) -> io::Result<impl Iterator<Item = Entry> + use<>> {
    let (name, reader) = (source::name(file), source::open(file, Arc::default())?);
    let pieces = split::Splitter::of_log(reader, split::MAX_RECORD_BYTES);
    Ok(pieces.map(move |(line, text)| Entry { place: format!("{name}:{line}"), text }))
}

/// Streams the entries of `files`, adding the bytes read from disk to `progress`.
pub fn entries(files: Vec<PathBuf>, progress: Arc<AtomicU64>) -> impl Iterator<Item = Entry> + Send {
    files.into_iter().flat_map(move |file| {
        let name = source::name(&file);
        let (pieces, failure) = match source::open(&file, Arc::clone(&progress)) {
            Ok(reader) => (Some(split::Splitter::new(reader, split::MAX_RECORD_BYTES)), None),
            Err(cause) => (
                None,
                Some(Entry { place: name.clone(), text: Err(format!("can't read the file: {cause}")) }),
            ),
        };
        let entry = move |(line, text)| Entry { place: format!("{name}:{line}"), text };
        pieces.into_iter().flatten().map(entry).chain(failure)
    })
}
