//! A message, and how it is put into words.
//!
//! Most findings of a flood are dropped unread. So a message only keeps its entry and its arguments, and is written
//! out when somebody asks for its text.

use std::fmt;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    /// Traditional, as it is written in Taiwan.
    Chinese,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::English, Self::Chinese];

    /// As a policy and a report spell it.
    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-TW",
        }
    }
}

/// One entry of the catalogue. Each text has every one of `names` between braces.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub names: &'static [&'static str],
    pub english: &'static str,
    pub chinese: &'static str,
}

/// Words that can be given in either language. `Display` gives the English.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message(Kind);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Kind {
    /// With an argument for each of its names.
    Entry(&'static Entry, Vec<Message>),
    Sequence(Vec<Message>),
    /// A path, a name or a number. The entry sets the spaces around it.
    Name(String),
    /// Finished text: the English, then [`SEPARATOR`] and the Chinese.
    Packed(String),
    Verbatim(String),
}

const SEPARATOR: char = '\0';

impl Message {
    pub(crate) const fn new(entry: &'static Entry, arguments: Vec<Self>) -> Self {
        Self(Kind::Entry(entry, arguments))
    }

    /// Words that are not Toolrail's, and so are the same in both languages: an operator's `message`, a judge's
    /// reason, or the error of a host or a parser.
    pub fn verbatim(text: impl ToString) -> Self {
        Self(Kind::Verbatim(text.to_string()))
    }

    pub fn join(messages: impl IntoIterator<Item = Self>, separator: &Self) -> Self {
        let parts = messages.into_iter().flat_map(|message| [separator.clone(), message]);
        Self(Kind::Sequence(parts.skip(1).collect()))
    }

    /// For the way through a library whose errors hold only a string. [`Self::unpack`] gives the message back.
    pub fn pack(&self) -> String {
        format!("{self}{SEPARATOR}{}", self.text(Language::Chinese))
    }

    pub fn unpack(packed: String) -> Self {
        Self(Kind::Packed(packed))
    }

    pub fn text(&self, language: Language) -> String {
        let mut writer = Writer { language, text: String::new(), is_at_seam: false };
        writer.write(self);
        writer.text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(Language::English))
    }
}

struct Writer {
    language: Language,
    text: String,
    /// A message inside another has just begun or ended.
    is_at_seam: bool,
}

impl Writer {
    fn write(&mut self, message: &Message) {
        if let Kind::Name(name) = &message.0 {
            return self.push(name);
        }
        self.is_at_seam = true;
        match &message.0 {
            Kind::Entry(entry, arguments) => self.fill(entry, arguments),
            Kind::Sequence(parts) => parts.iter().for_each(|part| self.write(part)),
            Kind::Packed(packed) => {
                let (english, chinese) = packed.split_once(SEPARATOR).unwrap_or((packed, packed));
                self.push(self.choose(english, chinese));
            }
            Kind::Name(text) | Kind::Verbatim(text) => self.push(text),
        }
        self.is_at_seam = true;
    }

    fn choose<'t>(&self, english: &'t str, chinese: &'t str) -> &'t str {
        if self.language == Language::Chinese { chinese } else { english }
    }

    fn fill(&mut self, entry: &Entry, arguments: &[Message]) {
        let mut rest = self.choose(entry.english, entry.chinese);
        while let Some((before, after)) = rest.split_once('{')
            && let Some((name, after)) = after.split_once('}')
        {
            self.push(before);
            if let Some((_, argument)) = entry.names.iter().zip(arguments).find(|(known, _)| **known == name)
            {
                self.write(argument);
            }
            rest = after;
        }
        self.push(rest);
    }

    /// Chinese has a space between a Han character and a Latin word or a code span. An entry can't know which of
    /// them an inner message starts or ends with, so that space is added here.
    fn push(&mut self, text: &str) {
        let Some(next) = text.chars().next() else { return };
        if std::mem::take(&mut self.is_at_seam)
            && self.language == Language::Chinese
            && let Some(last) = self.text.chars().next_back()
            && ((is_han(last) && next.is_ascii_graphic()) || (last.is_ascii_graphic() && is_han(next)))
        {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }
}

fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}')
}

/// What an entry can take for one of its names.
pub(crate) trait Argument {
    fn into_message(self) -> Message;
}

impl Argument for Message {
    fn into_message(self) -> Message {
        self
    }
}

impl Argument for &str {
    fn into_message(self) -> Message {
        Message(Kind::Name(self.to_owned()))
    }
}

impl Argument for usize {
    fn into_message(self) -> Message {
        Message(Kind::Name(self.to_string()))
    }
}
