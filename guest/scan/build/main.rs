//! Checks the built-in patterns and data files, and writes the tables that are made from them.
//!
//! A mistake in any of them would turn a rule off in silence, so it fails the build instead.

mod characters;
mod concepts;
#[path = "../src/fold/forms.rs"]
mod forms;
#[allow(dead_code, reason = "the build only writes the table")]
#[path = "../src/fold/layout.rs"]
mod layout;
#[allow(dead_code, reason = "the build only compiles the patterns")]
#[path = "../src/patterns/mod.rs"]
mod patterns;
mod secret_rules;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use patterns::{output, phrases};

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    characters::write_table(&out)?;

    let of_phrases = phrases::RULES.iter().map(|rule| &rule.pattern).chain([&phrases::NOT_A_REQUEST]);
    for pattern in of_phrases.chain(output::ALL.iter().copied()) {
        patterns::compile(pattern.source).map_err(|error| format!("src/patterns: {error}"))?;
    }

    // `Triggers` numbers its words in one byte.
    if phrases::RULES.iter().map(|rule| rule.triggers.len()).sum::<usize>() > usize::from(u8::MAX) {
        return Err("src/patterns: the phrase rules have more than 255 trigger words".into());
    }

    concepts::check(include_str!("../data/concepts.txt"))
        .map_err(|error| format!("data/concepts.txt: {error}"))?;

    let rules = secret_rules::read(include_str!("../data/secrets.yaml"))
        .map_err(|error| format!("data/secrets.yaml: {error}"))?;
    fs::write(out.join("secret_rules.rs"), secret_rules::to_rust(&rules))?;

    // An evaluation builds the guest with weights that never saw the data it is measured on.
    // Their size is checked where they are included.
    println!("cargo::rerun-if-env-changed=TOOLRAIL_WEIGHTS");
    let weights =
        env::var("TOOLRAIL_WEIGHTS").unwrap_or(env::var("CARGO_MANIFEST_DIR")? + "/data/weights.bin");
    println!("cargo::rustc-env=TOOLRAIL_WEIGHTS={weights}");
    Ok(())
}
