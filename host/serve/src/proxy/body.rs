//! A body that may be held for its check.

use std::error::Error;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_LENGTH;
use futures_util::{StreamExt, stream};
use tower_http::timeout::TimeoutError;

/// How long a refused client may go on sending.
const DRAIN: Duration = Duration::from_secs(30);

pub(super) enum ReadError {
    CutOff,
    Silent,
    NoRoom(String),
}

impl From<axum::Error> for ReadError {
    fn from(error: axum::Error) -> Self {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        if causes.any(|cause| cause.is::<TimeoutError>()) { Self::Silent } else { Self::CutOff }
    }
}

pub(super) struct Held {
    pub bytes: Vec<u8>,
    /// What its headers say of its length, or 0.
    declared: usize,
    /// What has not been read, unless the body has ended.
    rest: Option<BodyDataStream>,
}

impl Held {
    pub fn new(headers: &HeaderMap, body: Body) -> Self {
        let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        let rest = (!body.is_end_stream()).then(|| body.into_data_stream());
        Self { bytes: Vec::new(), declared: declared.unwrap_or_default(), rest }
    }

    /// Reads to the end, or until more than `limit` bytes are held. `check_room` is given the size to expect.
    pub async fn read(
        &mut self,
        limit: usize,
        check_room: impl Fn(usize) -> Result<(), String>,
    ) -> Result<(), ReadError> {
        // Room that nothing was written to takes no memory.
        self.bytes.reserve(self.declared.min(limit));
        while let Some(rest) = self.rest.as_mut().filter(|_| self.bytes.len() <= limit) {
            check_room(self.bytes.len().max(self.declared).min(limit)).map_err(ReadError::NoRoom)?;
            match rest.next().await.transpose()? {
                Some(chunk) => self.bytes.extend_from_slice(&chunk),
                None => self.rest = None,
            }
        }
        Ok(())
    }

    pub fn release(self) -> reqwest::Body {
        match self.rest {
            None => self.bytes.into(),
            Some(rest) => reqwest::Body::wrap_stream(stream::iter([Ok(self.bytes.into())]).chain(rest)),
        }
    }

    /// Most clients send all of a request before they read, and would not get to see its refusal.
    pub fn drain(self) {
        if let Some(mut rest) = self.rest {
            tokio::spawn(tokio::time::timeout(
                DRAIN,
                async move { while let Some(Ok(_)) = rest.next().await {} },
            ));
        }
    }
}
