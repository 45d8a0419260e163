//! Envoy's calls, for the current stream.
//!
//! The SDK panics when Envoy has no such buffer or headers, so callers touch only what is paused or in
//! hand. Its `Result`s are always `Ok`. Its string getters panic on invalid UTF-8, so these read bytes.

use std::time::{Duration, UNIX_EPOCH};

use proxy_wasm::hostcalls;
use proxy_wasm::types::{BufferType, LogLevel, MapType};
use toolrail_engine::{Header, HeaderEdit, Reply};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Request,
    Response,
}

impl Side {
    fn map(self) -> MapType {
        match self {
            Self::Request => MapType::HttpRequestHeaders,
            Self::Response => MapType::HttpResponseHeaders,
        }
    }

    fn buffer(self) -> BufferType {
        match self {
            Self::Request => BufferType::HttpRequestBody,
            Self::Response => BufferType::HttpResponseBody,
        }
    }

    /// With Envoy's own, such as `:path`. One look at them all costs less than a call for each name.
    pub fn headers(self) -> Vec<Header> {
        let headers = hostcalls::get_map_bytes(self.map()).unwrap_or_default();
        headers.into_iter().map(|(name, value)| (name, text(value))).collect()
    }

    pub fn edit_headers(self, edits: &[HeaderEdit]) {
        for edit in edits {
            let _ = match edit {
                HeaderEdit::Set(name, value) => hostcalls::set_map_value(self.map(), name, Some(value)),
                HeaderEdit::Remove(name) => hostcalls::set_map_value(self.map(), name, None),
            };
        }
    }

    pub fn body(self, size: usize) -> Vec<u8> {
        bytes(self.buffer(), size)
    }

    pub fn replace_body(self, size: usize, body: &[u8]) {
        let _ = hostcalls::set_buffer(self.buffer(), 0, size, body);
    }

    pub fn resume(self) {
        let _ = match self {
            Self::Request => hostcalls::resume_http_request(),
            Self::Response => hostcalls::resume_http_response(),
        };
    }
}

/// Other bytes are escaped and not replaced, so that two principals never get the same name.
fn text(value: Vec<u8>) -> String {
    String::from_utf8(value).unwrap_or_else(|other| other.as_bytes().escape_ascii().to_string())
}

pub fn find<'h>(headers: &'h [Header], wanted: &str) -> Option<&'h str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
}

pub fn header(map: MapType, name: &str) -> Option<String> {
    hostcalls::get_map_value_bytes(map, name).ok()?.map(text)
}

pub fn bytes(buffer: BufferType, size: usize) -> Vec<u8> {
    match size {
        0 => Vec::new(),
        _ => hostcalls::get_buffer(buffer, 0, size).ok().flatten().unwrap_or_default(),
    }
}

/// What the filters before this one have noted of the request, as a protocol buffer.
pub fn metadata() -> Vec<u8> {
    hostcalls::get_property(vec!["metadata"]).ok().flatten().unwrap_or_default()
}

pub fn respond(reply: &Reply) {
    let headers = reply.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let _ = hostcalls::send_http_response(reply.status.into(), headers, Some(reply.body.as_bytes()));
}

pub fn reset_stream() {
    let _ = hostcalls::reset_http_response();
}

pub fn log(level: LogLevel, message: &str) {
    let _ = hostcalls::log(level, message);
}

pub fn now() -> Duration {
    hostcalls::get_current_time()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default()
}
