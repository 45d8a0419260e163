//! What a condition and a limit add to one call through the component, for `make bench`.
//!
//! Its one argument is the number of past calls, which is a million by default.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use toolrail::{Context, Dialect, Guard, Outcome, Policy, Services, Store};

const ROUNDS: usize = 150;
const CALLS: usize = 200;
const CONDITIONS: [(&str, &str); 4] = [
    ("an argument", r#"args.currency == "USD""#),
    ("the claims", "!(args.from in claims.accounts)"),
    ("the hour", r#"now.getHours("+08:00") > 23"#),
    ("ten past calls", r#"!history.calls.exists(c, c.tool == "verify" && c.result.ok == true)"#),
];

struct Host {
    guard: Guard,
    services: Services,
    event: String,
}

impl Host {
    /// The policy has one argument rule, and then `entries`.
    fn new(entries: &[Value], past_calls: usize, store: Store) -> Result<Self> {
        let rule = json!({"tool": "pay", "policy": {"amount": {"min": 1, "max": 100_000}}});
        let guard = Guard::new(&Policy::from_text(json!([&[rule], entries].concat()).to_string()))?;
        let past = |left: usize| {
            let function = json!({"name": if left == 0 { "verify" } else { "look" }, "arguments": "{}"});
            [
                json!({"role": "assistant", "tool_calls": [{"id": left.to_string(), "function": function}]}),
                json!({"role": "tool", "tool_call_id": left.to_string(), "content": r#"{"ok": true}"#}),
            ]
        };
        let mut messages = vec![json!({"role": "user", "content": "Pay TWD 300 from ACC-7."})];
        messages.extend((0..past_calls).rev().flat_map(past));
        let arguments = json!({"amount": 300, "currency": "TWD", "from": "ACC-7"});
        let event = json!({"event": "tool_call", "tool": "pay", "arguments": arguments, "request": {"messages": messages}});
        Ok(Self { services: Services::new(&guard)?.with_store(store), guard, event: event.to_string() })
    }

    /// The microseconds that each of `CALLS` calls took, from the quickest.
    async fn times(&self) -> Result<Vec<f64>> {
        let mut times = Vec::new();
        for _ in 0..CALLS {
            let start = Instant::now();
            let mut exchange = self.guard.begin(Context {
                principal: Some("ann".to_owned()),
                claims: Some(
                    r#"{"sub": "ann", "roles": ["teller"], "accounts": ["ACC-6", "ACC-7"]}"#.to_owned(),
                ),
                services: self.services.names(),
                ..Context::new(Dialect::Event, "bench")
            });
            let step = exchange.pre_call(&self.event);
            let verdict = self.services.finish(&mut exchange, step).await;
            ensure!(verdict.outcome == Outcome::Allow, "{}", verdict.report);
            drop(exchange);
            times.push(start.elapsed().as_secs_f64() * 1e6);
        }
        times.sort_by(f64::total_cmp);
        Ok(times)
    }
}

/// The two take turns, so that a busy spell of the machine slows both. Each gets its best round.
async fn compare(name: &str, with: &Host, without: &Host) -> Result<()> {
    let (mut plain, mut mean, mut slow) = (f64::MAX, f64::MAX, f64::MAX);
    let mean_of = |times: &[f64]| times.iter().sum::<f64>() / CALLS as f64;
    for _ in 0..ROUNDS {
        plain = plain.min(mean_of(&without.times().await?));
        let times = with.times().await?;
        (mean, slow) = (mean.min(mean_of(&times)), slow.min(times[CALLS * 99 / 100]));
    }
    println!("| {name} | {:.1} µs | {:.2}× | {slow:.0} µs |", mean - plain, mean / plain);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let past_calls: usize = std::env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse())?;
    println!(
        "| A call with | Adds | Against the call without it | 99th percentile of the call |\n|---|--:|--:|--:|"
    );
    for (name, when) in CONDITIONS {
        let past = if when.contains("history") { 10 } else { 0 };
        let with =
            Host::new(&[json!({"tool": "pay", "when": when, "action": "deny"})], past, Store::memory())?;
        compare(&format!("A condition on {name}"), &with, &Host::new(&[], past, Store::memory())?).await?;
    }

    let folder = tempfile::tempdir()?;
    let limit = json!({"sum": "amount", "max": 1e15, "within": "24h", "per": "principal"});
    let limited = |file: &str| {
        let store = Store::open(&folder.path().join(file).to_string_lossy())?;
        Host::new(&[json!({"tool": "pay", "limits": [limit]})], 0, store)
    };
    let full = limited("full.db")?;
    compare("A limit on SQLite", &full, &Host::new(&[], 0, Store::memory())?).await?;
    for _ in 0..past_calls / CALLS {
        full.times().await?;
    }
    compare(&format!("{past_calls} past calls in that limit's window"), &full, &limited("new.db")?).await
}
