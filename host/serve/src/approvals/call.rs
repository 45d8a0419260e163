//! The part of a request that a gateway submits. It never changes.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolrail_store::NewRequest;

use super::access::{Refused, Reply};
use super::state::State;

/// How much of the arguments and of the task a summary has.
const BRIEF_BYTES: usize = 1000;
/// Every list reads every summary.
const MAX_SUMMARY_BYTES: usize = 256 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Call {
    pub tool: String,
    /// JSON, as text.
    pub arguments: String,
    #[serde(default)]
    pub call_id: String,
    #[serde(default)]
    pub task: String,
    #[serde(default)]
    pub reasons: Vec<String>,
    #[serde(default)]
    pub reasons_zh: Vec<String>,
    #[serde(default)]
    pub request_id: String,
    pub principal: Option<String>,
    pub session: Option<String>,
    /// Only a summary has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
}

impl Call {
    /// The request as the store takes it.
    pub fn into_stored(mut self, state: &State) -> NewRequest {
        self.is_cut = false;
        let call = json!(self).to_string();
        for text in [&mut self.arguments, &mut self.task] {
            self.is_cut |= text.len() > BRIEF_BYTES;
            text.truncate(text.floor_char_boundary(BRIEF_BYTES));
        }
        NewRequest { record: state.record(), summary: json!(self).to_string(), call }
    }
}

pub(super) fn check_size(new: &NewRequest) -> Reply<()> {
    if new.summary.len() > MAX_SUMMARY_BYTES {
        let cause =
            format!("apart from its arguments and its task, a call may have {MAX_SUMMARY_BYTES} bytes");
        return Err(Refused(StatusCode::PAYLOAD_TOO_LARGE, cause));
    }
    Ok(())
}
