//! One question to a service, and its answer.

use serde::Serialize;
use toolrail_json::Value;
use toolrail_messages::{Message, services};

/// No judge, scanner or approver has more to say than this.
const MAX_ANSWER_BYTES: u32 = 1 << 20;

/// A JSON POST to the service's URL with `path` appended, to be made after `delay_ms`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    pub id: u32,
    pub service: String,
    pub path: String,
    pub body: String,
    pub delay_ms: u32,
    pub timeout_ms: u32,
    /// A longer answer is a failure, so the host may stop reading once it has more than this.
    pub max_answer_bytes: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Answer {
    pub id: u32,
    /// `None` where the service could not be reached in time.
    pub status: Option<u16>,
    pub body: String,
    pub elapsed_ms: u32,
}

/// Why an answer is of no use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ServiceError {
    Unreachable,
    TimedOut(u32),
    Status(u16),
    Unreadable,
    SkippedInjectionFilter,
}

impl ServiceError {
    /// The rest of a sentence about the service.
    pub fn predicate(&self) -> Message {
        match *self {
            Self::Unreachable => services::unreachable(),
            Self::TimedOut(milliseconds) => services::timed_out(milliseconds as usize),
            Self::Status(status) => services::failed(status.into()),
            Self::Unreadable => services::unreadable(),
            Self::SkippedInjectionFilter => services::skipped_filter(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Failure {
    pub cause: ServiceError,
    /// The service's own error, or what was wrong with its answer. It is for the report, never for the client.
    pub said: Option<String>,
}

impl From<ServiceError> for Failure {
    fn from(cause: ServiceError) -> Self {
        Self { cause, said: None }
    }
}

impl Need {
    pub(super) fn new(id: usize, service: &str, path: &str, body: &impl Serialize, timeout_ms: u32) -> Self {
        Self {
            id: id as u32,
            service: service.to_owned(),
            path: path.to_owned(),
            // Plain structs always serialise, and a service would refuse an empty body.
            body: serde_json::to_string(body).unwrap_or_default(),
            delay_ms: 0,
            timeout_ms,
            max_answer_bytes: MAX_ANSWER_BYTES,
        }
    }
}

/// The answers to one round.
pub(crate) struct Answers(Vec<Answer>);

impl Answers {
    pub fn new(answers: Vec<Answer>) -> Self {
        Self(answers)
    }

    /// One that the host left out counts as a service that could not be reached.
    pub(super) fn take(&mut self, id: usize) -> Answer {
        match self.0.iter().position(|answer| answer.id as usize == id) {
            Some(position) => self.0.swap_remove(position),
            None => Answer::default(),
        }
    }
}

impl Answer {
    pub(super) fn check(&self, timeout_ms: u32, max_bytes: u32) -> Result<(), ServiceError> {
        match self.status {
            Some(200..=299) if self.body.len() > max_bytes as usize => Err(ServiceError::Unreadable),
            Some(200..=299) => Ok(()),
            Some(status) => Err(ServiceError::Status(status)),
            // Timers fire a little early or late.
            None if self.elapsed_ms >= timeout_ms - timeout_ms / 10 => {
                Err(ServiceError::TimedOut(timeout_ms))
            }
            None => Err(ServiceError::Unreachable),
        }
    }

    /// The body of a success.
    pub(super) fn json(&self, timeout_ms: u32) -> Result<Value<'_>, ServiceError> {
        self.check(timeout_ms, MAX_ANSWER_BYTES)?;
        toolrail_json::parse(&self.body).map_err(|_| ServiceError::Unreadable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_endless_answer_is_a_failure() {
        let body = format!("\"{}\"", "a".repeat(MAX_ANSWER_BYTES as usize));
        let mut answers = Answers::new(vec![Answer { id: 1, status: Some(200), body, elapsed_ms: 0 }]);
        assert_eq!(answers.take(0).json(100).unwrap_err(), ServiceError::Unreachable);
        assert_eq!(answers.take(1).json(100).unwrap_err(), ServiceError::Unreadable);
    }
}
