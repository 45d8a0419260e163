//! Toolrail's side of `make bench`: `speed TEXTS.json PART` prints timings as JSON, for tests/bench/speed.py.
//!
//! TEXTS.json maps the name of a set to its tool results, as tests/bench/documents.py makes them.

mod agents;
mod events;
mod growth;
mod memory;
mod timing;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde_json::json;
use toolrail::Runtime;

/// About a megabyte of the texts, as one text that is in no format.
fn prose(texts: &[String]) -> String {
    let mut all = String::from("Notes.\n\n");
    for text in texts.iter().filter(|text| text.starts_with(char::is_alphabetic)) {
        if all.len() < 1_000_000 {
            all.extend([text, "\n\n"]);
        }
    }
    all
}

fn main() -> Result<()> {
    let [_, file, part] = &Vec::from_iter(std::env::args())[..] else {
        bail!("name the file of texts and a part")
    };
    let sets: BTreeMap<String, Vec<String>> = serde_json::from_slice(&std::fs::read(file)?)?;
    let set = |name: &str| sets.get(name).with_context(|| format!("there is no set `{name}`"));
    let (runtime, english) = (&Runtime::embedded()?, set("English")?);
    let base64: String =
        set("Base64")?.iter().filter(|text| !text.contains('\n')).map(String::as_str).collect();
    let measured = match part.as_str() {
        "call" => events::one_call(runtime),
        "agents" => [1, 30]
            .map(|at_once| (at_once.to_string(), agents::turns(runtime, english, at_once)))
            .into_iter()
            .collect(),
        "replies" => agents::by_reply(runtime, english),
        "growth" => growth::scaling(runtime, &prose(english), &base64),
        "memory" => {
            json!(memory::by_shape(runtime, &prose(english), &prose(set("Chinese documents")?), &base64))
        }
        name => events::scans(runtime, set(name)?),
    };
    println!("{measured}");
    Ok(())
}
