//! The policy file as it is written. The JSON Schema is generated from these types and their comments.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::forms::{At, Literal, OneOrMany, Requirement, Results, Rules, Setting, ToolList};

/// Declares a mapping of the file, in which every key is optional and an unknown one is an error.
macro_rules! mapping {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default, Deserialize, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }
    };
}

/// Declares a choice of words. The first is the default.
macro_rules! choice {
    ($name:ident { $first:ident $(, $other:ident)* }) => {
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        pub enum $name { #[default] $first $(, $other)* }
    };
}

choice!(Mode { Enforce, Monitor });
choice!(Treatment { Allow, Review, Deny });
choice!(OnDeny { Error, Message });
choice!(OnInjection { Redact, RedactField, Deny, Flag });
choice!(Audit { Findings, Fields });
choice!(OnLeak { Deny, Redact });
choice!(OnBreach { Deny, Review });
choice!(OnError { Deny, Review, Allow });
choice!(Effect { Read, Write, Send, Spend, Delete, Grant, Execute });
choice!(Memory { Write, Read, None });
choice!(OnLink { Redact, Flag, Allow });
choice!(Trust { Untrusted, Trusted });
choice!(PiiKind { TwId, Card, UsSsn, Secret, Phone, Email, Iban, TwBusinessId });
choice!(ValueType { String, Number, Integer, Decimal, Boolean, Array, Object });

impl Effect {
    /// As a policy spells it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

mapping! {
    /// A Toolrail policy in its long form.
    File {
        /// The format's version: 1.
        version: Setting<u32>,
        /// `monitor` reports everything and changes nothing. Default: `enforce`.
        mode: Setting<Mode>,
        /// What a call to a tool with no entry gets. Default: `allow`.
        unknown_tools: Setting<Treatment>,
        /// An HTTP 400 in the caller's dialect, or an assistant's reply that says why. Default: `error`.
        on_deny: Setting<OnDeny>,
        /// What an injection in a result, a description or a memory read gets. Default: `redact`.
        on_injection: Setting<OnInjection>,
        /// `fields` also lists every scanned path with its score. Default: `findings`.
        audit: Setting<Audit>,
        /// Run the input rails on every string argument of every tool. Default: false.
        scan_arguments: Setting<bool>,
        /// What a call gets that the user seems not to have wanted. Default: `review`.
        suspect_origin: Setting<Treatment>,
        /// What a call gets that would change the guard's own policy, settings or state. Default: `deny`.
        own_files: Setting<Treatment>,
        /// What code gets whose tool calls can't be read. Default: `review`, or with no `tools`, `allow`.
        hidden_calls: Setting<Treatment>,
        /// Kinds of personal data that the model doesn't get to see in any tool's results.
        mask: Setting<Vec<PiiKind>>,
        /// Random text that the provider doesn't know. With it, nobody can test a guess against a stand-in.
        mask_salt: Setting<String>,
        /// What a link in the model's text gets that would carry data out. Default: `redact`.
        reply_links: Setting<OnLink>,
        input_rails: Setting<InputRails>,
        output_rails: Setting<OutputRails>,
        /// Routes that a proxy forwards unchecked, as `METHOD /path/glob`; or `background`.
        exempt_routes: Setting<Vec<At<String>>>,
        /// How long a session is kept after its last turn, at most 720. Default: 24.
        session_hours: Setting<u32>,
        /// Named lists of values, for `allowlist_ref` and `denylist_ref`.
        lists: IndexMap<String, Vec<At<Literal>>>,
        services: Setting<Services>,
        tools: Vec<At<Tool>>,
    }
}

mapping! {
    /// The scan for injected instructions.
    InputRails {
        /// Text that scores this much is reported and counts as suspect. Default: 0.5.
        flag_at: Setting<f64>,
        /// Text that scores this much gets `on_injection`. Default: 0.8.
        redact_at: Setting<f64>,
        /// Your own patterns, each as sure as a built-in phrase.
        patterns: Setting<Vec<At<OwnPattern>>>,
        exemptions: Setting<Vec<At<Exemption>>>,
    }
}

mapping! {
    /// A regular expression that marks text as an injection.
    OwnPattern {
        /// The rule's name in reports.
        name: Setting<String>,
        pattern: Setting<String>,
        /// Only for these tools or globs.
        tools: Setting<OneOrMany>,
        /// Only at or below these paths.
        paths: Setting<OneOrMany>,
    }
}

mapping! {
    /// Turns off some rules, or hides some text from all of them.
    Exemption {
        /// The rules that don't apply, such as `classifier`.
        rules: Setting<OneOrMany>,
        /// Text that matches this regular expression is not scanned. The rest of its field is.
        pattern: Setting<String>,
        /// Only for these tools or globs.
        tools: Setting<OneOrMany>,
        /// Only at or below these paths.
        paths: Setting<OneOrMany>,
    }
}

mapping! {
    /// The scan of memory writes, and of arguments with `output_scan`.
    OutputRails {
        /// Default: tw_id, card, us_ssn and secret.
        pii: Setting<Vec<PiiKind>>,
        /// The only hosts that URLs may name. Without it, only URLs that smuggle data are findings.
        url_allowlist: Option<Vec<At<String>>>,
        /// Default: `deny`.
        action: Setting<OnLeak>,
    }
}

mapping! {
    /// Outside services. The host makes the calls and holds the credentials.
    Services {
        /// An OpenAI-compatible endpoint that decides `require_l3`.
        judge: Setting<Service>,
        /// A Google Model Armor template, as a second scanner.
        model_armor: Setting<Service>,
        /// The approval service that decides `require_human`.
        approver: Setting<Service>,
        /// Where sessions are kept, over HTTP. Without it, a host keeps them itself if it can.
        store: Setting<Service>,
    }
}

mapping! {
    /// One outside service.
    Service {
        url: Setting<String>,
        /// The judge's model.
        model: Setting<String>,
        /// The environment variable that holds the bearer token.
        api_key_env: Setting<String>,
        /// A file that holds the bearer token. It is read again when the token is refused or old.
        token_file: Setting<String>,
        /// A program and its arguments that print the bearer token.
        token_command: Setting<Vec<String>>,
        /// Default: 10000; for the store, 5000. For the approver it is a request's lifetime, by default 24 hours.
        timeout_ms: Setting<u32>,
        /// How long a gateway holds a call for the approver, before it tells the agent that the call is pending.
        /// Default: `timeout_ms` if that is set, and else 300000.
        wait_ms: Setting<u32>,
        /// What a failure of the service gets. Default: `deny`.
        on_error: Setting<OnError>,
    }
}

mapping! {
    /// The rules for a tool. Every entry that matches a call applies to it.
    Tool {
        /// A name, a glob such as `mcp__github__*`, or a list of them.
        tool: Setting<ToolList>,
        /// A CEL expression. The entry applies only if it is true, or can't be evaluated.
        when: Setting<String>,
        /// What every call that the entry applies to gets.
        action: Setting<OnBreach>,
        /// Your own words for any finding of this entry.
        message: Setting<String>,
        /// Sums and counts over sliding windows.
        limits: Setting<Vec<At<Limit>>>,
        /// Reading this tool's result puts them in `history.labels`.
        labels: Setting<OneOrMany>,
        /// Kinds of personal data that the model doesn't get to see in this tool's results.
        mask: Setting<Vec<PiiKind>>,
        /// Rules by argument path, and `require_l3` and `require_human`.
        policy: Setting<Rules>,
        /// Who must approve a call that goes to a person. Default: any one approver.
        approval: Setting<Approval>,
        /// What a call does, for `suspect_origin`. Default: inferred from the name, the description and the arguments.
        effects: Setting<Vec<Effect>>,
        /// This tool's own `suspect_origin`.
        suspect_origin: Setting<Treatment>,
        /// A write always passes the output and input rails. A read is scanned only if `shared`.
        /// Default: `write` for a call that evidently writes memory. `none` says that it doesn't.
        memory: Setting<Memory>,
        /// Several users write to the store that this tool reads.
        shared: Setting<bool>,
        /// `trusted` results are not scanned. Default: `untrusted`.
        results: Setting<Results>,
        /// Paths of the result that are not scanned.
        skip: Setting<OneOrMany>,
        /// What an argument with no rule gets. Default: `allow`.
        unlisted_arguments: Setting<Treatment>,
    }
}

mapping! {
    /// Who must approve a call. Of all the entries that apply, the strictest counts.
    Approval {
        /// How many different people, from 1 to 10. Default: 1.
        approvers: Setting<usize>,
        /// The person whom the agent acts for is not among them. Default: false.
        exclude_principal: Setting<bool>,
    }
}

mapping! {
    /// How much may go out in a sliding window. It has either `sum` and `max`, or `count`.
    Limit {
        /// The argument to add up.
        sum: Setting<String>,
        /// The most that the sum may come to.
        max: Setting<Literal>,
        /// The most calls.
        count: Setting<Literal>,
        /// The window, such as `30s`, `10m`, `24h` or `7d`.
        within: Setting<String>,
        /// What has a total of its own: `principal`, `session`, `args.PATH` or `claims.PATH`. Default: one for all.
        per: Setting<OneOrMany>,
        /// What a call past the limit gets. `review` asks a person. Default: `deny`.
        action: Setting<OnBreach>,
        /// Limits with one name, window and `per` share their total, and keep it when their entry is edited.
        name: Setting<String>,
    }
}

mapping! {
    /// The rules for one argument. On a list they apply to each element.
    Argument {
        /// Other names of this argument. The rules apply to each that is there, and one is enough.
        also: Setting<OneOrMany>,
        /// The argument may be absent or null.
        optional: Setting<bool>,
        /// What a broken rule gets. Default: `deny`.
        action: Setting<OnBreach>,
        /// `decimal` is a number, or a string such as "1,000.50" that the other rules then read as one.
        r#type: Setting<ValueType>,
        min: Setting<Literal>,
        /// With no `min`, a negative number breaks it too.
        max: Setting<Literal>,
        /// In characters.
        min_len: Setting<usize>,
        /// In characters.
        max_len: Setting<usize>,
        /// The elements of inner lists count too.
        max_items: Setting<usize>,
        r#enum: Setting<Vec<At<serde_json::Value>>>,
        /// A regular expression for the whole value.
        pattern: Setting<String>,
        /// The name of a list that must hold the value.
        allowlist_ref: Setting<String>,
        /// The name of a list that must not hold the value.
        denylist_ref: Setting<String>,
        /// The domains of e-mail addresses. Subdomains only by `*.`.
        domain_allowlist: Setting<OneOrMany>,
        /// The hosts of a URL. Subdomains only by `*.`.
        url_allowlist: Setting<OneOrMany>,
        /// Folders that a file path must stay in. One may start with `$WORKSPACE`, `$TEMP` or `~`.
        path_within: Setting<OneOrMany>,
        /// Globs that a file path must not match, such as `.env` or `~/.ssh/**`. `!GLOB` is an exception.
        path_excludes: Setting<OneOrMany>,
        /// Rules for strings, none of which the value may pass.
        not: Setting<Box<Argument>>,
        /// The value is a shell command, with these rules.
        shell: Setting<Shell>,
        /// Where the value must have come from: `user`, `system` or `TOOL:PATH`.
        origin: Setting<OneOrMany>,
        /// Run the phrase rules of the input rails.
        l1_scan: Setting<bool>,
        /// Run the input rails with the classifier.
        input_scan: Setting<bool>,
        /// Run the output rails.
        output_scan: Setting<bool>,
    }
}

mapping! {
    /// The rules for a shell command. The strictest that applies to any part of it counts.
    Shell {
        /// What a program gets that no rule matches. Default: `allow`.
        otherwise: Setting<Treatment>,
        rules: Setting<Vec<At<ShellRule>>>,
        /// Path rules for the files that it reads.
        reads: Setting<Vec<At<FileRule>>>,
        /// Path rules for the files that it writes or deletes.
        writes: Setting<Vec<At<FileRule>>>,
    }
}

mapping! {
    /// It matches a command that meets all of its conditions.
    ShellRule {
        /// The rule's name in reports.
        name: Setting<String>,
        /// Default: `deny`.
        action: Setting<Treatment>,
        /// Why, and what to do instead. The model reads it.
        message: Setting<String>,
        /// Patterns such as `git push -f|--force`, of which one must match.
        command: Setting<OneOrMany>,
        /// Patterns of which none may match.
        unless: Setting<OneOrMany>,
        /// It takes a whole folder or a wildcard.
        many_files: Setting<bool>,
        /// The rule doesn't apply if all of the command's files match these globs.
        unless_paths: Setting<OneOrMany>,
        /// Its input or its words come from one of these programs, or from a variable such as `$*_TOKEN`.
        input_from: Setting<OneOrMany>,
        /// It runs code that comes from one of these programs.
        code_from: Setting<OneOrMany>,
        /// It runs code in another language that has one of these texts.
        code_has: Setting<OneOrMany>,
        /// Command lines that the rule must match. `host-runner test` runs them.
        examples: Setting<OneOrMany>,
        /// Command lines that it must not match.
        counterexamples: Setting<OneOrMany>,
    }
}

mapping! {
    /// Path rules for the files of a shell command.
    FileRule {
        path_within: Setting<OneOrMany>,
        path_excludes: Setting<OneOrMany>,
        /// Default: `deny`.
        action: Setting<OnBreach>,
        /// Your own words, which are added to the finding.
        message: Setting<String>,
    }
}

mapping! {
    /// The long form of `results`.
    ResultRules {
        /// Paths of the result that are not scanned.
        skip: Setting<OneOrMany>,
    }
}

mapping! {
    /// Rules by argument path. Keys that begin with `require_` concern the whole call.
    CallRequirements {
        /// When the judge must allow the call.
        require_l3: Setting<Requirement>,
        /// When a person must approve the call.
        require_human: Setting<Requirement>,
    }
}
