//! The JSON, repr and YAML walks with the input rails: no result is refused, and redacting is final.

#![no_main]

use toolrail_engine::{Action, Dialect};
use toolrail_fuzz::{begin, verdict};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let request = format!(r#"{{"messages":[{{"role":"tool","name":"read","content":{}}}]}}"#, toolrail_json::quote(text));
    match verdict(begin(Dialect::OpenaiChat).pre_call(request)).action {
        Action::Forward => {}
        Action::Replace(edited) => {
            assert_eq!(verdict(begin(Dialect::OpenaiChat).pre_call(edited)).action, Action::Forward)
        }
        Action::Respond(reply) => panic!("{}", reply.body),
    }
});
