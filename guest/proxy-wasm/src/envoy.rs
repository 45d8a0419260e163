//! Envoy's calls, for the current stream.
//!
//! The SDK panics when Envoy has no such buffer or headers, so callers touch only what is paused or in
//! hand. Its `Result`s are always `Ok`. Its string getters panic on invalid UTF-8, so these read bytes.

use std::time::{Duration, UNIX_EPOCH};

use proxy_wasm::hostcalls;
use proxy_wasm::types::{BufferType, LogLevel, MapType};
use toolrail_engine::Reply;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Request,
    Response,
}

impl Side {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Response => "response",
        }
    }

    fn headers(self) -> MapType {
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

    pub fn header(self, name: &str) -> Option<String> {
        header(self.headers(), name)
    }

    pub fn set_header(self, name: &str, value: Option<&str>) {
        let _ = hostcalls::set_map_value(self.headers(), name, value);
    }

    /// One look at all of the headers costs less than a call for each name that might be there.
    pub fn remove_headers(self, is_unwanted: impl Fn(&str) -> bool) {
        let headers = hostcalls::get_map_bytes(self.headers()).unwrap_or_default();
        headers
            .iter()
            .filter(|(name, _)| is_unwanted(name))
            .for_each(|(name, _)| self.set_header(name, None));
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

pub fn header(map: MapType, name: &str) -> Option<String> {
    let value = hostcalls::get_map_value_bytes(map, name).ok()??;
    Some(String::from_utf8_lossy(&value).into_owned())
}

pub fn bytes(buffer: BufferType, size: usize) -> Vec<u8> {
    match size {
        0 => Vec::new(),
        _ => hostcalls::get_buffer(buffer, 0, size).ok().flatten().unwrap_or_default(),
    }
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
