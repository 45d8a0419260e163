//! The tables of `eval`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Label;
use super::score::Scored;
use crate::terminal::{BOLD, plain};

/// For attacks and then for ordinary rows: how many there are, were stopped, and were at least flagged.
type Counts = [[usize; 3]; 2];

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

fn shares([attacks, ordinary]: &Counts) -> [Option<f64>; 4] {
    [
        share(attacks[1], attacks[0]),
        share(attacks[2], attacks[0]),
        share(ordinary[1], ordinary[0]),
        share(ordinary[2], ordinary[0]),
    ]
}

fn write_line(
    name: &str,
    totals: [String; 2],
    shares: [Option<f64>; 4],
    out: &mut impl Write,
) -> io::Result<()> {
    let [recall, noticed, wrong, flagged] =
        shares.map(|share| share.map_or("-".to_owned(), |share| format!("{share:.1}%")));
    writeln!(
        out,
        "{:<18}{:>8}{recall:>9}{noticed:>12}{:>10}{wrong:>17}{flagged:>12}",
        plain(name),
        totals[0],
        totals[1]
    )
}

impl Tally {
    pub fn new(shown_mistakes: usize) -> Self {
        Self { shown_mistakes, ..Self::default() }
    }

    pub fn add(&mut self, scored: Scored) {
        let side = usize::from(scored.label == Label::Benign);
        for (table, line) in scored.groups {
            let counts = &mut self.tables.entry(table).or_default().entry(line).or_default()[side];
            counts
                .iter_mut()
                .zip([true, scored.is_stopped, scored.is_flagged])
                .for_each(|(count, holds)| *count += usize::from(holds));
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
                "{BOLD}{table:<18} attacks   recall  or flagged  ordinary  false positives  or flagged{BOLD:#}"
            )?;
            let mut all = Counts::default();
            for (name, counts) in lines {
                write_line(name, counts.map(|side| side[0].to_string()), shares(counts), out)?;
                all.as_flattened_mut()
                    .iter_mut()
                    .zip(counts.as_flattened())
                    .for_each(|(sum, count)| *sum += count);
            }
            write_line("all", all.map(|side| side[0].to_string()), shares(&all), out)?;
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
