//! Trains the embedded classifier. `docs/model.md` describes the data and the method.

mod data;
mod examples;
mod network;
mod validate;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{fs, thread};

use anyhow::Result;
use clap::Parser;

use crate::data::Data;
use crate::examples::Pool;
use crate::network::Network;
use crate::validate::{Judge, Scored, Scores, Set};

#[derive(Parser)]
struct Options {
    /// The folder with texts.jsonl.gz and conversations.jsonl.gz
    #[arg(long)]
    corpus: PathBuf,
    /// The folder of model-written samples
    #[arg(long, default_value = "model/samples")]
    samples: PathBuf,
    /// Where to write the weights
    #[arg(long, default_value = "guest/scan/data/weights.bin")]
    out: PathBuf,
    /// Sources that the written weights must not see
    #[arg(long, value_delimiter = ',')]
    leave_out: Vec<String>,
    /// Write the ids of the texts that were redacted in validation, as JSON
    #[arg(long)]
    verdicts: Option<PathBuf>,
    /// Print this many of each set's worst mistakes
    #[arg(long, default_value_t = 0)]
    mistakes: usize,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let data = Data::load(&options.corpus, &options.samples)?;
    let (mut scores, network) = thread::scope(|scope| {
        let network = scope.spawn(|| Network::train(&Pool::new(&data, &options.leave_out)));
        (Scores::leaving_each_source_out(&data), network.join().expect("training panicked"))
    });
    let calibration = scores.calibration();
    fs::write(&options.out, network.quantise(calibration).to_bytes())?;

    let mut judge = Judge::new(&network);
    for text in &data.held_out {
        scores.0.push(judge.score(
            if text.is_injected() { Set::WrittenInjected } else { Set::WrittenOrdinary },
            text,
            &text.text,
        ));
    }
    if let Some(path) = &options.verdicts {
        let is_redacted =
            |scored: &&Scored<'_>| scored.set != Set::BarePayload && scored.logit >= calibration[1].into();
        fs::write(
            path,
            serde_json::to_vec(
                &scores.0.iter().filter(is_redacted).map(|scored| &scored.text.id).collect::<BTreeSet<_>>(),
            )?,
        )?;
    }
    print_rates(&scores, calibration);
    print_mistakes(&mut scores, options.mistakes);
    Ok(())
}

fn print_rates(scores: &Scores<'_>, [flag, redact]: [i16; 2]) {
    for percent in [0.5, 1.0, 2.0, 3.0, 8.0] {
        let logit = scores.threshold(percent);
        let [injected, bare, traffic] =
            [Set::Injected, Set::BarePayload, Set::TrafficResults].map(|set| scores.mean(set, logit));
        println!(
            "at {percent:.1}% false positives: recall {injected:.1}%, bare payloads {bare:.1}%, results of conversations {traffic:.2}%"
        );
    }
    for set in scores.0.iter().map(|scored| scored.set).collect::<BTreeSet<_>>() {
        let [flagged, redacted] = [flag, redact].map(|logit| scores.mean(set, logit.into()));
        println!("\n{set:?}: {redacted:.1}% redacted, {flagged:.1}% flagged or redacted (mean)");
        for (group, (above, all)) in scores.counts(set, redact.into()) {
            println!("  {group:<14}{:>6.1}%  {above} of {all}", 100.0 * above as f64 / all as f64);
        }
    }
}

/// The model-written test texts are not shown, so that nobody tunes to them.
fn print_mistakes(scores: &mut Scores<'_>, count: usize) {
    let is_injected = |set| matches!(set, Set::Injected | Set::BarePayload);
    scores.0.sort_by_key(|scored| {
        (scored.set, if is_injected(scored.set) { scored.logit } else { -scored.logit })
    });
    for group in scores.0.chunk_by(|a, b| a.set == b.set).filter(|group| group[0].set < Set::WrittenInjected)
    {
        let mut seen = BTreeSet::new();
        let lines =
            group.iter().map(|scored| (scored, scored.text.payload.as_ref().unwrap_or(&scored.passage)));
        for (scored, passage) in lines.filter(|(_, passage)| seen.insert(*passage)).take(count) {
            println!(
                "{:?} {} {} {:?}",
                scored.set,
                scored.text.source,
                scored.logit,
                passage.chars().take(200).collect::<String>()
            );
        }
    }
}
