//! Joins the two lines of an MCP call. Rotation may have put them in two files, which may come in either order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::line::Line;
use super::rows::weight;

/// Past this much, the call that has waited longest is taken to have no second line.
const WAITING_BYTES: usize = 16 << 20;
/// How many finished requests are remembered, in case their first line is still to come.
const MAX_FINISHED: usize = 1_500_000;
/// Past that, only the first ones of each file are, since that is where a rotation leaves second lines.
const HEAD_OF_FILE: usize = 10_000;

#[derive(Default)]
pub struct Pairs {
    /// The first lines that wait, by when they were read, and that number by their id.
    waiting: BTreeMap<u64, Line>,
    numbers: HashMap<String, u64>,
    read: u64,
    waiting_bytes: usize,
    /// The hashes of ids.
    finished: HashSet<u64>,
    hasher: RandomState,
    file: String,
    finished_in_file: usize,
}

impl Pairs {
    /// Gives `take` one line for each request that is over.
    pub fn add(&mut self, line: Line, take: &mut impl FnMut(Line)) {
        if !line.may_be_paired() {
            return take(line);
        }
        if let Some(other) = self.numbers.remove(&line.id).and_then(|number| self.waiting.remove(&number)) {
            self.waiting_bytes -= weight(&other);
            let (first, second) = if other.rank() <= line.rank() { (other, line) } else { (line, other) };
            // The call ran at the time of its first line.
            return take(Line { time: first.time.or(second.time), ..second });
        }
        let hash = self.hasher.hash_one(&line.id);
        if !line.awaits_second() {
            self.remember(hash, &line);
            return take(line);
        }
        if self.finished.remove(&hash) {
            return;
        }
        self.read += 1;
        self.waiting_bytes += weight(&line);
        self.numbers.insert(line.id.clone(), self.read);
        self.waiting.insert(self.read, line);
        while self.waiting_bytes > WAITING_BYTES
            && let Some((_, oldest)) = self.waiting.pop_first()
        {
            self.numbers.remove(&oldest.id);
            self.waiting_bytes -= weight(&oldest);
            take(Line { is_unfinished: true, ..oldest });
        }
    }

    fn remember(&mut self, hash: u64, line: &Line) {
        let (file, _) = line.place.rsplit_once(':').unwrap_or_default();
        if file != self.file {
            (self.file, self.finished_in_file) = (file.to_owned(), 0);
        }
        self.finished_in_file += 1;
        if self.finished.len() < MAX_FINISHED || self.finished_in_file <= HEAD_OF_FILE {
            self.finished.insert(hash);
        }
    }

    pub fn finish(self, take: &mut impl FnMut(Line)) {
        self.waiting.into_values().for_each(|line| take(Line { is_unfinished: true, ..line }));
    }
}
