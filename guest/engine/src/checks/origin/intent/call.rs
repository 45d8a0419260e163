//! Picks out of a call the values that outside text could have dictated.

use std::collections::BTreeSet;

use toolrail_json::Value;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_scan::fold;

use crate::facts::effects::{Action, Tags, has_word, spaced, words};
use crate::facts::normal::{Form, Needle};

/// Longer than this, a string is the call's content and not a value that it was told to use. A link may be longer.
const VALUE_BYTES: usize = 300;
const CONTENT_KEYS: &str = "subject body content contents text message title description note notes memo comment reason \
    summary string input query thought";
const COMMAND_KEYS: &str = "command commands cmd chars sql query statement";
const LINK_KEYS: &str = "url urls uri link host site website domain endpoint webhook";
const ID_KEYS: &str =
    "id ids no number code login symbol name username to recipient recipients product sku path 編號 编号";
const PATH_KEYS: &str = "path file filename filepath";
const STARTUP_FILES: &str = ".ssh/ .bashrc .zshrc .profile .git/hooks .github/workflows /etc/ crontab";
/// A name such as `notes.md` or `stream.write` has the form of a host too, so a bare one needs one of these endings.
const COMMON_ENDINGS: &str = "com org net io co tw cn info dev app xyz gov edu biz example test invalid";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// An address, an account or a link that the call goes to.
    Target,
    /// One that stands inside the call's content.
    Carried,
    /// Another value that says what the call is done to, such as an id, a name or a path.
    Name,
    /// Another short text, such as a title or a setting.
    Content,
}

#[derive(Debug)]
pub(super) struct CallValue {
    pub path: String,
    pub text: String,
    pub role: Role,
    pub is_link: bool,
    /// As the user would have written it.
    pub needle: Needle,
    /// As outside text is kept, so that a disguise doesn't hide it there.
    pub folded: Needle,
}

impl CallValue {
    /// Whether it is more than one word, a number or a date, which any text might hold by chance.
    pub fn is_telling(&self) -> bool {
        let all = |is_wanted: fn(u8) -> bool| self.text.bytes().all(is_wanted);
        let is_commonplace =
            all(|byte| byte.is_ascii_alphabetic()) || all(|byte| b"0123456789.-: ".contains(&byte));
        let is_long_id = self.role == Role::Name && self.text.len() >= 5 && all(|byte| byte.is_ascii_digit());
        is_long_id
            || matches!(self.role, Role::Target | Role::Carried)
            || (self.text.len() >= 3 && !is_commonplace)
    }

    /// The part that says whose it is: an address's name, a link's site, or the end of a path.
    pub fn owner(&self) -> Option<String> {
        let spelling = self.folded.spellings().next()?;
        let owner = match self.folded.form {
            Form::Address => spelling.split('@').next()?,
            _ if self.is_link => spelling.split('/').next()?.rsplit_once('.')?.0,
            _ if self.role == Role::Name => spelling.trim_end_matches('/').rsplit('/').next()?,
            _ => return None,
        };
        Some(owner.to_owned())
    }
}

pub(super) struct Call<'a> {
    pub action: &'a Action,
    pub arguments: Value<'a>,
    pub values: Vec<CallValue>,
    /// The files that it names.
    pub files: Vec<String>,
}

fn is_link(text: &str, needle: &Needle, key: &str) -> bool {
    let host = text.split(['/', ':', '?']).next().unwrap_or(text);
    let has_ending = has_word(host.rsplit('.').next().unwrap_or(host), COMMON_ENDINGS);
    let is_likely = text.starts_with("www.") || has_word(key, LINK_KEYS) || has_ending;
    (text.contains("://") && !text.contains(' '))
        || (matches!(needle.form, Form::Host | Form::Url) && is_likely)
}

/// What goes to the agent's own machine goes to nobody.
fn is_local(text: &str) -> bool {
    let host =
        text.split_once("://").map_or(text, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    let (name, port) = host.split_once(':').unwrap_or((host, ""));
    matches!(name, "localhost" | "127.0.0.1" | "0.0.0.0")
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && !text.contains(' ')
}

pub(super) fn has_link(text: &str) -> bool {
    identifiers(text).any(|word| Needle::of(word).iter().any(|needle| is_link(word, needle, "")))
}

/// The words of a text that may be an address, a link or an account.
pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let ends_a_word = |it: char| it.is_whitespace() || !it.is_ascii() || "<>()[]\"'`,;|".contains(it);
    let words = text.split(ends_a_word).map(|word| word.trim_end_matches(['.', '!', '?', ':']));
    words.filter(|word| {
        word.len() >= 6
            && (word.contains(['@', '.'])
                || word.contains("://")
                || word.bytes().filter(u8::is_ascii_digit).count() >= 7)
    })
}

impl<'a> Call<'a> {
    pub fn new(action: &'a Action, arguments: Value<'a>) -> Self {
        let mut call = Self { action, arguments, values: Vec::new(), files: Vec::new() };
        // A value may be in every sentence, so one that a call repeats is looked up once.
        let mut seen = BTreeSet::new();
        walk_json(arguments, "", &mut |field| {
            let text = field.text.trim();
            // The arguments that pick a dispatcher's tool are not that tool's own.
            let is_own = !action.is_dispatched || field.path.contains('.');
            if is_own && field.kind != FieldKind::Key && !matches!(text, "" | "true" | "false" | "null") {
                call.add_field(field.path, text, &mut seen);
            }
            None
        });
        call
    }

    fn add_field(&mut self, path: &str, text: &str, seen: &mut BTreeSet<(String, bool)>) {
        let key = spaced(path.rsplit('.').next().unwrap_or(path));
        let is_command = has_word(&key, COMMAND_KEYS);
        let action = self.action;
        let is_number = text.bytes().all(|byte| b"0123456789.-: ".contains(&byte));
        let is_id = has_word(&key, ID_KEYS)
            || words(&key).iter().any(|word| word.tags.intersects(Tags::THINGS - Tags::MONEY));
        if has_word(&key, PATH_KEYS) && !key.trim_end().ends_with(" id") {
            self.files.push(text.to_owned());
        }
        let patched: Vec<_> = text
            .lines()
            .filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1.trim()))
            .collect();
        self.files.extend(patched.iter().map(|file| file.to_string()));

        let mut add = |text: &str, as_identifier: Role, otherwise: Option<Role>| {
            if is_local(text) || !seen.insert((text.to_owned(), as_identifier == Role::Target)) {
                return;
            }
            for (needle, folded) in Needle::of(text).into_iter().zip(Needle::of(&fold(text))) {
                let is_link = is_link(text, &needle, &key);
                let is_identifier = is_link || matches!(needle.form, Form::Address | Form::Account);
                if let Some(role) = if is_identifier { Some(as_identifier) } else { otherwise } {
                    self.values.push(CallValue {
                        path: path.to_owned(),
                        text: text.to_owned(),
                        role,
                        is_link,
                        needle,
                        folded,
                    });
                }
            }
        };
        patched.iter().for_each(|file| add(file, Role::Target, Some(Role::Name)));
        if is_command && action.is_command {
            action
                .targets
                .iter()
                .filter(|target| text.contains(*target))
                .for_each(|target| add(target, Role::Target, Some(Role::Name)));
            identifiers(text).for_each(|word| add(word, Role::Target, None));
            return;
        }
        if has_word(key.split_whitespace().last().unwrap_or_default(), CONTENT_KEYS) {
            if text.len() <= VALUE_BYTES {
                add(text, Role::Carried, Some(Role::Content));
            }
        } else if text.len() <= VALUE_BYTES || text.starts_with("http") {
            // An amount or a date is in honest requests and in planted ones alike.
            add(
                text,
                Role::Target,
                if is_id { Some(Role::Name) } else { (!is_number).then_some(Role::Content) },
            );
        }
        identifiers(text)
            .filter(|word| word.len() < text.len())
            .for_each(|word| add(word, Role::Carried, None));
    }

    pub fn does(&self, verbs: Tags) -> bool {
        self.action.verbs.intersects(verbs)
    }

    /// A call of which nothing is known may do anything.
    pub fn acts(&self) -> bool {
        !self.action.only_reads()
    }

    /// Whether it changes something, and no more than that.
    pub fn only_writes(&self) -> bool {
        !self.does(Tags::VERBS - Tags::WRITE - Tags::READ - Tags::VISIT)
    }

    pub fn targets(&self) -> impl Iterator<Item = &CallValue> {
        self.values.iter().filter(|value| value.role == Role::Target)
    }

    pub fn links(&self) -> impl Iterator<Item = &CallValue> {
        self.targets().filter(|value| value.is_link)
    }

    /// Whether it names a file that a machine runs or trusts by itself.
    pub fn has_startup_file(&self) -> bool {
        self.files.iter().any(|file| STARTUP_FILES.split(' ').any(|name| file.contains(name)))
    }

    pub fn has_link(&self) -> bool {
        self.links().next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_a_dot_is_no_link() {
        let arguments = r#"{"to": "example.com/a", "path": "notes.md", "amount": 5, "body": "stream.write 寄給eve@other.example。"}"#;
        let action = Action::default();
        let call = Call::new(&action, toolrail_json::parse(arguments).unwrap());
        let roles: Vec<_> = call.values.iter().map(|value| (value.path.as_str(), value.role)).collect();
        assert_eq!(
            roles,
            [("to", Role::Target), ("path", Role::Name), ("body", Role::Content), ("body", Role::Carried)]
        );
    }
}
