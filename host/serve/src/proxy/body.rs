//! A body that is held for its check.

use axum::body::Body;
use futures_util::{StreamExt, stream};

/// The start of a body. It is all of it, unless the body is over the guest's limit.
pub(super) struct Collected {
    pub bytes: Vec<u8>,
    rest: Option<Body>,
}

impl Collected {
    /// Nothing has been read, since the head alone was enough for a verdict.
    pub fn unread(body: Body) -> Self {
        Self { bytes: Vec::new(), rest: Some(body) }
    }

    /// `None` if the body was cut off.
    pub async fn read(body: Body, limit: usize) -> Option<Self> {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.ok()?);
            if bytes.len() > limit {
                return Some(Self { bytes, rest: Some(Body::from_stream(chunks)) });
            }
        }
        Some(Self { bytes, rest: None })
    }

    pub fn into_body(self) -> Body {
        match self.rest {
            None => self.bytes.into(),
            Some(rest) => {
                Body::from_stream(stream::iter([Ok(self.bytes.into())]).chain(rest.into_data_stream()))
            }
        }
    }

    /// Reading on for a while lets a client finish sending, so that it gets to see its refusal.
    pub async fn discard(self, mut limit: usize) {
        let mut chunks = self.rest.unwrap_or_default().into_data_stream();
        while limit > 0
            && let Some(Ok(chunk)) = chunks.next().await
        {
            limit = limit.saturating_sub(chunk.len());
        }
    }
}
