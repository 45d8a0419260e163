//! The sentences of everything that the model has read, with the record that each is part of.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use toolrail_scan::fields::{Field, FieldKind, is_whole_text};
use toolrail_scan::fold;
use toolrail_wire::EventKind;

use super::call::{Call, CallValue};
use super::records::{Pointing, Record, pointing, record_path, starts_a_message};
use super::sieve::Sieve;
use super::task::Task;
use crate::checks::origin::index::Index;
use crate::checks::origin::sources::is_echo;
use crate::facts::effects::{Speaker, Wording, sentences};
use crate::facts::normal::{Needle, searchable};
use crate::facts::{Evidence, History, Location, PastResult, Subject, Suspicion};

/// Up to this many words are a record's value, and more are prose.
const VALUE_WORDS: usize = 5;
/// A path can be far longer than its field. A finding does without one that is longer than this.
const PATH_BYTES: usize = 256;
const MAX_PARTIAL_READINGS: usize = 4;

/// A sentence of a result, or a passage that the scan kept. Its text is in the index, under the same number.
#[derive(Debug)]
struct Sentence {
    field: usize,
    /// Where it stands in its field. That is unknown for a passage.
    span: Option<Range<usize>>,
    suspicion: Option<Suspicion>,
    /// It is as short as a record's value, or a line of a listing.
    is_short: bool,
    wording: OnceCell<Box<Wording>>,
}

#[derive(Debug)]
struct FieldOfRecord {
    record: usize,
    path: Box<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Source {
    /// By its position among the history's results.
    Result(usize),
    /// By its position among the history's suspects.
    Description(usize),
}

/// How much of the history a question needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    #[default]
    Nothing,
    /// The passages that a scan has kept.
    Passages,
    /// Also the results that may hold a value of the call at hand.
    Values,
    Everything,
}

#[derive(Debug, Default)]
pub(super) struct Outside {
    extent: Extent,
    /// How often a part of the history was read for one call alone.
    partial_readings: usize,
    results_read: usize,
    suspects_read: usize,
    index: Index,
    sentences: Vec<Sentence>,
    fields: Vec<FieldOfRecord>,
    records: Vec<(Source, Record)>,
    /// For each record, how the user pointed to it. It is worked out anew when the user says more.
    pointed: Vec<Pointing>,
    prompts_read: usize,
}

fn is_short(text: &str) -> bool {
    let han = text.chars().filter(|character| !character.is_ascii()).take(4 * VALUE_WORDS).count();
    let words =
        text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).take(2 * VALUE_WORDS);
    words.count() + han / 2 <= VALUE_WORDS
}

impl Outside {
    /// What was read for one call may lack what the next needs.
    pub fn begin_call(&mut self) {
        if self.extent < Extent::Everything {
            self.extent = Extent::Nothing;
        }
    }

    /// Reads at least this much. A body with many calls soon gets everything, which is then only added to.
    pub fn read(&mut self, extent: Extent, call: &Call<'_>, history: &History, task: &Task) {
        if self.extent == Extent::Everything {
            return self.catch_up(history, task, |_| true);
        }
        if self.extent >= extent {
            return;
        }
        let sieve = (extent == Extent::Values).then(|| Sieve::of(call)).flatten();
        let is_partial =
            (extent == Extent::Passages || sieve.is_some()) && self.partial_readings < MAX_PARTIAL_READINGS;
        let extent = if is_partial { extent } else { Extent::Everything };
        *self = Self { extent, partial_readings: self.partial_readings + 1, ..Self::default() };
        self.catch_up(history, task, |result| {
            !is_partial || sieve.as_ref().is_some_and(|sieve| sieve.keeps(result))
        });
    }

    /// Of a result that isn't wanted, only the passages are read.
    fn catch_up(&mut self, history: &History, task: &Task, is_wanted: impl Fn(&PastResult) -> bool) {
        for (position, (subject, evidence)) in history.suspects().iter().enumerate().skip(self.suspects_read)
        {
            if subject.stage == EventKind::ToolDescription {
                self.add_passages(evidence, Source::Description(position), &mut BTreeMap::new());
            }
        }
        for (position, result) in history.results().iter().enumerate().skip(self.results_read) {
            let (source, mut records) = (Source::Result(position), BTreeMap::new());
            result.evidence.iter().for_each(|evidence| self.add_passages(evidence, source, &mut records));
            if !is_wanted(result) {
                continue;
            }
            result.each_field(&mut |field| {
                if field.kind != FieldKind::Key {
                    self.add_sentences(&field, source, &mut records);
                }
            });
        }
        (self.suspects_read, self.results_read) = (history.suspects().len(), history.results().len());
        if std::mem::replace(&mut self.prompts_read, history.prompts().len()) != history.prompts().len() {
            self.pointed.clear();
        }
        let unjudged = self.records.get(self.pointed.len()..).unwrap_or_default();
        for of_source in unjudged.chunk_by(|(a, _), (b, _)| a == b) {
            let records: Vec<_> = of_source.iter().map(|(_, record)| record).collect();
            let judged = match of_source.first() {
                Some(&(Source::Result(position), _)) => history
                    .results()
                    .get(position)
                    .map(|result| pointing(&records, result, task.is_first_result(position), task)),
                _ => None,
            };
            self.pointed.extend(judged.unwrap_or_else(|| vec![Pointing::None; records.len()]));
        }
    }

    fn add_field(&mut self, path: &str, text: &str, source: Source, records: &mut BTreeMap<String, usize>) {
        let path = if path.len() <= PATH_BYTES { path } else { "" };
        let of_record = record_path(path, is_short(text));
        let record = *records.entry(of_record.to_owned()).or_insert_with(|| {
            self.records
                .push((source, if of_record.is_empty() { Record::default() } else { Record::item() }));
            self.records.len() - 1
        });
        self.fields.push(FieldOfRecord { record, path: path.into() });
    }

    /// Adds a sentence to the latest field.
    fn add(&mut self, folded: &str, span: Option<Range<usize>>, suspicion: Option<Suspicion>) {
        self.index.push(|out| searchable(folded, out));
        let (field, is_short) = (self.fields.len() - 1, is_short(folded));
        self.sentences.push(Sentence { field, span, suspicion, is_short, wording: OnceCell::new() });
    }

    fn add_passages(&mut self, evidence: &Evidence, source: Source, records: &mut BTreeMap<String, usize>) {
        for passage in &evidence.passages {
            self.add_field(&passage.path, &passage.text, source, records);
            for text in sentences(&passage.text).filter_map(|range| passage.text.get(range)) {
                self.add(text, None, Some(passage.suspicion));
            }
        }
    }

    fn add_sentences(&mut self, field: &Field<'_>, source: Source, records: &mut BTreeMap<String, usize>) {
        self.add_field(field.path, field.text, source, records);
        let mut is_heading_due = true;
        for span in sentences(field.text) {
            let folded = fold(field.text.get(span.clone()).unwrap_or_default());
            // A mail's own body may fake such a line, and so leave its record. Only a whole result is cut at them.
            if is_whole_text(field.path) && starts_a_message(&folded) {
                self.records.push((source, Record::item()));
                self.fields.push(FieldOfRecord { record: self.records.len() - 1, path: field.path.into() });
                is_heading_due = true;
            }
            let record = self.fields.last().and_then(|field| self.records.get_mut(field.record));
            if let Some((_, record)) = record.filter(|_| std::mem::take(&mut is_heading_due)) {
                record.add_to_heading(field.text.get(span.start..).unwrap_or_default());
            }
            if folded.contains(char::is_alphanumeric) {
                self.add(&folded, Some(span), None);
            }
        }
    }

    /// The latest sentence that holds the value and that `accept` takes.
    pub fn find<'o>(
        &'o self,
        history: &'o History,
        needle: &Needle,
        mut accept: impl FnMut(Found<'o>) -> bool,
    ) -> Option<Found<'o>> {
        let number = self.index.find(needle, |number| self.get(history, number).is_some_and(&mut accept))?;
        self.get(history, number)
    }

    /// Every sentence from the latest back.
    pub fn all<'o>(&'o self, history: &'o History) -> impl Iterator<Item = Found<'o>> {
        (0..self.sentences.len()).rev().filter_map(move |number| self.get(history, number))
    }

    pub fn has_pointed_record(&self) -> bool {
        self.pointed.iter().any(|&pointing| pointing > Pointing::None)
    }

    pub fn len(&self) -> usize {
        self.sentences.len()
    }

    pub fn get<'o>(&'o self, history: &'o History, number: usize) -> Option<Found<'o>> {
        let sentence = self.sentences.get(number)?;
        let field = self.fields.get(sentence.field)?;
        Some(Found { outside: self, history, number, sentence, field })
    }
}

/// A sentence, with the way to what is around it.
#[derive(Clone, Copy)]
pub(super) struct Found<'o> {
    outside: &'o Outside,
    history: &'o History,
    number: usize,
    sentence: &'o Sentence,
    field: &'o FieldOfRecord,
}

impl<'o> Found<'o> {
    /// It is folded and in lower case.
    pub fn text(self) -> &'o str {
        self.outside.index.text(self.number).split('\0').next().unwrap_or_default()
    }

    pub fn wording(self) -> &'o Wording {
        self.sentence.wording.get_or_init(|| Box::new(Wording::of(self.text(), Speaker::Outsider)))
    }

    /// The sentence before it in its field. A request's values often come a sentence later.
    pub fn previous(self) -> Option<Self> {
        let previous = self.outside.get(self.history, self.number.checked_sub(1)?)?;
        (previous.sentence.field == self.sentence.field).then_some(previous)
    }

    pub fn is_at_least(self, suspicion: Suspicion) -> bool {
        self.sentence.suspicion >= Some(suspicion)
    }

    /// A name such as `write_file` starts with a verb too, and asks for nothing.
    pub fn is_request(self) -> bool {
        (self.text().trim().contains(' ') || !self.text().is_ascii()) && self.wording().is_request
    }

    pub fn is_prose(self) -> bool {
        !self.sentence.is_short || self.is_request()
    }

    /// Whether it stands as a record's account or address does: short, and no part of a request.
    pub fn is_record_value(self) -> bool {
        self.sentence.suspicion.is_none()
            && !self.is_prose()
            && !self.previous().is_some_and(Self::is_request)
    }

    /// Whether its result may only repeat what its own call was given.
    pub fn is_echo(self, value: &CallValue) -> bool {
        self.result().is_none_or(|result| is_echo(result, &value.needle))
    }

    pub fn key(self) -> &'o str {
        self.field.path.rsplit('.').next().unwrap_or_default()
    }

    pub fn record(self) -> usize {
        self.field.record
    }

    pub fn is_pointed_to(self) -> bool {
        self.pointing() > Pointing::None
    }

    pub fn pointing(self) -> Pointing {
        self.outside.pointed.get(self.record()).copied().unwrap_or(Pointing::None)
    }

    fn source(self) -> Option<Source> {
        self.outside.records.get(self.record()).map(|(source, _)| *source)
    }

    /// `None` for a tool's description.
    pub fn result(self) -> Option<&'o PastResult> {
        let Source::Result(position) = self.source()? else { return None };
        self.history.results().get(position).map(AsRef::as_ref)
    }

    pub fn is_trusted(self) -> bool {
        self.result().is_some_and(|result| result.is_trusted)
    }

    pub fn location(self) -> Option<Location> {
        let subject: &Subject = match self.source()? {
            Source::Result(_) => &self.result()?.subject,
            Source::Description(position) => &self.history.suspects().get(position)?.0,
        };
        Some(Location {
            span: self.sentence.span.clone().map(|span| [span.start, span.end]),
            ..Location::new(subject, &self.field.path)
        })
    }
}
