//! The needs of one `wait`, from their delays to their answers.

use std::time::Duration;

use toolrail_engine::{Answer, Need};

use crate::envoy;
use crate::services::{Heard, Services};

enum Call {
    Delayed { need: Need, due: Duration },
    Sent { id: u32, token: u32, since: Duration },
    Answered(Answer),
}

pub struct Wait(Vec<Call>);

impl Wait {
    pub fn start(needs: Vec<Need>, services: &Services) -> Self {
        let now = envoy::now();
        let delay =
            |need: Need| Call::Delayed { due: now + Duration::from_millis(need.delay_ms.into()), need };
        let mut wait = Self(needs.into_iter().map(delay).collect());
        wait.send_due(now, services);
        wait
    }

    pub fn send_due(&mut self, now: Duration, services: &Services) {
        for call in &mut self.0 {
            if let Call::Delayed { need, due } = call
                && *due <= now
            {
                *call = match services.call(need) {
                    Some(token) => Call::Sent { id: need.id, token, since: now },
                    None => Call::Answered(Answer { id: need.id, ..Answer::default() }),
                };
            }
        }
    }

    pub fn has_delayed(&self) -> bool {
        self.0.iter().any(|call| matches!(call, Call::Delayed { .. }))
    }

    pub fn expects(&self, token: u32) -> bool {
        self.0.iter().any(|call| call.has(token))
    }

    pub fn hear(&mut self, token: u32, Heard { status, body }: Heard) {
        if let Some(call) = self.0.iter_mut().find(|call| call.has(token))
            && let Call::Sent { id, since, .. } = *call
        {
            let elapsed_ms = envoy::now().saturating_sub(since).as_millis() as u32;
            *call = Call::Answered(Answer { id, status, body, elapsed_ms });
        }
    }

    pub fn is_over(&self) -> bool {
        self.0.iter().all(|call| matches!(call, Call::Answered(_)))
    }

    pub fn into_answers(self) -> Vec<Answer> {
        let answer = |call| if let Call::Answered(answer) = call { Some(answer) } else { None };
        self.0.into_iter().filter_map(answer).collect()
    }
}

impl Call {
    fn has(&self, wanted: u32) -> bool {
        matches!(self, Self::Sent { token, .. } if *token == wanted)
    }
}
