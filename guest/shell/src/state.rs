//! What a shell remembers from one command to the next: its folder and its variables.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::mark;

/// With more folders that the shell might be in, it might be anywhere.
const MAX_FOLDERS: usize = 16;

/// A word or a stream, and where it came from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Text {
    pub text: String,
    /// As in [`crate::Command::sources`].
    pub sources: BTreeSet<String>,
}

impl Text {
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), sources: BTreeSet::new() }
    }

    /// Other text from the same sources.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), sources: self.sources.clone() }
    }

    pub fn push(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.sources.extend(other.sources.iter().cloned());
    }

    pub fn joined<'t>(words: impl IntoIterator<Item = &'t Self>) -> Self {
        let mut joined = Self::default();
        for (position, word) in words.into_iter().enumerate() {
            joined.text.push_str(if position == 0 { "" } else { " " });
            joined.push(word);
        }
        joined
    }

    /// What it costs to copy.
    pub fn size(&self) -> usize {
        self.text.len() + 32 * (1 + self.sources.len())
    }
}

/// `path` as seen from `folder`, where the empty folder is the one in which the line starts.
pub(crate) fn join(folder: &str, path: &str) -> String {
    // Many programs expand a tilde that the shell has left alone.
    if let Some(rest) = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        return format!("{}{rest}", mark::HOME);
    }
    let is_absolute = path.starts_with(['/', mark::HOME, mark::START, mark::WORKSPACE]);
    let path = path.strip_prefix("./").filter(|rest| !rest.starts_with(['/', '~'])).unwrap_or(path);
    if is_absolute || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct State {
    /// Each folder that the shell may be in. A `cd` can fail, or stand in a branch that isn't taken.
    pub folders: Rc<BTreeSet<String>>,
    variables: Rc<BTreeMap<String, Rc<Text>>>,
    /// The shell has left by `exit`, so nothing comes after this.
    pub has_ended: bool,
    pub exits_on_error: bool,
}

impl State {
    pub fn starting_in(folder: &str) -> Self {
        Self {
            folders: Rc::new([join("", folder)].into()),
            variables: Rc::default(),
            has_ended: false,
            exits_on_error: false,
        }
    }

    /// Each place that `path` may name.
    pub fn paths(&self, path: &str) -> BTreeSet<String> {
        self.folders.iter().map(|folder| join(folder, path)).collect()
    }

    pub fn in_folder(&self, path: &str) -> Self {
        // With CDPATH, a relative name may lead anywhere.
        let path = if self.has("CDPATH") { &mark::COMPUTED.to_string() } else { path };
        let mut state = Self { folders: Rc::new(self.paths(path)), ..self.clone() };
        state.set("OLDPWD", self.get("PWD"));
        state
    }

    pub fn has(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: Text) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), Rc::new(value));
    }

    /// Sets `$1` to `$9`. With `None` they are unknown.
    pub fn set_arguments(&mut self, arguments: Option<&[Text]>) {
        for position in 0..9 {
            let value = arguments.map(|all| all.get(position).cloned().unwrap_or_default());
            self.set(&(position + 1).to_string(), value.unwrap_or_else(|| Text::of(mark::COMPUTED)));
        }
    }

    pub fn get(&self, name: &str) -> Text {
        if let Some(value) = self.variables.get(name) {
            return Text::clone(value);
        }
        match name {
            "HOME" => Text::of(mark::HOME),
            "PWD" => match self.folders.first().filter(|_| self.folders.len() == 1) {
                Some(folder) => Text::of(join(&mark::START.to_string(), folder)),
                None => Text::of(mark::COMPUTED),
            },
            "XDG_CONFIG_HOME" => Text::of(format!("{}/.config", mark::HOME)),
            "XDG_STATE_HOME" => Text::of(format!("{}/.local/state", mark::HOME)),
            "TMPDIR" => Text::of("/tmp"),
            "IFS" => Text::of(" "),
            "$" | "!" | "?" | "#" | "RANDOM" | "USER" | "UID" => Text::of(mark::NAME),
            // The line itself chooses these, as it does a function's arguments.
            _ if name.starts_with("BASH_") || !name.contains(char::is_alphabetic) => Text::of(mark::COMPUTED),
            _ => Text { text: mark::VARIABLE.into(), sources: [format!("${name}")].into() },
        }
    }

    /// What is known after one of two ways was taken.
    pub fn or(&self, other: &Self) -> Self {
        if self.has_ended != other.has_ended {
            return if self.has_ended { other.clone() } else { self.clone() };
        }
        let mut either = Self { exits_on_error: self.exits_on_error && other.exits_on_error, ..self.clone() };
        if self.folders != other.folders {
            let folders: BTreeSet<_> = self.folders.union(&other.folders).cloned().collect();
            either.folders =
                Rc::new(if folders.len() > MAX_FOLDERS { [mark::COMPUTED.into()].into() } else { folders });
        }
        if self.variables != other.variables {
            for name in self.names().chain(other.names()) {
                if self.variables.get(name) != other.variables.get(name) {
                    let sources = &self.get(name).sources | &other.get(name).sources;
                    either.set(name, Text { text: mark::COMPUTED.into(), sources });
                }
            }
        }
        either
    }

    /// Takes back the assignments before a command, which made `during` of `before` and last only for that command.
    pub fn without_changes(mut self, during: &Self, before: &Self) -> Self {
        for (name, value) in during.variables.iter() {
            let earlier = before.variables.get(name);
            if earlier != Some(value) && self.variables.get(name) == Some(value) {
                match earlier {
                    Some(earlier) => {
                        Rc::make_mut(&mut self.variables).insert(name.clone(), Rc::clone(earlier))
                    }
                    None => Rc::make_mut(&mut self.variables).remove(name),
                };
            }
        }
        self
    }

    /// What it costs to compare with another.
    pub fn size(&self) -> usize {
        32 * self.variables.len() + self.folders.iter().map(String::len).sum::<usize>()
    }
}
