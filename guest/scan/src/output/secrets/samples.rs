//! Runs the samples of `data/secrets.yaml`, whose first lines explain the notation.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::formats::{FORMATS, formats_to_run};
use crate::fields::walk;
use crate::output::{Label, OutputRails, Pii, redact};

/// Each sample is tried with this many different random characters.
const ROUNDS: u64 = 5;

#[derive(Deserialize)]
struct RuleFile {
    formats: Vec<Samples>,
    general: Samples,
}

#[derive(Deserialize)]
struct Samples {
    matches: Vec<String>,
    ignores: Vec<String>,
}

fn rule_file() -> RuleFile {
    serde_saphyr::from_str(include_str!("../../../data/secrets.yaml")).unwrap()
}

fn expand(sample: &str, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let slot = regex::Regex::new(r"‹(\w+) ([^›]+)›").unwrap();
    let expanded = slot.replace_all(sample, |slot: &regex::Captures<'_>| {
        let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
        let upper = lower.to_uppercase();
        let alphabet = match &slot[1] {
            "encoded" => return STANDARD.encode(&slot[2]),
            "digits" => digits.to_owned(),
            "hex" => format!("{digits}abcdef"),
            "lower" => format!("{digits}{lower}"),
            "upper" => format!("{digits}{upper}"),
            "letters" => format!("{lower}{upper}"),
            "alnum" => format!("{digits}{lower}{upper}"),
            "base64" => format!("{digits}{lower}{upper}+/"),
            literal => literal.to_owned(),
        };
        (0..slot[2].parse().unwrap()).map(|_| char::from(random.choice(alphabet.bytes()).unwrap())).collect()
    });
    expanded.replace("‹dashes›", "-----")
}

/// The text of a sample, and the range of its secret.
fn unmark(sample: &str) -> (String, Range<usize>) {
    let text = sample.replace(['«', '»'], "");
    match sample.find('«').zip(sample.find('»')) {
        Some((start, end)) => (text, start..end - '«'.len_utf8()),
        None => (text, 0..sample.len()),
    }
}

/// Whether a secret is found when the text is taken apart into fields, as the engine does.
fn is_found_in_fields(text: &str) -> bool {
    let rails = OutputRails { pii: vec![Pii::Secret], url_allowlist: None };
    let mut reader = rails.reader();
    let edited = walk(text, "", &mut |field| {
        let mut leaks = reader.find_in(&field);
        leaks.retain(|leak| leak.rule == "secret");
        redact(field.text, &leaks)
    });
    edited.is_some()
}

fn check(samples: &Samples, failures: &mut Vec<String>) {
    for seed in 0..ROUNDS {
        for sample in &samples.matches {
            let (text, range) = unmark(&expand(sample, seed));
            let found = super::find(Label::None, &text);
            if found != [range] {
                let found: Vec<_> = found.into_iter().map(|range| text.get(range)).collect();
                failures.push(format!("{sample:?} gave {found:?}"));
            } else if !is_found_in_fields(&text) {
                failures.push(format!("{sample:?} is missed when it is read as fields"));
            }
        }
        for sample in &samples.ignores {
            let text = expand(sample, seed);
            if !super::find(Label::None, &text).is_empty() || is_found_in_fields(&text) {
                failures.push(format!("{sample:?} is taken for a secret"));
            }
        }
    }
}

#[test]
fn every_sample_gives_its_secret_and_nothing_else() {
    let (file, mut failures) = (rule_file(), Vec::new());
    for samples in file.formats.iter().chain([&file.general]) {
        check(samples, &mut failures);
    }
    failures.sort();
    failures.dedup();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Otherwise the general rule could hide that a format is broken, or that its keyword is wrong.
#[test]
fn every_format_finds_its_own_samples() {
    for (format, samples) in FORMATS.iter().zip(rule_file().formats) {
        for sample in &samples.matches {
            let (text, range) = unmark(&expand(sample, 0));
            assert!(formats_to_run(&text).any(|it| std::ptr::eq(it, format)), "{sample:?} has no keyword");
            assert_eq!(format.find(&text), [range], "{sample:?}");
        }
    }
}

#[test]
fn a_text_without_keywords_compiles_no_format() {
    assert_eq!(formats_to_run("Mei prefers oolong tea, and her office is in Taichung.").count(), 0);
}
