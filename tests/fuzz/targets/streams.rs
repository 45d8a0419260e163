//! SSE in each dialect: where a stream is cut changes nothing.

#![no_main]

use toolrail_engine::{Dialect, Next, Outcome};
use toolrail_fuzz::{DIALECTS, begin};

fn outcome(dialect: Dialect, chunks: &[&str]) -> Option<Outcome> {
    let mut exchange = begin(dialect);
    (1..).zip(chunks).find_map(|(number, chunk)| {
        match exchange.post_call_chunk(chunk, number == chunks.len()).next {
            Next::Done(verdict) => Some(verdict.outcome),
            _ => None,
        }
    })
}

libfuzzer_sys::fuzz_target!(|stream: &str| {
    let cut = stream.bytes().map(usize::from).sum::<usize>() % (stream.len() + 1);
    let (head, tail) = stream.split_at(stream.floor_char_boundary(cut));
    for dialect in DIALECTS {
        assert_eq!(outcome(dialect, &[stream]).unwrap(), outcome(dialect, &[head, tail]).unwrap());
    }
});
