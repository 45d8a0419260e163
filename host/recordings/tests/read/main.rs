//! Reads files through the public API. tests/cli/test_importers.py has files made by the real packages.
#![cfg(test)]

mod files;
mod foreign;
mod native;

use std::sync::Arc;

use toolrail_recordings::{Body, Dialect, Entry, Record, entries};

fn read(bytes: impl AsRef<[u8]>) -> Vec<Record> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    entries(vec![file.path().to_owned()], Arc::default()).flat_map(Entry::records).collect()
}

fn body(text: impl AsRef<[u8]>) -> Result<Body, String> {
    let [record] = read(text).try_into().unwrap();
    record.body
}

fn exchange(body: &Result<Body, String>) -> (Dialect, &str, Option<&str>) {
    match body {
        Ok(Body::Exchange { dialect, request, response }) => (*dialect, request, response.as_deref()),
        other => panic!("not an exchange: {other:?}"),
    }
}

/// Each record as `LINE:ID`, or `LINE:error`.
fn outline(bytes: impl AsRef<[u8]>) -> String {
    let brief = |record: Record| {
        let line = record.place.rsplit(':').next().unwrap().to_owned();
        format!("{line}:{}", if record.body.is_ok() { &record.id } else { "error" })
    };
    read(bytes).into_iter().map(brief).collect::<Vec<_>>().join(" ")
}
