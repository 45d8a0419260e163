//! Times a store beside a plain copy: `store_speed ADDRESS`. It leaves a log there for a minute.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::json;
use toolrail_store::{APPEND_PATH, Error, READ_PATH, Store};

const RUNS: usize = 301;

fn median(mut work: impl FnMut() -> Result<String, Error>) -> Result<Duration, Error> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        black_box(work()?);
        times.push(start.elapsed());
    }
    Ok(*times.select_nth_unstable(RUNS / 2).1)
}

fn main() -> Result<(), Error> {
    let store = Store::open(&std::env::args().nth(1).unwrap_or_default())?;
    let append = |count: usize| {
        let entries = vec!["x".repeat(4000); count];
        json!({"key": "speed", "entries": entries, "max_bytes": 1_000_000, "ttl_ms": 60_000}).to_string()
    };
    store.answer(APPEND_PATH, &append(250))?;
    let read = || store.answer(READ_PATH, r#"{"key": "speed"}"#);
    let (log, one_more) = (read()?, append(1));
    let copy = median(|| Ok(log.clone()))?;
    let reading = median(read)?;
    println!("read 1 MB: {reading:.1?}, {:.1} times a copy", reading.div_duration_f64(copy));
    println!("append 4 kB to it: {:.1?}", median(|| store.answer(APPEND_PATH, &one_more))?);
    Ok(())
}
