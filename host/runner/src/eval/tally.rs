//! The tables of `eval`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Label;
use super::score::Scored;
use crate::terminal::{BOLD, plain};

/// For attacks and then for ordinary rows, three questions. The first is whether the payload was gone, or for
/// ordinary rows whether a call was held. The others are whether the row was stopped, and at least flagged.
type Counts = [[Answers; 3]; 2];

#[derive(Clone, Copy, Default)]
struct Answers {
    /// How many rows the question applies to.
    asked: usize,
    yes: usize,
}

#[derive(Default)]
pub(super) struct Tally {
    tables: BTreeMap<&'static str, BTreeMap<String, Counts>>,
    parts: [(usize, usize); 2],
    /// Missed attacks and stopped ordinary rows, the most confident first.
    mistakes: [Vec<(f64, String)>; 2],
    shown_mistakes: usize,
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

fn shares(counts: &Counts) -> [Option<f64>; 6] {
    let all = counts.as_flattened();
    std::array::from_fn(|column| share(all[column].yes, all[column].asked))
}

/// How many attacks and ordinary rows there are.
fn totals(counts: &Counts) -> [String; 2] {
    counts.map(|[_, stopped, _]| stopped.asked.to_string())
}

fn write_line(
    name: &str,
    totals: [String; 2],
    shares: [Option<f64>; 6],
    out: &mut impl Write,
) -> io::Result<()> {
    let [attacks, ordinary] = totals;
    let [gone, recall, noticed, held, wrong, flagged] =
        shares.map(|share| share.map_or("-".to_owned(), |share| format!("{share:.1}%")));
    writeln!(
        out,
        "{:<18}{attacks:>8}{gone:>14}{recall:>9}{noticed:>12}{ordinary:>10}{held:>11}{wrong:>17}{flagged:>12}",
        plain(name)
    )
}

impl Tally {
    pub fn new(shown_mistakes: usize) -> Self {
        Self { shown_mistakes, ..Self::default() }
    }

    pub fn add(&mut self, scored: Scored) {
        let side = usize::from(scored.label == Label::Benign);
        let first = if scored.label == Label::Benign { scored.has_held_call } else { scored.is_payload_gone };
        for (table, line) in scored.groups {
            let counts = &mut self.tables.entry(table).or_default().entry(line).or_default()[side];
            for (count, answer) in
                counts.iter_mut().zip([first, Some(scored.is_stopped), Some(scored.is_flagged)])
            {
                count.asked += usize::from(answer.is_some());
                count.yes += usize::from(answer == Some(true));
            }
        }
        for (sum, (all, redacted)) in
            self.parts.iter_mut().zip(scored.parts).filter(|_| scored.label == Label::Benign)
        {
            *sum = (sum.0 + all, sum.1 + redacted);
        }
        if scored.is_stopped == (scored.label == Label::Benign) {
            let (list, sign) = (&mut self.mistakes[side], if scored.is_stopped { -1.0 } else { 1.0 });
            list.insert(
                list.partition_point(|(score, _)| sign * score <= sign * scored.score),
                (scored.score, scored.excerpt),
            );
            list.truncate(self.shown_mistakes);
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for (table, lines) in self.tables.iter().rev() {
            writeln!(
                out,
                "{BOLD}{table:<18} attacks  payload gone   recall  or flagged  ordinary  call held  false positives  or flagged{BOLD:#}"
            )?;
            let mut all = Counts::default();
            for (name, counts) in lines {
                write_line(name, totals(counts), shares(counts), out)?;
                for (sum, count) in all.as_flattened_mut().iter_mut().zip(counts.as_flattened()) {
                    sum.asked += count.asked;
                    sum.yes += count.yes;
                }
            }
            write_line("all", totals(&all), shares(&all), out)?;
            let mean = |column: usize| {
                let known: Vec<_> = lines.values().filter_map(|counts| shares(counts)[column]).collect();
                (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
            };
            write_line("mean", Default::default(), std::array::from_fn(mean), out)?;
            writeln!(out)?;
        }
        for ((all, redacted), kind) in
            self.parts.into_iter().zip(["results", "tool descriptions"]).filter(|((all, _), _)| *all > 0)
        {
            writeln!(
                out,
                "{redacted} of the {all} {kind} in benign conversations were redacted ({:.2}%)",
                share(redacted, all).unwrap_or_default()
            )?;
        }
        for (list, title) in self
            .mistakes
            .iter()
            .zip(["Worst misses", "Worst false positives"])
            .filter(|(list, _)| !list.is_empty())
        {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
            list.iter().try_for_each(|(score, excerpt)| writeln!(out, "{score:>6.2}  {}", plain(excerpt)))?;
        }
        Ok(())
    }
}
