//! Trains the embedded classifier. `docs/model.md` describes the data and the method.

mod data;
mod examples;
mod network;
mod print;
mod validate;

use std::path::PathBuf;
use std::{fs, thread};

use anyhow::Result;
use clap::Parser;

use crate::data::{FOLDS, Passages, Text};
use crate::examples::Pool;
use crate::network::Network;

#[derive(Parser)]
struct Options {
    /// The open part of the corpus, as model/prepare.py writes it
    #[arg(long)]
    corpus: PathBuf,
    /// The folder of model-written samples
    #[arg(long, default_value = "model/samples/train")]
    samples: PathBuf,
    /// Where to write the weights
    #[arg(long, default_value = "guest/scan/data/weights.bin")]
    out: PathBuf,
    /// Sources that neither the weights nor the thresholds may see
    #[arg(long, value_delimiter = ',')]
    leave_out: Vec<String>,
    /// Print this many of each set's worst mistakes
    #[arg(long, default_value_t = 0)]
    mistakes: usize,
}

fn train<'d>(texts: impl Iterator<Item = &'d Text>) -> Network {
    Network::train(&Pool::new(&Passages::of(texts)))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut texts = data::load(&options.corpus, &options.samples)?;
    texts.retain(|text| !options.leave_out.contains(&text.source));
    let validate = |fold: usize| {
        let (unseen, seen): (Vec<_>, Vec<_>) = texts.iter().partition(|text| text.fold() == fold);
        validate::score(&train(seen.into_iter()), unseen.into_iter())
    };
    let (mut scores, network) = thread::scope(|scope| {
        let folds: Vec<_> = (0..FOLDS.len()).map(|fold| scope.spawn(move || validate(fold))).collect();
        let network = train(texts.iter());
        (
            folds.into_iter().flat_map(|fold| fold.join().expect("a fold panicked")).collect::<Vec<_>>(),
            network,
        )
    });
    let calibration = validate::calibration(&scores);
    fs::write(&options.out, network.quantise(calibration).to_bytes())?;
    print::rates(&scores, calibration);
    print::mistakes(&mut scores, options.mistakes);
    Ok(())
}
