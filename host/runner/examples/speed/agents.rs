//! Thirty agents that take turns, and each send their whole history of 2 MB with one more result.

use serde_json::{Value, json};
use toolrail::{Context, Dialect, Exchange, Guard, Outcome, Runtime};

use crate::timing::{guard, parsing, request, seconds};

const AGENTS: usize = 30;
const HISTORY_BYTES: usize = 2_000_000;
const ROUNDS: usize = 6;

/// Each agent's request in a round. No two results are the same.
fn requests(texts: &[String], round: usize) -> Vec<String> {
    let of_agent = |agent: usize| {
        let texts = texts.iter().cycle().skip(agent * 31).enumerate();
        let mut results = texts.map(|(number, text)| format!("{text}\n\n{agent}.{number}"));
        let (mut history, mut bytes) = (Vec::new(), 0);
        while bytes < HISTORY_BYTES {
            history.extend(results.next().inspect(|result| bytes += result.len()));
        }
        history.extend(results.take(round));
        request(&history)
    };
    (0..AGENTS).map(of_agent).collect()
}

fn open(guard: &Guard, request: &str) -> Exchange {
    let mut exchange = guard.begin(Context::new(Dialect::OpenaiChat, ""));
    let step = exchange.pre_call(request);
    assert!(exchange.finish(step, |_| Vec::new()).outcome != Outcome::Error);
    exchange
}

/// The mean seconds of a turn, in the first round and in the others, and the most memory that the open exchanges had.
///
/// `at_once` of them wait for the model together, each in an instance of its own. The order shifts in each round, so
/// a turn seldom comes to the instance that had the last.
pub fn turns(runtime: &Runtime, texts: &[String], at_once: usize) -> Value {
    let (guard, mut times, mut parse, mut memory) = (guard(runtime, "[]"), Vec::new(), f64::MAX, 0);
    for round in 0..=ROUNDS {
        let mut requests = requests(texts, round);
        requests.rotate_left(round * 7 % AGENTS);
        times.push(seconds((), |()| {
            for group in requests.chunks(at_once) {
                let waiting: Vec<_> = group.iter().map(|request| open(&guard, request)).collect();
                memory = memory.max(waiting.iter().map(Exchange::memory_bytes).sum());
            }
        }));
        parse = parse.min(parsing(&requests));
    }
    let [cold, warm, parse] = [times[0], times[1..].iter().sum::<f64>() / ROUNDS as f64, parse]
        .map(|seconds| seconds / AGENTS as f64);
    json!({"cold": cold, "ours": warm, "parse": parse, "memory": memory})
}
