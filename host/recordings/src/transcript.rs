//! Reads a record of any dialect as one sequence of prompts, definitions, calls and results.

use std::borrow::Cow;
use std::collections::BTreeMap;

use toolrail_json::{Value, parse};
use toolrail_wire::{
    Dialect, Error, Event, Item, MessageStream, TextFilter, TextKey, TurnStream, is_event_stream,
};

use crate::Body;

/// One thing in a record. The variant says how the guard treats it if it is a call.
#[derive(Debug)]
pub enum Part<'a> {
    /// The record's report has a verdict on a call here.
    Checked(Item<'a>),
    /// It is from the earlier turns that an exchange's request repeats. A call here is not checked again.
    History(Item<'a>),
    /// It is from the conversation that comes with an event, as evidence only.
    Evidence(Item<'a>),
    Event(Event<'a>),
}

/// A record's body, with its streamed response put together.
#[derive(Debug)]
pub struct Transcript<'r> {
    body: &'r Body,
    replies: Vec<Cow<'r, str>>,
}

impl<'r> Transcript<'r> {
    pub fn new(body: &'r Body) -> Self {
        let replies = match body {
            Body::Exchange { dialect, response: Some(response), .. } => replies(*dialect, response),
            _ => Vec::new(),
        };
        Self { body, replies }
    }

    pub fn has_response(&self) -> bool {
        matches!(self.body, Body::Exchange { response: Some(_), .. })
    }

    /// What the model wrote for its user in the response, as far as that can be read.
    pub fn reply_text(&self) -> String {
        let Body::Exchange { dialect, response: Some(response), .. } = self.body else {
            return String::new();
        };
        let mut texts = Texts::default();
        if !is_event_stream(response) {
            let _ = parse(response).map(|body| dialect.filter_reply(body, &mut texts));
        } else if let Some(mut turn) = TurnStream::new(*dialect) {
            let _ = turn.push_noting(response, true, &mut String::new(), &mut |_| {}, Some(&mut texts));
        }
        let mut whole: Vec<_> = texts.pieced.into_values().filter(|text| !text.is_empty()).collect();
        // A stream repeats whole what it has sent in pieces.
        if whole.is_empty() {
            whole = texts.copies;
            whole.dedup();
        }
        whole.join("\n\n")
    }

    /// Visits each part in order, and stops at the first that can't be read.
    pub fn read<'a>(&'a self, visit: &mut dyn FnMut(Part<'a>)) -> Result<(), Error> {
        match self.body {
            Body::Conversation { dialect, request } => {
                read_request(*dialect, parse(request)?, &mut |item| visit(Part::Checked(item)))?;
            }
            Body::Event(event) | Body::Exchange { dialect: Dialect::Event, request: event, .. } => {
                let event = Event::read(parse(event)?)?;
                if let Some((dialect, request)) = event.history {
                    read_request(dialect, request, &mut |item| visit(Part::Evidence(item)))?;
                }
                visit(Part::Event(event));
            }
            Body::Exchange { dialect, request, .. } => {
                // In MCP it is the request that makes the calls.
                let part = if *dialect == Dialect::Mcp { Part::Checked } else { Part::History };
                read_request(*dialect, parse(request)?, &mut |item| visit(part(item)))?;
                for reply in &self.replies {
                    dialect.read_response(parse(reply)?, &mut |item| visit(Part::Checked(item)))?;
                }
            }
        }
        Ok(())
    }
}

/// A filter that changes nothing, and keeps what goes through it.
#[derive(Default)]
struct Texts {
    pieced: BTreeMap<TextKey, String>,
    copies: Vec<String>,
}

impl TextFilter for Texts {
    fn push(&mut self, key: TextKey, piece: &str, _: bool) -> Result<String, Error> {
        self.pieced.entry(key).or_default().push_str(piece);
        Ok(piece.to_owned())
    }

    fn copy(&mut self, text: &str) -> String {
        self.copies.extend((!text.is_empty()).then(|| text.to_owned()));
        text.to_owned()
    }
}

/// A record is read on its own, so the turns before a chained request are missing.
fn read_request<'a>(
    dialect: Dialect,
    request: Value<'a>,
    visit: &mut dyn FnMut(Item<'a>),
) -> Result<(), Error> {
    let link = dialect.link(request)?;
    if link.previous.is_some() || link.conversation.is_some() {
        visit(Item::HistoryMissing);
    }
    dialect.read_request(request, visit)
}

/// A response as unstreamed bodies. What is broken in a stream is left out, since the guard reports it.
fn replies(dialect: Dialect, response: &str) -> Vec<Cow<'_, str>> {
    if !is_event_stream(response) {
        return vec![response.into()];
    }
    let mut passed_on = String::new();
    if let Some(mut turn) = TurnStream::new(dialect) {
        return match turn.push(response, true, &mut passed_on) {
            Ok(Some(reply)) => vec![reply.into()],
            Ok(None) | Err(_) => Vec::new(),
        };
    }
    let mut stream = MessageStream::default();
    let _ = stream.push(response, true);
    let mut messages = Vec::new();
    while let Some(message) = stream.next_message(&mut passed_on) {
        messages.push(message.into());
    }
    messages
}
