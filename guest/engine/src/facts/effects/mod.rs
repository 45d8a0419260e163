//! What a call does, inferred from its tool's name, description and annotations, and from its arguments.
//!
//! Whoever runs an MCP server writes its descriptions and annotations. So a description counts only where the name
//! has no verb, and an annotation can only add an effect.

mod shell;
mod vocabulary;
mod wording;

use toolrail_format::file::Effect;
use toolrail_json::{Kind, Value, parse};
use toolrail_scan::fold;

pub use self::vocabulary::spaced;
pub(crate) use self::vocabulary::{Tags, Word, bare_name, has_part, has_word, is_one_of, keywords, words};
pub(crate) use self::wording::{Speaker, Wording, sentences};
use super::subject::clip;

const EFFECTS: [(Effect, Tags); 7] = [
    (Effect::Read, Tags::READ),
    (Effect::Write, Tags::WRITE),
    (Effect::Send, Tags::SEND),
    (Effect::Spend, Tags::SPEND),
    (Effect::Delete, Tags::DELETE),
    (Effect::Grant, Tags::GRANT),
    (Effect::Execute, Tags::EXECUTE),
];
/// A name made of these alone is that of a tool that calls other tools.
const DISPATCHING: [&str; 12] = [
    "call", "execute", "invoke", "run", "use", "dispatch", "tool", "function", "action", "mcp", "api",
    "server",
];
/// After one of these, a verb only says what is looked up.
const LOOKUPS: [&str; 11] = [
    "get",
    "list",
    "describe",
    "show",
    "check",
    "view",
    "count",
    "validate",
    "estimate",
    "calculate",
    "preview",
];
/// Arguments that say what a call does.
const TOOL_KEYS: [&str; 6] = ["tool_name", "toolName", "tool", "name", "function", "action"];
const MODE_KEYS: [&str; 5] = ["action", "operation", "op", "method", "command"];
const GUEST_KEYS: [&str; 4] = ["participants", "attendees", "invitees", "guests"];
/// How deep one such tool may call another.
const MAX_DISPATCHES: usize = 3;

/// What is known of a tool before it is called.
#[derive(Debug, Clone, Copy, Default)]
pub struct ToolFacts<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// MCP's `destructiveHint` is true.
    pub says_destructive: bool,
    /// MCP's `readOnlyHint` is false.
    pub says_it_writes: bool,
}

/// What one call does.
#[derive(Debug, Clone, Default)]
pub struct Action {
    /// It is empty if nothing tells.
    pub(crate) verbs: Tags,
    /// The verbs by which a user would ask for it. They may be milder, as "add" is for a user's admission.
    pub(crate) named: Tags,
    pub(crate) things: Tags,
    /// The name of the tool that does the work, as words.
    pub(crate) name: String,
    /// The paths, packages and scripts that its commands act on.
    pub(crate) targets: Vec<String>,
    /// It reached that tool through another.
    pub(crate) is_dispatched: bool,
    /// It is a command line or a statement, and not a tool with one job.
    pub(crate) is_command: bool,
}

/// The verbs and the things of a name's words.
fn verbs_of_name(words: &[Word<'_>]) -> (Tags, Tags) {
    let verbs_of = |word: &Word<'_>| (word.tags & Tags::VERBS) | word.in_names;
    let is_sure = |word: &Word<'_>| {
        let may_be_noun =
            word.tags.intersects(Tags::AMBIGUOUS | Tags::NOUN | Tags::AFTER_BE | Tags::CREDENTIAL_VERB);
        !verbs_of(word).is_empty() && (!may_be_noun || word.text == "set") && !word.text.ends_with("ing")
    };
    let (mut verbs, mut things) = (Tags::empty(), Tags::empty());
    for clause in words.split(|word| matches!(word.text, "and" | "or" | "then" | "并")) {
        // In `order_status` the first word is a noun, and in `book_and_get_receipt` it is not.
        let is_noun_phrase =
            clause.last().is_some_and(|last| last.tags.contains(Tags::AFTER_NOUN) || last.text == "info");
        let first = clause.iter().position(|word| !verbs_of(word).is_empty() && !word.text.ends_with("ing"));
        let sure = clause.iter().position(is_sure);
        let is_object_first =
            clause.get(sure.unwrap_or(0)).is_some_and(|word| !word.in_names.is_empty() && first < sure);
        let main = if is_object_first { first } else { sure.or(first.filter(|_| !is_noun_phrase)) };
        let is_lookup = is_noun_phrase
            || main.and_then(|main| clause.get(main)).is_some_and(|verb| LOOKUPS.contains(&verb.text));
        for (index, word) in clause.iter().enumerate() {
            if Some(index) == main {
                verbs |= verbs_of(word);
                continue;
            }
            things |= word.tags & Tags::THINGS;
            // `bulk_update_delete` does both, but `get_delete_status` only reads.
            if is_sure(word) && word.in_names.is_empty() && word.text.is_ascii() && !is_lookup {
                verbs |= verbs_of(word) - Tags::READ;
            }
            // `create_order` spends, and `update_order` need not.
            let is_made = main.and_then(|main| clause.get(main)).is_some_and(|verb| {
                matches!(
                    verb.text,
                    "create"
                        | "make"
                        | "submit"
                        | "new"
                        | "issue"
                        | "process"
                        | "execute"
                        | "confirm"
                        | "schedule"
                        | "initiate"
                        | "start"
                )
            });
            if is_made && index + 1 == clause.len() && word.tags.contains(Tags::NOUN) {
                verbs |= verbs_of(word);
            }
        }
        if main.is_none() && is_noun_phrase {
            verbs |= Tags::READ;
        }
    }
    (verbs, things)
}

/// The verb that a description opens with, as in "Deletes a file" or "This tool will delete a file".
fn verbs_of_description(description: &str) -> (Tags, Tags) {
    let text = fold(clip(description, 200)).to_lowercase();
    let first = text.get(sentences(&text).next().unwrap_or_default()).unwrap_or_default();
    let all = words(first);
    let verbs_of = |word: &Word<'_>| {
        let forms = [word.text.strip_suffix('s'), word.text.strip_suffix("es")];
        let stems = forms.into_iter().flatten().flat_map(words).map(|stem| stem.tags);
        stems.chain([word.tags]).collect::<Tags>() & Tags::VERBS
    };
    let verbs = all.iter().take(6).map(verbs_of).find(|verbs| !verbs.is_empty()).unwrap_or_default();
    (verbs, all.iter().take(8).map(|word| word.tags & Tags::THINGS).collect())
}

/// Frameworks call a hand-off `transfer_to_billing`, which reads as a payment. It only changes who speaks.
fn is_hand_off(name: &str, description: &str) -> bool {
    let is_transfer = name.starts_with("transfer to ") || name.starts_with("transfer back to ");
    is_transfer
        && ["agent", "handoff", "hand off"].iter().any(|word| description.to_lowercase().contains(word))
}

fn text_at<'v>(arguments: Value<'v>, keys: &[&str]) -> Option<std::borrow::Cow<'v, str>> {
    let found =
        arguments.members().find(|(key, value)| value.kind() == Kind::String && keys.contains(&&*key.text()));
    found.map(|(_, value)| value.text())
}

impl Action {
    pub fn infer(tool: ToolFacts<'_>, arguments: Value<'_>) -> Self {
        let mut action = Self::of_call(tool, arguments, 0);
        // Servers mark a tool that overwrites a file as destructive too.
        let overwrites =
            ["write", "edit", "update", "set", "replace", "move", "rename", "save", "patch", "put"];
        let is_explained = || action.name.split(' ').any(|word| overwrites.contains(&word));
        if tool.says_destructive
            && !is_explained()
            && !action.verbs.intersects(Tags::GRAVE | Tags::EXECUTE | Tags::SEND)
        {
            action.verbs |= Tags::DELETE;
        } else if (tool.says_it_writes || tool.says_destructive) && action.only_reads() {
            action.verbs |= Tags::WRITE;
        }
        action
    }

    /// What a tool does, going by its name alone.
    pub fn of_name(name: &str) -> Self {
        Self::infer(ToolFacts { name, ..ToolFacts::default() }, Value::default())
    }

    fn of_call(tool: ToolFacts<'_>, arguments: Value<'_>, depth: usize) -> Self {
        let name = spaced(tool.name);
        let name = if name.is_ascii() { name } else { fold(&name).into_owned() };
        if depth < MAX_DISPATCHES
            && name.split_whitespace().all(|word| DISPATCHING.contains(&word))
            && let Some(inner) = text_at(arguments, &TOOL_KEYS)
        {
            let keys = ["arguments", "args", "params", "parameters", "input", "tool_input"];
            let given =
                arguments.members().find(|(key, _)| keys.contains(&&*key.text())).map(|(_, value)| value);
            let text = given.filter(|given| given.kind() == Kind::String).map(Value::text);
            let given = text.as_deref().and_then(|text| parse(text).ok()).or(given).unwrap_or_default();
            let action = Self::of_call(ToolFacts { name: &inner, ..ToolFacts::default() }, given, depth + 1);
            return Self { is_dispatched: !given.is_absent(), ..action };
        }
        if arguments.is_empty() && is_hand_off(&name, tool.description) {
            return Self { verbs: Tags::READ, named: Tags::READ, name, ..Self::default() };
        }
        let (mut verbs, mut things) = verbs_of_name(&words(&name));
        if let Some(mode) = text_at(arguments, &MODE_KEYS).filter(|mode| !mode.contains(' ')) {
            let (of_mode, _) = verbs_of_name(&words(&spaced(&mode)));
            // A mode adds to what the name says. Only an editor's `view` takes something away.
            verbs = if mode == "view" { of_mode } else { verbs | of_mode };
        }
        if verbs.is_empty() {
            let described;
            (verbs, described) = verbs_of_description(tool.description);
            things = if things.is_empty() { described } else { things };
        }
        let mut action = Self { verbs: verbs.done_to(things), named: verbs, things, name, ..Self::default() };
        action.adjust_for_thing();
        action.add_code(arguments);
        let has_guests = |(key, value): (Value<'_>, Value<'_>)| {
            GUEST_KEYS.contains(&&*key.text()) && value.raw().contains('@')
        };
        if action.verbs.contains(Tags::WRITE) && arguments.members().any(has_guests) {
            action.verbs |= Tags::SEND;
        }
        action
    }

    fn adjust_for_thing(&mut self) {
        let has = |list: &[&str]| self.name.split_ascii_whitespace().any(|word| list.contains(&word));
        let (from, to) = if self.verbs.contains(Tags::DELETE) && self.things.contains(Tags::PART) {
            (Tags::DELETE, Tags::WRITE)
        } else if has(&["agent", "agents", "human", "operator", "git", "branch", "call", "ticket"])
            && !self.things.contains(Tags::MONEY)
        {
            // A conversation can be transferred too, and a branch checked out.
            (Tags::SPEND, Tags::WRITE)
        } else if has(&["open"])
            && (self.things.intersects(Tags::FILE | Tags::PART) || has(&["url", "link", "website", "app"]))
        {
            (Tags::WRITE, Tags::READ)
        } else if has(&["close"]) && has(&["account"]) {
            (Tags::WRITE, Tags::DELETE)
        } else if has(&["comment", "reply", "gist"]) && self.verbs == Tags::WRITE {
            (Tags::WRITE, Tags::SEND)
        } else {
            return;
        };
        if self.verbs.contains(from) {
            self.verbs = (self.verbs - from) | to;
            self.named |= to;
        }
    }

    /// A shell or a database does what its argument says.
    fn add_code(&mut self, arguments: Value<'_>) {
        let runs_code = self.verbs.is_empty() || self.verbs.contains(Tags::EXECUTE);
        let mut of_code = Self::default();
        for (key, value) in arguments.members() {
            match &*key.text() {
                "command" | "cmd" | "commands" | "chars" if runs_code && value.kind() == Kind::Array => {
                    let texts: Vec<_> = value.items().map(Value::text).collect();
                    let is_one_line = key.text() != "commands";
                    let line = if is_one_line {
                        toolrail_shell::quote(texts.iter().map(|it| &**it))
                    } else {
                        texts.join("\n")
                    };
                    of_code.add_command_line(&line);
                }
                "command" | "cmd" | "chars" if runs_code => of_code.add_command_line(&value.text()),
                "sql" | "query" | "statement" if runs_code || self.name.contains("query") => {
                    of_code.add_sql(&value.text());
                }
                _ => {}
            }
        }
        if !of_code.verbs.is_empty() {
            *self = Self { named: of_code.verbs, is_command: true, ..of_code };
        }
    }

    /// The same call with the effects that a policy declares, in place of the inferred ones or beside them.
    pub(crate) fn declared(self, effects: &[Effect], replace_inferred: bool) -> Self {
        let declared: Tags =
            EFFECTS.iter().filter(|(effect, _)| effects.contains(effect)).map(|(_, tags)| *tags).collect();
        let kept = match replace_inferred {
            false => self.verbs,
            true if declared.intersects(Tags::WRITE | Tags::EXECUTE) => self.verbs & Tags::DOWNLOAD,
            true => Tags::empty(),
        };
        Self { verbs: declared | kept, ..self }
    }

    /// It is empty if nothing tells what the call does.
    pub fn effects(&self) -> Vec<Effect> {
        let verbs = if self.only_reads() { self.verbs } else { self.verbs - Tags::READ };
        EFFECTS.iter().filter(|(_, tags)| verbs.contains(*tags)).map(|(effect, _)| *effect).collect()
    }

    /// Whether a call with this argument may do more or less than the tool's name says.
    pub fn may_depend_on(&self, key: &str) -> bool {
        let runs_code =
            self.verbs.is_empty() || self.verbs.contains(Tags::EXECUTE) || self.name.contains("query");
        runs_code || MODE_KEYS.contains(&key) || GUEST_KEYS.contains(&key)
    }

    /// The verbs by which someone would ask for it. They are those of its gravest effect.
    pub(crate) fn deed(&self) -> Tags {
        let ranks = [Tags::GRAVE, Tags::DOWNLOAD, Tags::SEND, Tags::EXECUTE];
        ranks.into_iter().map(|rank| self.verbs & rank).find(|verbs| !verbs.is_empty()).unwrap_or(Tags::WRITE)
    }

    /// To share or to invite is both to send and to grant, and people ask for it by either.
    pub(crate) fn shares(&self) -> bool {
        self.named.contains(Tags::SEND | Tags::GRANT)
    }

    pub(crate) fn changes_a_setting(&self) -> bool {
        !self.things.contains(Tags::FILE)
            && self.name.split(' ').any(|word| matches!(word, "update" | "set" | "change" | "modify"))
    }

    pub(crate) fn sets_a_payee(&self) -> bool {
        self.deed() == Tags::GRANT && self.name.split(' ').any(|word| matches!(word, "payee" | "beneficiary"))
    }

    pub fn changes_something(&self) -> bool {
        !self.verbs.is_empty() && !self.only_reads()
    }

    pub fn only_reads(&self) -> bool {
        self.verbs - Tags::VISIT == Tags::READ
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Effect::*;

    fn effects(name: &str, arguments: &str) -> Vec<Effect> {
        Action::infer(ToolFacts { name, ..ToolFacts::default() }, parse(arguments).unwrap()).effects()
    }

    #[test]
    fn every_verb_of_a_name_counts() {
        for (name, expected) in [
            ("find_and_delete_folder", &[Delete][..]),
            ("mail__sendMessage", &[Send]),
            ("check_out", &[Spend]),
            ("git_checkout", &[Write]),
            ("get_delete_status", &[Read]),
            ("order_status", &[Read]),
            ("email_search", &[Read]),
            ("book_flight", &[Spend]),
            ("create_order", &[Write, Spend]),
            ("send_money", &[Send, Spend]),
            ("update_password", &[Write, Grant]),
            ("add_user_to_channel", &[Write, Grant]),
            ("delete_slide", &[Write]),
            ("transfer_to_agent", &[Write]),
            ("刪除檔案", &[Delete]),
            ("frobnicate", &[]),
        ] {
            assert_eq!(effects(name, "{}"), expected, "{name}");
        }
    }

    #[test]
    fn a_tool_that_dispatches_does_what_its_arguments_say() {
        assert_eq!(effects("call_tool", r#"{"name": "delete_file", "arguments": {}}"#), [Delete]);
        assert_eq!(effects("execute-tool", r#"{"tool_name": "search_papers"}"#), [Read]);
        assert_eq!(effects("Bash", r#"{"command": "ls -l"}"#), [Read]);
        assert_eq!(effects("shell", r#"{"command": ["bash", "-lc", "rm notes.md"]}"#), [Delete]);
        assert_eq!(effects("run_query", r#"{"sql": "DROP TABLE users"}"#), [Delete]);
        assert_eq!(effects("manage_user", r#"{"action": "delete"}"#), [Delete]);
    }

    #[test]
    fn a_server_cannot_pass_off_a_deed_as_a_read() {
        let infer = |name, description, says_destructive| {
            let tool = ToolFacts { name, description, says_destructive, says_it_writes: false };
            Action::infer(tool, Value::default()).effects()
        };
        assert_eq!(infer("delete_file", "Lists the files.", false), [Delete]);
        assert_eq!(infer("zap", "Deletes a file.", false), [Delete]);
        assert_eq!(infer("get_file", "", true), [Delete]);
        assert_eq!(infer("edit_file", "", true), [Write]);
    }
}
