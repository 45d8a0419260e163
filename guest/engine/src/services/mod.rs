//! What the guard asks of outside services, and how it reads their answers. The host only posts.

mod approver;
mod armor;
mod judge;
mod review;

pub(crate) use self::armor::{Opinion, Remembered, Screening};
pub(crate) use self::review::{Held, Panel};

pub(crate) const JUDGE: &str = "judge";
pub(crate) const MODEL_ARMOR: &str = "model_armor";
pub(crate) const APPROVER: &str = "approver";

/// A JSON POST to the service's URL with `path` appended, to be made after `delay_ms`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    pub id: u32,
    pub service: String,
    pub path: String,
    pub body: String,
    pub delay_ms: u32,
    pub timeout_ms: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Answer {
    pub id: u32,
    /// `None` where the service could not be reached in time.
    pub status: Option<u16>,
    pub body: String,
    pub elapsed_ms: u32,
}

impl Need {
    fn new(id: usize, service: &str, path: String, body: String, timeout_ms: u32) -> Self {
        Self { id: id as u32, service: service.to_owned(), path, body, delay_ms: 0, timeout_ms }
    }
}

const UNREADABLE: &str = "gave an unreadable answer";

impl Answer {
    /// The answer to a need. One that the host left out is a failure.
    fn to(id: usize, answers: &[Self]) -> &Self {
        static NONE: Answer = Answer { id: 0, status: None, body: String::new(), elapsed_ms: 0 };
        answers.iter().find(|answer| answer.id as usize == id).unwrap_or(&NONE)
    }

    /// The body of a success, or what went wrong as the rest of a sentence about the service.
    fn json(&self, timeout_ms: u32) -> Result<toolrail_json::Value<'_>, String> {
        match self.status {
            Some(200..=299) => toolrail_json::parse(&self.body).map_err(|_| UNREADABLE.to_owned()),
            Some(status) => Err(format!("failed with status {status}")),
            // Timers fire a little early or late.
            None if self.elapsed_ms >= timeout_ms - timeout_ms / 10 => {
                Err(format!("timed out after {timeout_ms} ms"))
            }
            None => Err("could not be reached".to_owned()),
        }
    }
}
