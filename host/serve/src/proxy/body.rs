//! A body that may be held for its check.

use axum::body::{Body, BodyDataStream, HttpBody};
use futures_util::{StreamExt, stream};

pub(super) struct Held {
    pub bytes: Vec<u8>,
    /// What has not been read, unless the body has ended.
    rest: Option<BodyDataStream>,
}

impl Held {
    pub fn new(body: Body) -> Self {
        Self { bytes: Vec::new(), rest: (!body.is_end_stream()).then(|| body.into_data_stream()) }
    }

    /// Reads to the end, or until more than `limit` bytes are held. An error if the body was cut off.
    pub async fn read(&mut self, limit: usize) -> Result<(), axum::Error> {
        while let Some(rest) = self.rest.as_mut().filter(|_| self.bytes.len() <= limit) {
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

    /// Reading on for a while lets a client finish sending, so that it gets to see its refusal.
    pub async fn discard(mut self, limit: usize) {
        for _ in 0..4 {
            self.bytes.clear();
            let _ = self.read(limit).await;
        }
    }
}
