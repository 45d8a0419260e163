//! Each dialect's requests and responses: whatever is sent on is JSON.

#![no_main]

use toolrail_engine::{Action, Exchange, Outcome};
use toolrail_fuzz::{DIALECTS, begin, verdict};

libfuzzer_sys::fuzz_target!(|body: &str| {
    for dialect in DIALECTS.into_iter().filter(|_| body.starts_with(['{', '['])) {
        for hook in [Exchange::pre_call, Exchange::post_call, Exchange::replay] {
            let found = verdict(hook(&mut begin(dialect), body.to_owned()));
            match found.action {
                Action::Forward => assert_ne!(found.outcome, Outcome::Error),
                Action::Replace(edited) => drop(toolrail_json::parse(&edited).unwrap()),
                Action::Respond(reply) => drop(toolrail_json::parse(&reply.body).unwrap()),
            }
        }
    }
});
