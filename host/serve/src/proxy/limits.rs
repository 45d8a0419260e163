//! What one proxy takes on, and for how long. The limits on connections are in `listen`.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::listen::{self, parse_timeout};

#[derive(clap::Args)]
#[group(id = "limits")]
pub(super) struct Options {
    /// How much memory the process may use. Near it, requests get 503
    #[arg(long, value_name = "MIB", default_value_t = 1024, value_parser = clap::value_parser!(u32).range(128..))]
    pub max_memory_mib: u32,
    /// How many requests may wait for a person at once. Others get 429
    #[arg(long, value_name = "COUNT", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_held_calls: u32,
    #[command(flatten)]
    pub connections: listen::Options,
    /// How long the upstream may stay silent, before its reply or inside it
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse_timeout)]
    pub upstream_timeout: Duration,
    /// How long one check may take
    #[arg(long, value_name = "MS", default_value_t = toolrail::Limits::default().deadline.as_millis() as u64, value_parser = clap::value_parser!(u64).range(1..))]
    pub deadline_ms: u64,
}

/// The requests that wait for a person.
pub(super) struct HeldCalls {
    limit: usize,
    places: Arc<Semaphore>,
}

impl HeldCalls {
    pub fn new(limit: usize) -> Self {
        Self { limit, places: Arc::new(Semaphore::new(limit)) }
    }

    pub fn count(&self) -> usize {
        self.limit - self.places.available_permits()
    }

    pub fn is_full(&self) -> bool {
        self.count() == self.limit
    }

    /// The error names the limit.
    pub fn add(&self) -> Result<OwnedSemaphorePermit, String> {
        Arc::clone(&self.places)
            .try_acquire_owned()
            .map_err(|_| format!("the limit of {} held calls is reached (--max-held-calls)", self.limit))
    }
}
