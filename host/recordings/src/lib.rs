//! Reads recorded agent traffic, in Toolrail's own format and in others'.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub use toolrail_wire::Dialect;

#[derive(Debug, Clone)]
pub enum Body {
    /// A request body whose past calls are to be checked too.
    Conversation { dialect: Dialect, request: String },
    /// `response` is JSON, or the text of an event stream.
    Exchange { dialect: Dialect, request: String, response: Option<String> },
    /// A body in the `event` dialect.
    Event(String),
}

#[derive(Debug, Clone)]
pub struct Record {
    /// `FILE:LINE`.
    pub place: String,
    /// The record's own id as JSON text, or else its place as a JSON string.
    pub id: String,
    /// The error says why the record can't be read, and what was expected.
    pub body: Result<Body, String>,
}

/// A piece of a file that hasn't been parsed yet, so that parsing can be spread over threads.
#[derive(Debug)]
pub struct Entry {
    place: String,
    text: Result<String, String>,
}

impl Entry {
    pub fn bytes(&self) -> usize {
        self.text.as_ref().map_or(0, String::len)
    }

    /// One record, or several where a foreign format packs them together.
    pub fn records(self) -> Vec<Record> {
        vec![Record { id: toolrail_json::quote(&self.place), place: self.place, body: self.text.map(Body::Event) }]
    }
}

/// The files that `paths` name, folders walked in order. `-` is standard input.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    Ok(paths.to_vec())
}

/// Streams the entries of `files`, adding the bytes read from disk to `progress`.
pub fn entries(files: Vec<PathBuf>, _progress: Arc<AtomicU64>) -> impl Iterator<Item = Entry> + Send {
    files.into_iter().map(|file| Entry { place: file.display().to_string(), text: Err("not written yet".to_owned()) })
}
