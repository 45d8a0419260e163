//! Compressed requests: whatever is sent on is JSON.

#![no_main]

use toolrail_engine::{Action, Dialect};
use toolrail_fuzz::{begin, verdict};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for coding in ["gzip", "zstd"] {
        let mut exchange = begin(Dialect::OpenaiChat);
        exchange.request_head("POST", "/", &[("content-encoding".to_owned(), coding.to_owned())]);
        match verdict(exchange.pre_call(body)).action {
            Action::Forward => panic!("a packed body went on"),
            Action::Replace(unpacked) => drop(toolrail_json::parse(&unpacked).unwrap()),
            Action::Respond(_) => {}
        }
    }
});
