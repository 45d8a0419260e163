//! Addresses, URLs, paths, origins and the output rails. No text is both an address and a path, so all are denied.

#![no_main]

use toolrail_engine::{Dialect, Outcome};
use toolrail_fuzz::{begin, verdict};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = toolrail_json::quote(text);
    let arguments = format!(r#"{{"to":{value},"url":{value},"path":{value},"who":{value}}}"#);
    let request = format!(
        r#"{{"messages":[{{"role":"user","content":{value}}},{{"role":"tool","name":"read","content":{value}}}]}}"#
    );
    let event =
        format!(r#"{{"event":"tool_call","tool":"send","arguments":{arguments},"request":{request}}}"#);
    assert_eq!(verdict(begin(Dialect::Event).pre_call(event)).outcome, Outcome::Deny);
});
