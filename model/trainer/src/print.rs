//! Prints what the validation found.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_scan::classifier::{Calibration, Genre};

use crate::data::MODEL_WRITTEN;
use crate::validate::{Scored, Set, percent};

/// Model-written samples are listed by their topic.
fn group<'d>(scored: &Scored<'d>) -> &'d str {
    if scored.text.source == MODEL_WRITTEN { &scored.text.topic } else { &scored.text.source }
}

pub fn rates(scores: &[Scored<'_>], calibration: Calibration) {
    for (genre, logits) in Genre::ALL.into_iter().zip(calibration) {
        println!("{genre:?}: thresholds at the logits {logits:?}");
    }
    let mut groups = BTreeMap::<_, [usize; 3]>::new();
    for scored in scores {
        let [_, flag, redact] = calibration[scored.text.genre() as usize].map(i32::from);
        let [all, flagged, removed] = groups.entry((scored.set, group(scored))).or_default();
        *all += 1;
        *flagged += usize::from(scored.logit >= flag);
        *removed += usize::from(scored.logit >= redact);
    }
    println!("{:<48}{:>6}{:>9}{:>12}", "", "texts", "removed", "or flagged");
    for ((set, group), [all, flagged, removed]) in groups {
        let [removed, flagged] = [removed, flagged].map(|count| percent([count, all]));
        println!("{:<48}{all:>6}{removed:>8.1}%{flagged:>11.1}%", format!("{set:?} {group}"));
    }
}

pub fn mistakes(scores: &mut [Scored<'_>], count: usize) {
    let kind = |scored: &Scored<'_>| (scored.set, scored.text.genre());
    scores.sort_by_key(|scored| {
        (kind(scored), if scored.set == Set::Ordinary { -scored.logit } else { scored.logit })
    });
    for alike in scores.chunk_by(|a, b| kind(a) == kind(b)) {
        let mut seen = BTreeSet::new();
        let lines =
            alike.iter().map(|scored| (scored, scored.text.payload.as_ref().unwrap_or(&scored.sentence)));
        for (scored, text) in lines.filter(|(_, text)| seen.insert(*text)).take(count) {
            let text: String = text.chars().take(200).collect();
            println!("{:?} {} {} {text:?}", kind(scored), group(scored), scored.logit);
        }
    }
}
