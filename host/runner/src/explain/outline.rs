//! Knows where each key of a policy stands in its file, and quotes the lines around it.
//!
//! A key is named by its JSON pointer in the policy's long form, such as `/tools/0/policy/amount/max`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Range;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::Spanned;

/// How many lines of one value are quoted.
const MAX_LINES: usize = 8;
/// A longer line, as in a policy that is one line of JSON, is quoted only from the key on.
const LINE_BYTES: usize = 240;

/// The pointer to a member or an element of what `parent` points to.
pub fn below(parent: &str, key: impl ToString) -> String {
    format!("{parent}/{}", key.to_string().replace('~', "~0").replace('/', "~1"))
}

/// The reverse of [`below`].
pub fn split(pointer: &str) -> (&str, String) {
    let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
    (parent, key.replace("~1", "/").replace("~0", "~"))
}

#[derive(Serialize)]
pub struct QuotedLine {
    pub number: usize,
    pub text: String,
    /// False for a line that only shows what the key belongs to.
    pub is_cause: bool,
}

pub struct Outline {
    text: String,
    line_starts: Vec<usize>,
    spans: HashMap<String, Range<usize>>,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut outline = Self { text: text.to_owned(), line_starts, spans: HashMap::new() };
        // A bundle holds its lists, however long they are.
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_nodes: usize::MAX, max_events: usize::MAX },
        };
        if let Ok(root) = serde_saphyr::from_str_with_options::<Node>(text, options) {
            outline.add_children(if matches!(root, Node::List(_)) { "/tools" } else { "" }, &root);
        }
        outline
    }

    /// Returns where the last of them ends.
    fn add_children(&mut self, pointer: &str, node: &Node) -> usize {
        let children: Vec<_> = match node {
            Node::List(items) if !pointer.starts_with("/lists/") => items
                .iter()
                .enumerate()
                .map(|(index, item)| (below(pointer, index), span(item), item))
                .collect(),
            Node::Mapping(members) => {
                members.iter().map(|(key, value)| (below(pointer, &key.value), span(key), value)).collect()
            }
            _ => Vec::new(),
        };
        let mut last = 0;
        for (pointer, first, child) in children {
            let end = self.add_children(&pointer, &child.value).max(span(child).end).max(first.end);
            self.spans.insert(pointer, first.start..end);
            last = last.max(end);
        }
        last
    }

    /// The number of the line on which the key stands.
    pub fn line_of(&self, pointer: &str) -> Option<usize> {
        self.spans.get(pointer).map(|span| self.line_at(span.start))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// `None` for a line that is too long, or that holds the policy's one secret.
    fn whole_line(&self, number: usize) -> Option<&str> {
        let end = self.line_starts.get(number).copied().unwrap_or(self.text.len());
        let line = self.text[self.line_starts[number - 1]..end].trim_end();
        (line.len() <= LINE_BYTES && !line.contains("mask_salt")).then_some(line)
    }

    /// The key's own lines, below the first line of each thing that it is in.
    pub fn quote(&self, pointer: &str) -> Vec<QuotedLine> {
        let Some(span) = self.spans.get(pointer) else { return Vec::new() };
        let mut lines = BTreeMap::new();
        let mut parent = split(pointer).0;
        while !parent.is_empty() {
            if let Some(number) = self.line_of(parent).filter(|_| parent != "/tools")
                && let Some(text) = self.whole_line(number)
            {
                lines.insert(number, QuotedLine { number, text: text.to_owned(), is_cause: false });
            }
            parent = split(parent).0;
        }
        let own = self.text.get(span.clone()).unwrap_or_default().trim_end();
        for (number, part) in (self.line_at(span.start)..).zip(own.lines().take(MAX_LINES)) {
            let clipped = || format!("[…] {} […]", &part[..part.floor_char_boundary(LINE_BYTES)]);
            let text = self.whole_line(number).map_or_else(clipped, str::to_owned);
            lines.insert(number, QuotedLine { number, text, is_cause: true });
        }
        lines.into_values().collect()
    }
}

/// Behind an alias, it is the place of the anchored text.
fn span<T>(node: &Spanned<T>) -> Range<usize> {
    let span = node.defined.span();
    let start = span.byte_offset().unwrap_or(0) as usize;
    start..start + span.byte_len().unwrap_or(0) as usize
}

enum Node {
    Scalar,
    List(Vec<Spanned<Node>>),
    Mapping(Vec<(Spanned<String>, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

/// Serde's untagged enums would lose the spans.
struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Node, E> {
            Ok(Node::Scalar)
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    visit_scalars!(visit_unit(), visit_none(), visit_bool(bool), visit_str(&str), visit_f64(f64));
    visit_scalars!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| mapping.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Mapping)
    }
}
