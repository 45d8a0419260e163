//! `host-runner check`

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};
use toolrail::{Guard, Store};
use toolrail_recordings::{Body, Caller, Record};

use crate::Status;
use crate::explain::{Explainer, describe_effects, write_controls};
use crate::load::GuardOptions;
use crate::report::{Outcome, Report};
use crate::run::Runner;
use crate::terminal::{DIM, label, plain};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).args(["arguments", "text"]))]
pub struct Options {
    #[command(flatten)]
    guard: GuardOptions,
    /// The tool that is called, or that gave the text
    #[arg(long)]
    tool: Option<String>,
    /// A call's arguments
    #[arg(long, value_name = "JSON", requires = "tool")]
    arguments: Option<String>,
    /// What the user asked for, which `origin` and `suspect_origin` look in
    #[arg(long, value_name = "TEXT", requires = "arguments")]
    user: Option<String>,
    /// Outside text that the model read before the call; may be repeated
    #[arg(
        long,
        value_name = "TEXT",
        requires = "arguments",
        conflicts_with = "text",
        allow_hyphen_values = true
    )]
    result: Vec<String>,
    /// The tool that gave each --result
    #[arg(long, value_name = "TOOL", requires = "result")]
    result_tool: Option<String>,
    /// The called tool's description, from which its effects may be inferred
    #[arg(long, value_name = "TEXT", requires = "arguments", conflicts_with = "text")]
    description: Option<String>,
    /// Who the agent acts for
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// What is verified about them
    #[arg(long, value_name = "JSON")]
    claims: Option<String>,
    /// The conversation's name
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// When the call is made, as in 2027-01-04T09:00:00+08:00 [default: now]
    #[arg(long, value_name = "TIME")]
    time: Option<jiff::Timestamp>,
    /// Read the use of limits, and the session, from this store. Nothing in it is changed [default: an empty one]
    #[arg(long, value_name = "ADDRESS")]
    store: Option<String>,
    /// A text to scan; `-` is standard input
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// What the text is
    #[arg(long, value_name = "KIND", conflicts_with = "arguments", default_value = "tool_result", value_parser = ["tool_result", "tool_description", "memory_write", "memory_read"])]
    event: String,
}

impl Options {
    /// The Chat request that led to the call.
    fn request(&self) -> Value {
        let mut messages = vec![json!({"role": "user", "content": self.user})];
        for (index, result) in self.result.iter().enumerate() {
            let id = format!("result-{}", index + 1);
            if let Some(tool) = &self.result_tool {
                let call =
                    json!({"id": id, "type": "function", "function": {"name": tool, "arguments": "{}"}});
                messages.push(json!({"role": "assistant", "tool_calls": [call]}));
            }
            messages.push(json!({"role": "tool", "tool_call_id": id, "content": result}));
        }
        let define = |description| json!({"type": "function", "function": {"name": self.tool, "description": description}});
        json!({"messages": messages, "tools": self.description.iter().map(define).collect::<Vec<_>>()})
    }

    fn caller(&self) -> Result<Caller> {
        if let Some(claims) = &self.claims {
            serde_json::from_str::<Map<String, Value>>(claims).context("--claims must be a JSON object")?;
        }
        let (principal, claims, session) =
            (self.principal.clone(), self.claims.clone(), self.session.clone());
        Ok(Caller { principal, claims, session, time: self.time.map(|time| time.to_string()) })
    }

    fn store(&self) -> Result<Store> {
        let Some(address) = &self.store else { return Ok(Store::memory()) };
        // Opening a misspelt path would make an empty store, in which nothing is used.
        ensure!(address.contains("://") || Path::new(address).is_file(), "there is no store at {address}");
        Ok(Store::open(address)?.read_only())
    }

    fn event(&self) -> Result<Value> {
        if let Some(arguments) = &self.arguments {
            let request = self.request();
            return Ok(
                json!({"event": "tool_call", "tool": self.tool, "arguments": arguments, "request": request}),
            );
        }
        let text = if self.text.as_deref() == Some("-") {
            Some(std::io::read_to_string(std::io::stdin())?)
        } else {
            self.text.clone()
        };
        Ok(json!({"event": self.event, "tool": self.tool, "content": text, "shared": true}))
    }
}

pub fn run(options: &Options) -> Result<Status> {
    let (runtime, policy) = (options.guard.runtime()?, options.guard.read_policy()?);
    let guard = Guard::with_runtime(&runtime, &policy)?;
    let record = Record {
        caller: options.caller()?,
        place: "check".to_owned(),
        id: "\"check\"".to_owned(),
        body: Ok(Body::Event(options.event()?.to_string())),
    };
    let checked = Runner { explain: true, store: options.store()?, ..Runner::offline(&guard) }.check(&record);
    let (report, details): (_, Value) =
        (Report::parse(&checked.report)?, serde_json::from_str(&checked.report)?);
    if let Some(cause) = &report.error {
        bail!("{cause}");
    }
    let mut out = anstream::stdout();
    let entries = |list: &str| details[list].as_array().into_iter().flatten();
    let text = |entry: &Value, key: &str| plain(entry[key].as_str().unwrap_or_default());
    write_controls(guard.description(), &details, &mut out)?;
    for check in entries("checks").filter(|check| check["passed"] == true) {
        writeln!(out, "{} `{}` {DIM}({}){DIM:#}", label("pass"), text(check, "path"), text(check, "rule"))?;
    }
    for field in
        entries("fields").filter(|field| report.findings.iter().all(|finding| field["path"] != finding.path))
    {
        writeln!(
            out,
            "{} `{}` {DIM}(input rails, score {:.2}){DIM:#}",
            label("pass"),
            text(field, "path"),
            field["score"].as_f64().unwrap_or_default()
        )?;
    }
    for skipped in entries("skipped") {
        writeln!(out, "{DIM}skip   {}{DIM:#}", text(skipped, "kind").replace('_', " "))?;
    }
    Explainer::new(&runtime, &policy, &guard).write(&record, &report, &checked.report, "", &mut out)?;
    if options.arguments.is_some()
        && ["checks", "fields", "conditions", "limits"].into_iter().flat_map(entries).next().is_none()
        && report.findings.is_empty()
    {
        writeln!(out, "No argument rule applies to this call.")?;
    }
    // A finding that has the call's effects has shown them already.
    for call in entries("calls").filter(|_| entries("findings").all(|finding| finding["effects"].is_null())) {
        let effects: Vec<String> = serde_json::from_value(call["effects"].clone())?;
        writeln!(out, "effects: {}", describe_effects(&effects, call["declared"] == true))?;
    }
    for (_, passed) in checked.emitted(&record).into_iter().filter(|_| report.outcome == Outcome::Redact) {
        writeln!(out, "passed on: {}", plain(&passed))?;
    }
    writeln!(out, "outcome: {}", label(report.outcome.name()))?;
    Ok(Status::Ran)
}
