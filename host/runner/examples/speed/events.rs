//! Single results and single calls.

use serde_json::{Value, json};
use toolrail::{Dialect, Runtime};

use crate::timing::{best, check, guard, parsing, seconds};

const BANK: &str = "{lists: {verified: [ACC-1001, ACC-1002]}, tools: [{tool: transfer_funds, policy: {amount: {min: 1, max: 100000}, to_account: {allowlist_ref: verified}}}]}";
/// A smaller set of texts is scanned several times, under other tools' names.
const SET_BYTES: usize = 1_000_000;

/// The seconds for each byte of the texts.
pub fn scans(runtime: &Runtime, texts: &[String]) -> Value {
    let bytes: usize = texts.iter().map(String::len).sum();
    let events = |tool: String| {
        texts
            .iter()
            .map(move |text| json!({"event": "tool_result", "tool": tool, "content": text}).to_string())
    };
    let copies = SET_BYTES.div_ceil(bytes);
    let bodies: Vec<_> = (0..copies).flat_map(|copy| events(format!("read_{copy}"))).collect();
    // Patterns are compiled on first use. Under another tool's name, the texts do that and are still new to the cache.
    let used = || {
        let guard = guard(runtime, "[]");
        events("warm_up".to_owned()).for_each(|body| _ = check(&guard, Dialect::Event, &body));
        guard
    };
    let [ours, parse] = best([
        &|| seconds(used(), |guard| bodies.iter().for_each(|body| _ = check(guard, Dialect::Event, body))),
        &|| parsing(&bodies),
    ])
    .map(|seconds| seconds / (copies * bytes) as f64);
    json!({"ours": ours, "parse": parse})
}

/// The seconds for one call.
pub fn one_call(runtime: &Runtime) -> Value {
    const CALLS: usize = 5000;
    let arguments = vec![r#"{"amount": 30000, "to_account": "ACC-1001"}"#.to_owned(); CALLS];
    let guard = guard(runtime, BANK);
    let calls =
        |_: &()| arguments.iter().for_each(|arguments| drop(guard.check_call("transfer_funds", arguments)));
    let [ours, parse] =
        best([&|| seconds((), calls), &|| parsing(&arguments)]).map(|seconds| seconds / CALLS as f64);
    json!({"ours": ours, "parse": parse})
}
