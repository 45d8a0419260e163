//! Runs the YAML cases of `tests/cases` through the engine, with no WebAssembly and no Python.
//!
//! Each runs whole, and again as a chain whose history is in a session.
//!
//! This is the quick check of a verdict. `pytest tests/conformance` runs the same cases through every host,
//! and also reads the replies as each API's clients do.

#![cfg(test)]

mod case;
mod chains;
mod expectations;
mod store;
mod traffic;
mod translation;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use toolrail_engine::{Action, Context, Exchange, Guard, Next, Source, Step};
use toolrail_messages::{Language, Message, refusals};

use self::case::{Case, FOLDER};
use self::store::Store;
use self::traffic::{Reply, Traffic};

/// What a host would do with one exchange.
struct Seen {
    report: Value,
    /// The request that went on, or `None` if it was refused. For an event, its content or arguments.
    passed_on: Option<String>,
    /// What the client got.
    reply: String,
    is_live: bool,
    is_monitor: bool,
}

thread_local! {
    /// Guards are kept, as in a host, so that what one remembers is put to the test.
    static GUARDS: RefCell<BTreeMap<String, Guard>> = RefCell::default();
    static TRANSLATED: RefCell<BTreeSet<String>> = RefCell::default();
}

fn read_policy(policy: &str) -> Source {
    let name = format!("{FOLDER}/policies/{policy}.yaml");
    Source { text: fs::read_to_string(&name).unwrap(), name }
}

fn load(policy: &str) -> Guard {
    let policy = read_policy(policy);
    let read_list = |name: String| Source {
        text: fs::read_to_string(format!("{FOLDER}/policies/lists/{name}.txt")).unwrap(),
        name,
    };
    let lists: Vec<_> = toolrail_engine::list_names(&policy).unwrap().into_iter().map(read_list).collect();
    Guard::load(&policy, &lists).unwrap_or_else(|diagnostic| panic!("{diagnostic}"))
}

/// The text that a finished step passes on, or else the refusal. `report` gets the step's report.
fn finish(step: Step, original: &str, report: &mut Value) -> Result<String, String> {
    let Next::Done(verdict) = step.next else { panic!("the exchange has no verdict") };
    *report = serde_json::from_str(&verdict.report).unwrap();
    match verdict.action {
        Action::Forward => Ok(original.to_owned()),
        Action::Replace(edited) => Ok(edited),
        Action::Respond(refusal) => Err(refusal.body),
    }
}

fn stream(exchange: &mut Exchange, store: &mut Store, chunks: &[String], report: &mut Value) -> String {
    let mut emitted = String::new();
    for (index, chunk) in chunks.iter().enumerate() {
        let step = exchange.post_call_chunk(chunk, index + 1 == chunks.len());
        let step = store.settle(exchange, step);
        emitted.push_str(str::from_utf8(&step.emit).unwrap());
        if let Next::Done(verdict) = step.next {
            *report = serde_json::from_str(&verdict.report).unwrap();
            return emitted;
        }
    }
    panic!("the stream has no verdict")
}

fn run(guard: &Guard, store: &mut Store, traffic: &Traffic) -> Seen {
    // No policy here names a service, so one that needs a judge or a person can only be replayed.
    let is_live = guard.check_services(&[]).is_ok();
    let is_monitor = serde_json::from_str::<Value>(&guard.describe()).unwrap()["mode"] == "monitor";
    let mut exchange = guard.begin(Context {
        request_id: "case".to_owned(),
        services: vec!["store".to_owned()],
        live: is_live,
        ..Context::new(traffic.dialect)
    });
    let mut report = Value::Null;
    let step = exchange.pre_call(traffic.request.clone());
    let step = store.settle(&mut exchange, step);
    let passed_on = match finish(step, traffic.payload(), &mut report) {
        Ok(text) => text,
        Err(reply) => return Seen { report, passed_on: None, reply, is_live, is_monitor },
    };
    let reply = match &traffic.reply {
        Reply::None => String::new(),
        Reply::Whole(body) => {
            let step = exchange.post_call(body.clone());
            finish(store.settle(&mut exchange, step), body, &mut report).unwrap_or_else(|refusal| refusal)
        }
        Reply::Streamed(chunks) => stream(&mut exchange, store, chunks, &mut report),
    };
    Seen { report, passed_on: Some(passed_on), reply, is_live, is_monitor }
}

/// Runs the turns until one is refused, and gives them as one exchange.
fn run_chain(guard: &Guard, turns: &[Traffic]) -> Result<Seen, String> {
    let (mut store, mut earlier) = (Store::default(), None);
    for (number, turn) in turns.iter().enumerate() {
        let mut seen = run(guard, &mut store, turn);
        let known_turns = seen.report["earlier_turns"].as_u64().unwrap_or(0);
        if known_turns != number as u64 || seen.report.get("history").is_some() {
            return Err(format!("turn {number} lacks its history: {}", seen.report));
        }
        let (is_refused, is_last) = (seen.passed_on.is_none(), number + 1 == turns.len());
        if !is_refused && !is_last && !matches!(&turn.reply, Reply::Whole(reply) if *reply == seen.reply) {
            return Err(format!("a past call was stopped, so the case needs `past_call`: {}", seen.report));
        }
        if let Some(earlier) = earlier.take() {
            chains::add_earlier(&mut seen, &earlier);
        }
        if is_refused || is_last {
            return Ok(seen);
        }
        earlier = Some(seen);
    }
    Err("the chain has no turns".to_owned())
}

fn check_translations(case: &Value, report: &Value) -> Result<(), String> {
    report["findings"].as_array().unwrap().iter().try_for_each(|finding| {
        let [english, chinese, tool] =
            ["message", "message_zh", "tool"].map(|key| finding[key].as_str().unwrap_or_default());
        // Most findings come again in every dialect.
        if !TRANSLATED.with_borrow_mut(|seen| seen.insert(format!("{} {tool} {chinese}", finding["action"])))
        {
            return Ok(());
        }
        translation::check(english, chinese, &read_policy(case["policy"].as_str().unwrap()).text)?;
        let stopped = match finding["action"].as_str() {
            Some("deny") => refusals::blocked,
            Some("review") => refusals::held,
            _ => return Ok(()),
        };
        let refusal =
            |words, language| stopped(refusals::call_to(tool), Message::verbatim(words)).text(language);
        translation::check_as_result(
            &refusal(english, Language::English),
            &refusal(chinese, Language::Chinese),
        )
    })
}

fn check_form(guard: &Guard, case: &Value, sent: &Traffic, expected: &Traffic) -> Result<(), String> {
    let compare = |expected: &Traffic, seen: Seen| {
        expectations::check(case, expected, &seen)
            .and_then(|()| check_translations(case, &seen.report))
            .map_err(|fault| format!("{fault}\nreport: {:.2000}", seen.report.to_string()))
    };
    compare(expected, run(guard, &mut Store::default(), sent))?;
    for (sent, expected) in chains::forms(case, sent).into_iter().zip(chains::forms(case, expected)) {
        run_chain(guard, &sent)
            .and_then(|seen| compare(&chains::as_one(&expected), seen))
            .map_err(|fault| format!("as a chain of {} turns, {fault}", sent.len()))?;
    }
    Ok(())
}

fn check(case: &Case) -> Result<(), Failed> {
    let (given, edited) = (case.given(), case.edited());
    let policy = given["policy"].as_str().unwrap();
    let forms: Vec<_> = traffic::forms(&given).into_iter().zip(traffic::forms(&edited)).collect();
    assert!(!forms.is_empty(), "no dialect can express the case");
    GUARDS.with_borrow_mut(|guards| {
        let guard = guards.entry(policy.to_owned()).or_insert_with(|| load(policy));
        for (sent, expected) in forms {
            check_form(guard, &given, &sent, &expected)
                .map_err(|fault| format!("in {:?}, {fault}", sent.dialect))?;
        }
        Ok(())
    })
}

fn main() {
    let trials = case::read_all().into_iter().map(|case| Trial::test(case.id.clone(), move || check(&case)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
