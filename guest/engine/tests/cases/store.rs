//! As much of a store as one case needs: its logs never expire, and are never cut.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolrail_engine::{Answer, Exchange, Need, Next, Step};

#[derive(Default)]
pub struct Store {
    logs: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Request {
    key: String,
    #[serde(default)]
    entries: Vec<Box<RawValue>>,
    if_length: Option<usize>,
}

impl Store {
    /// Answers an exchange until it waits no more. The last step has all that the steps emitted.
    pub fn settle(&mut self, exchange: &mut Exchange, mut step: Step) -> Step {
        while let Next::Wait(needs) = &step.next {
            let next = exchange.resume(needs.iter().map(|need| self.answer(need)).collect());
            step.emit.extend(next.emit);
            step.next = next.next;
        }
        step
    }

    fn answer(&mut self, need: &Need) -> Answer {
        let request: Request = serde_json::from_str(&need.body).unwrap();
        let log = self.logs.entry(request.key).or_default();
        let body = if need.path == "/v1/store/read" {
            format!(r#"{{"dropped": 0, "entries": [{}]}}"#, log.join(","))
        } else if request.if_length.is_some_and(|length| length != log.len()) {
            r#"{"appended": false}"#.to_owned()
        } else {
            log.extend(request.entries.iter().map(|entry| entry.get().to_owned()));
            r#"{"appended": true}"#.to_owned()
        };
        Answer { id: need.id, status: Some(200), body, elapsed_ms: 0 }
    }
}
