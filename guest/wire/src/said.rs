//! The text that a model writes for its user, on its way through a filter that may hold some of it back.

use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Edits, Json, Kind, Value, parse};

use crate::sse::{DONE, SseEvent};
use crate::{Dialect, Result, anthropic, chat, gemini, interactions, responses};

/// Tells apart the texts of one reply, such as those of two choices or of two blocks.
pub type TextKey = (u64, u64);

pub trait TextFilter {
    /// Takes the next piece of a text, and gives what may go on now.
    fn push(&mut self, key: TextKey, piece: &str, is_last: bool) -> Result<String>;
    /// Takes a whole text, which a stream may have had in pieces before.
    fn copy(&mut self, text: &str) -> String;
}

/// What a body or an event holds of the model's texts.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Mark<'a> {
    Piece(TextKey, Value<'a>),
    Copy(Value<'a>),
    End(TextKey),
    EndOfAll,
}

/// Adds the marks of content that is one string, or a list of parts with a `text`.
pub(crate) fn mark_content<'a>(
    content: Value<'a>,
    mark: impl Fn(Value<'a>) -> Mark<'a>,
    marks: &mut Vec<Mark<'a>>,
) -> Result {
    if content.kind() == Kind::String {
        marks.push(mark(content));
    }
    for part in content.items() {
        let text = part.get("text")?;
        marks.extend((text.kind() == Kind::String).then(|| mark(text)));
    }
    Ok(())
}

/// The edits that the filter makes. A piece that is the last before its text's end takes what was held back.
fn filter_marks(marks: &[Mark<'_>], filter: &mut dyn TextFilter) -> Result<Edits> {
    let (mut ending, mut going_on, mut ends_all) = (BTreeSet::new(), BTreeSet::new(), false);
    let mut is_last = |mark: &Mark<'_>| match *mark {
        Mark::Piece(key, _) => ending.remove(&key) | (ends_all && going_on.insert(key)),
        Mark::End(key) => ending.insert(key),
        Mark::EndOfAll => std::mem::replace(&mut ends_all, true),
        Mark::Copy(_) => false,
    };
    let from_the_end: Vec<bool> = marks.iter().rev().map(&mut is_last).collect();
    let mut edits = Edits::default();
    for (mark, &is_last) in marks.iter().zip(from_the_end.iter().rev()) {
        let (value, passed) = match *mark {
            Mark::Piece(key, value) => (value, filter.push(key, &value.text(), is_last)?),
            Mark::Copy(value) => (value, filter.copy(&value.text())),
            Mark::End(_) | Mark::EndOfAll => continue,
        };
        if value.kind() == Kind::String && passed != value.text() {
            edits.replace(value.span(), Json::of(passed));
        }
    }
    Ok(edits)
}

impl Dialect {
    /// The edits that `filter` makes to the text of an unstreamed reply.
    pub fn filter_reply(self, body: Value<'_>, filter: &mut dyn TextFilter) -> Result<Edits> {
        let mut marks = Vec::new();
        match self {
            Self::OpenaiChat => chat::text::mark(body, &mut marks)?,
            Self::OpenaiResponses => responses::text::mark_response(body, &mut marks)?,
            Self::Anthropic => anthropic::text::mark_message(body, &mut marks)?,
            Self::Gemini => gemini::text::mark(body, &mut marks)?,
            Self::GeminiInteractions => interactions::text::mark_interaction(body, &mut marks)?,
            Self::Mcp | Self::Event => {}
        }
        marks.push(Mark::EndOfAll);
        filter_marks(&marks, filter)
    }

    fn mark_event<'a>(self, name: Option<&str>, data: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
        match self {
            Self::OpenaiChat => chat::text::mark(data, marks),
            Self::OpenaiResponses => responses::text::mark_event(data, marks),
            Self::Anthropic => anthropic::text::mark_event(name, data, marks),
            Self::Gemini => gemini::text::mark(data, marks),
            Self::GeminiInteractions => interactions::text::mark_event(data, marks),
            Self::Mcp | Self::Event => Ok(()),
        }
    }

    /// An event with only `text`. `earlier` is one that had a piece of the same text.
    fn text_event(self, key: TextKey, text: &str, earlier: Value<'_>) -> Result<SseEvent> {
        match self {
            Self::OpenaiResponses => Ok(responses::text::event(text, earlier)),
            Self::Anthropic => Ok(anthropic::text::event(key, text)),
            Self::Gemini => Ok(gemini::text::event(key, text)),
            Self::GeminiInteractions => Ok(interactions::text::event(key, text)),
            _ => chat::text::event(key, text, earlier),
        }
    }
}

/// Puts a stream's events through a filter.
#[derive(Debug, Default)]
pub(crate) struct FilteredEvents {
    /// For each text of which some may be held back, an event that had a piece of it.
    open: BTreeMap<TextKey, Json>,
    /// How many events were added. Responses numbers its events, so the later ones move up.
    added: u64,
}

impl FilteredEvents {
    /// What goes on in the place of `event`.
    pub fn take(
        &mut self,
        dialect: Dialect,
        mut event: SseEvent,
        filter: &mut dyn TextFilter,
    ) -> Result<Vec<SseEvent>> {
        if event.data == DONE {
            let mut events = self.finish(dialect, filter)?;
            events.push(event);
            return Ok(events);
        }
        let (data, mut marks) = (parse(&event.data)?, Vec::new());
        dialect.mark_event(event.name(), data, &mut marks)?;
        let edited = filter_marks(&marks, filter)?.apply(&event.data);
        let mut events = Vec::new();
        for mark in marks {
            match mark {
                Mark::Piece(key, _) if edited.is_some() => {
                    self.open.entry(key).or_insert_with(|| Json::of(data));
                }
                Mark::End(key) => events.extend(self.end(dialect, key, filter)?),
                Mark::EndOfAll => events.extend(self.finish(dialect, filter)?),
                Mark::Piece(..) | Mark::Copy(_) => {}
            }
        }
        let number =
            if self.added > 0 || !events.is_empty() { data.get("sequence_number")?.as_u64() } else { None };
        event.data = edited.unwrap_or(event.data);
        events.push(event);
        if let Some(number) = number {
            for (offset, event) in (self.added..).zip(&mut events) {
                event.data = parse(&event.data)?
                    .patch()
                    .set("sequence_number", number.saturating_add(offset))
                    .into_string();
                self.added = offset;
            }
        }
        Ok(events)
    }

    /// The events with all that is still held back.
    pub fn finish(&mut self, dialect: Dialect, filter: &mut dyn TextFilter) -> Result<Vec<SseEvent>> {
        let keys: Vec<_> = self.open.keys().copied().collect();
        keys.into_iter().filter_map(|key| self.end(dialect, key, filter).transpose()).collect()
    }

    fn end(
        &mut self,
        dialect: Dialect,
        key: TextKey,
        filter: &mut dyn TextFilter,
    ) -> Result<Option<SseEvent>> {
        let rest = filter.push(key, "", true)?;
        let earlier = self.open.remove(&key).filter(|_| !rest.is_empty());
        earlier.map(|earlier| dialect.text_event(key, &rest, earlier.value())).transpose()
    }
}
