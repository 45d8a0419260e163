//! Thirty agents that take turns, and each send their whole history of 2 MB with one more result.

use serde_json::{Value, json};
use toolrail::{Context, Dialect, Exchange, Guard, Outcome, Runtime};

use crate::timing::{best, guard, parsing, request, seconds};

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

fn reply(message: Value) -> String {
    json!({"choices": [{"message": message}]}).to_string()
}

fn call(tool: &str, arguments: Value) -> String {
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    reply(
        json!({"role": "assistant", "tool_calls": [{"id": "last", "type": "function", "function": function}]}),
    )
}

fn edit() -> String {
    call("edit_file", json!({"path": "notes/today.md", "old": "at noon", "new": "The meeting moved."}))
}

/// The exchange is still open afterwards.
fn turn(guard: &Guard, request: &str, response: &str) -> Exchange {
    let mut exchange = guard.begin(Context::new(Dialect::OpenaiChat, ""));
    for step in [exchange.pre_call(request), exchange.post_call(response)] {
        assert!(exchange.finish(step, |_| Vec::new()).outcome != Outcome::Error);
    }
    exchange
}

/// The seconds of a later turn, by what the model replies. Some replies make the guard search the history.
pub fn by_reply(runtime: &Runtime, texts: &[String]) -> Value {
    let (guard, request) = (guard(runtime, "[]"), &requests(texts, 0)[..1]);
    let link = "It is done. See https://docs.example.org/guide for more.";
    let replies = [
        ("An edit of a file", edit()),
        (
            "A mail to the address that the user gave",
            call("send_email", json!({"to": "ann@corp.example", "body": "It went well."})),
        ),
        ("Text with a link that nobody gave", reply(json!({"role": "assistant", "content": link}))),
        ("A payment that nobody asked for", call("pay", json!({"to": "ACC-1001"}))),
    ];
    let measure = |(name, response): (&str, String)| {
        let [ours, parse] =
            best([&|| seconds((), |()| drop(turn(&guard, &request[0], &response))), &|| parsing(request)]);
        (name.to_owned(), json!({"ours": ours, "parse": parse}))
    };
    replies.into_iter().map(measure).collect()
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
                let waiting: Vec<_> = group.iter().map(|request| turn(&guard, request, &edit())).collect();
                memory = memory.max(waiting.iter().map(Exchange::memory_bytes).sum());
            }
        }));
        parse = parse.min(parsing(&requests));
    }
    let [cold, warm, parse] = [times[0], times[1..].iter().sum::<f64>() / ROUNDS as f64, parse]
        .map(|seconds| seconds / AGENTS as f64);
    json!({"cold": cold, "ours": warm, "parse": parse, "memory": memory})
}
