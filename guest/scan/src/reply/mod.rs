//! Defuses links in a model's text while it streams.
//!
//! A client fetches an image as soon as it can draw it, so a link must be judged before its address goes out. All
//! other text goes on at once. The result is the same wherever the text is cut into pieces.

mod code;
mod finder;
mod pieces;
mod target;

use url::Url;

use self::code::Code;
use self::finder::{Finder, Kind, Start};
pub use self::pieces::{Piece, each_word, is_identifier, pieces};
use self::target::Target;

/// In a place that takes an address. It leads nowhere, and needs no quotes.
const IN_MARKUP: &str = "#link-removed-by-toolrail";
const IN_PROSE: &str = "(link removed by Toolrail)";
/// An address may have others inside it. Each is read to its end, so their depth is bounded.
const MAX_DEPTH: usize = 8;
/// A longer link that is unfinished is not read again for each new piece.
const EAGER_BYTES: usize = 2048;
const TOO_DEEP: &str = "url_disguised";

/// How an address is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Link,
    /// A client fetches it with no click.
    Image,
    /// The text ends inside its markup, and a client may join it with the next.
    Unfinished,
}

/// Gives the name of the rule that an address breaks, if it breaks one.
pub type Judge<'j> = &'j mut dyn FnMut(&Url, Usage) -> Option<&'static str>;

#[derive(Debug, Default)]
pub struct LinkFilter {
    text: String,
    finder: Finder,
    code: Code,
    /// How much of the text has gone out, or has been replaced.
    released: usize,
    /// The link whose end or whose surroundings are still to come, and how long the text must be to try it again.
    waiting: Option<(Start, usize)>,
    /// Where the links end that the next may be inside of.
    outer_ends: Vec<usize>,
    /// A `[label]: address` has gone out that an image must not use.
    has_unfit_definition: bool,
    /// The rule of each link that was defused.
    pub broken_rules: Vec<&'static str>,
}

/// More text must come before a link can be decided.
struct NotYet;

impl LinkFilter {
    /// Takes the next piece of the text, and gives what may go out now.
    pub fn push(&mut self, piece: &str, is_last: bool, judge: Judge<'_>) -> String {
        self.text.push_str(piece);
        let mut out = String::new();
        if !is_last && self.waiting.is_some_and(|(_, length)| self.text.len() < length) {
            return out;
        }
        while let Some(start) =
            self.waiting.take().map(|(start, _)| start).or_else(|| self.finder.next(&self.text))
        {
            if start.at < self.released || (start.kind == Kind::ImageLabel && !self.has_unfit_definition) {
                continue;
            }
            self.release(start.at, &mut out);
            if self.decide(start, is_last, judge, &mut out).is_err() {
                let held = self.text.len() - start.at;
                self.waiting = Some((start, self.text.len() + if held > EAGER_BYTES { held / 8 } else { 0 }));
                return out;
            }
        }
        self.release(self.text.len(), &mut out);
        out
    }

    fn release(&mut self, end: usize, out: &mut String) {
        out.push_str(self.text.get(self.released..end).unwrap_or_default());
        self.released = end;
    }

    fn decide(
        &mut self,
        start: Start,
        is_last: bool,
        judge: Judge<'_>,
        out: &mut String,
    ) -> Result<(), NotYet> {
        self.outer_ends.retain(|&end| end > start.at);
        let is_too_deep = self.outer_ends.len() >= MAX_DEPTH;
        let (range, broken) = if is_too_deep || start.kind == Kind::ImageLabel {
            (start.at..start.at, Some(if is_too_deep { TOO_DEEP } else { "url_smuggling" }))
        } else {
            let target = target::read(&self.text, start, is_last).ok_or(NotYet)?;
            let mut objection = |usage| target.urls.iter().find_map(|url| judge(url, usage));
            let broken = objection(if target.is_cut { Usage::Unfinished } else { start.usage });
            if start.kind == Kind::Definition && broken.is_none() {
                self.has_unfit_definition |= objection(Usage::Image).is_some();
            }
            (target.range, broken)
        };
        match broken {
            Some(rule) if !self.code.shows(&self.text, start.at, is_last).ok_or(NotYet)? => {
                self.release(range.start, out);
                let replacement = match start.kind {
                    Kind::Bare { .. } => IN_PROSE,
                    // With a space after its `!`, an image is a link.
                    Kind::ImageLabel => " ",
                    _ => IN_MARKUP,
                };
                out.push_str(replacement);
                self.code.replace(&range, replacement);
                self.released = range.end;
                self.broken_rules.push(rule);
            }
            _ if is_too_deep => {}
            _ => self.outer_ends.push(range.end),
        }
        Ok(())
    }
}

/// Every address in a text, as the filter would read it if a model quoted that text.
pub fn each_url(text: &str, visit: &mut dyn FnMut(&Url)) {
    each_target(text, &mut |_, target| target.urls.iter().for_each(&mut *visit));
}

/// Every link or image of a text that has no host, as an address on `base`.
pub fn each_relative_url(text: &str, base: &Url, visit: &mut dyn FnMut(&Url)) {
    each_target(text, &mut |kind, target| {
        let is_relative = target.urls.is_empty() && matches!(kind, Kind::Inline | Kind::Attribute);
        is_relative.then(|| base.join(&target.address).ok()).flatten().iter().for_each(&mut *visit);
    });
}

fn each_target(text: &str, visit: &mut dyn FnMut(Kind, &Target)) {
    let (mut finder, mut outer_ends) = (Finder::default(), Vec::new());
    while let Some(start) = finder.next(text) {
        outer_ends.retain(|&end| end > start.at);
        if outer_ends.len() < MAX_DEPTH
            && let Some(target) = target::read(text, start, true)
        {
            visit(start.kind, &target);
            outer_ends.push(target.range.end);
        }
    }
}
