//! Adds the hook to an agent's settings, and takes it out. All else in the file stays, with its layout and comments.

use std::io::Write;
use std::path::{Path, absolute};

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};
use toolrail::Guard;

use super::agent::{Agent, Moment};
use super::codex_trust::Trust;
use super::settings::SettingsFile;
use super::{DEFAULT_DEADLINE_MS, Options, check};
use crate::{Status, terminal};

/// The agent waits this much longer than the hook's own deadline.
const SPARE_SECONDS: u64 = 10;

#[derive(clap::Args)]
pub struct Target {
    agent: Agent,
    /// For the project in the current folder, and not for the user
    #[arg(long)]
    project: bool,
}

/// One event's handler, and where it stands among that event's groups.
pub struct Installed {
    pub event: &'static str,
    pub position: usize,
    pub group: Value,
}

impl Target {
    fn file(&self) -> Result<SettingsFile> {
        let project = self.project.then(std::env::current_dir).transpose()?;
        SettingsFile::read(self.agent.settings_folder(project.as_deref())?.join(self.agent.hooks_file()))
    }

    fn parse(&self, file: &SettingsFile) -> Result<(CstRootNode, CstObject)> {
        let context = || format!("{} is not valid, so it was left as it is", file.path.display());
        // Only Gemini CLI reads comments. The others would run no hook from such a file.
        if self.agent != Agent::Gemini && !file.text.trim().is_empty() {
            serde_json::from_str::<Value>(&file.text).with_context(context)?;
        }
        let root = CstRootNode::parse(&file.text, &ParseOptions::default()).with_context(context)?;
        let settings = root.object_value_or_create().context("it holds no object").with_context(context)?;
        Ok((root, settings))
    }

    fn is_ours(&self, handler: &CstNode) -> bool {
        let command = handler
            .as_object()
            .and_then(|handler| handler.get("command")?.value()?.as_string_lit()?.decoded_value().ok());
        let commands = toolrail_shell::read(&command.unwrap_or_default(), "").commands;
        let own_name = std::env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_owned()));
        commands.first().is_some_and(|command| {
            let is_this_program = command.program() == "host-runner"
                || own_name.as_ref().is_some_and(|name| name == command.program());
            is_this_program
                && command.arguments().starts_with(&["hook".to_owned(), self.agent.name().to_owned()])
        })
    }

    /// Takes our handlers out, with whatever they leave empty. Gives each one's event and its group's position.
    fn take_out(&self, settings: &CstObject) -> Vec<(&'static str, usize)> {
        let (Some(hooks), mut taken) = (settings.object_value("hooks"), Vec::new()) else {
            return Vec::new();
        };
        for &(event, _) in self.agent.events() {
            let (Some(groups), earlier) = (hooks.array_value(event), taken.len()) else { continue };
            for (position, group) in groups.elements().into_iter().enumerate() {
                let handlers = group
                    .as_object()
                    .and_then(|group| group.array_value("hooks"))
                    .map(|list| list.elements());
                let (ours, others): (Vec<_>, Vec<_>) =
                    handlers.into_iter().flatten().partition(|handler| self.is_ours(handler));
                if !ours.is_empty() {
                    taken.push((event, position));
                    if others.is_empty() {
                        group.remove()
                    } else {
                        ours.into_iter().for_each(CstNode::remove)
                    }
                }
            }
            if let Some(emptied) = hooks.get(event).filter(|_| taken.len() > earlier && is_bare(&groups)) {
                emptied.remove();
            }
        }
        if let Some(emptied) = settings.get("hooks").filter(|_| !taken.is_empty() && is_bare(&hooks)) {
            emptied.remove();
        }
        taken
    }
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_bare(node: &impl ToString) -> bool {
    node.to_string().chars().all(|it| it.is_whitespace() || "[]{}".contains(it))
}

/// The hook's command line. It runs in any folder, so its paths are absolute.
fn command(agent: Agent, options: &Options) -> Result<String> {
    let quoted = |path: &Path| {
        Ok::<_, anyhow::Error>(toolrail_shell::quote([absolute(path)?
            .to_str()
            .context("a path is not UTF-8")?]))
    };
    let mut command = format!("{} hook {}", quoted(&std::env::current_exe()?)?, agent.name());
    let single = [("policy", &options.policy), ("audit", &options.audit), ("home", &options.machine.home)];
    let paths = single.into_iter().filter_map(|(name, path)| Some((name, path.as_ref()?)));
    for (name, path) in paths.chain(options.machine.workspace.iter().map(|folder| ("workspace", folder))) {
        command += &format!(" --{name} {}", quoted(path)?);
    }
    if options.deadline_ms != DEFAULT_DEADLINE_MS {
        command += &format!(" --deadline-ms {}", options.deadline_ms);
    }
    Ok(command)
}

fn group(agent: Agent, moment: Moment, options: &Options) -> Result<Value> {
    let seconds = options.deadline_ms.div_ceil(1000) + SPARE_SECONDS;
    let timeout = if agent == Agent::Gemini { seconds * 1000 } else { seconds };
    // A program that is missing or was killed must block too, and only status 2 with a message does that everywhere.
    let on_failure = match moment {
        Moment::Reply => "true",
        _ => "{ echo 'Toolrail could not check this, so it is blocked.' >&2; exit 2; }",
    };
    let mut handler = json!({"type": "command", "command": format!("{} || {on_failure}", command(agent, options)?), "timeout": timeout});
    if agent != Agent::Gemini && moment != Moment::Reply {
        handler["onFailure"] = "block".into();
    }
    let is_for_tools = !matches!(moment, Moment::Prompt | Moment::Reply);
    Ok(if is_for_tools { json!({"matcher": "*", "hooks": [handler]}) } else { json!({"hooks": [handler]}) })
}

fn as_input(value: &Value) -> CstInputValue {
    match value {
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), as_input(value))).collect())
        }
        Value::Array(items) => CstInputValue::Array(items.iter().map(as_input).collect()),
        Value::String(text) => CstInputValue::String(text.clone()),
        number => CstInputValue::Number(number.to_string()),
    }
}

fn switches_hooks_off(settings: &CstObject) -> bool {
    let flag = |object: &CstObject, key| Some(object.get(key)?.value()?.as_boolean_lit()?.value());
    let of_gemini = settings.object_value("hooksConfig").and_then(|config| flag(&config, "enabled"));
    flag(settings, "disableAllHooks") == Some(true) || of_gemini == Some(false)
}

pub fn add(target: &Target, options: &Options) -> Result<Status> {
    // A policy that doesn't load would block every prompt.
    check::services(&Guard::new(&options.read_policy()?)?)?;
    let (agent, file) = (target.agent, target.file()?);
    let (root, settings) = target.parse(&file)?;
    let taken = target.take_out(&settings);
    let mut installed = Vec::new();
    for &(event, moment) in agent.events() {
        let groups =
            settings.object_value_or_create("hooks").and_then(|hooks| hooks.array_value_or_create(event));
        let groups =
            groups.with_context(|| format!("`hooks.{event}` in {} is not a list", file.path.display()))?;
        // Codex knows a hook by its position, so the others keep theirs.
        let earlier = taken.iter().find(|(name, _)| *name == event).map(|&(_, position)| position);
        let position = earlier.unwrap_or(usize::MAX).min(groups.elements().len());
        let group = group(agent, moment, options)?;
        groups.insert(position, as_input(&group));
        installed.push(Installed { event, position, group });
    }
    let trust = (agent == Agent::Codex).then(|| Trust::read(&file.path)).transpose()?;
    file.write(&root.to_string())?;
    let is_off = switches_hooks_off(&settings);
    if let Some(path) = trust.as_ref().and_then(Trust::switching_hooks_off).or(is_off.then_some(&file.path)) {
        let path = path.display();
        terminal::note(&format!(
            "warning: {path} switches all hooks off, so the guard won't run until you change that"
        ));
    }
    trust.map(|trust| trust.add(&installed)).transpose()?;
    let mut out = anstream::stdout();
    writeln!(out, "Added the hook to {}. It guards {}'s next session.", file.path.display(), agent.name())?;
    match agent {
        Agent::Codex if target.project => {
            writeln!(out, "Codex runs a project's hooks only once you have trusted the project.")?
        }
        Agent::Codex => writeln!(
            out,
            "Codex skips a hook that nobody has reviewed, so it is marked as trusted in config.toml."
        )?,
        Agent::Gemini => writeln!(out, "Gemini CLI runs hooks only in folders that you have trusted.")?,
        Agent::ClaudeCode => {}
    }
    Ok(Status::Ran)
}

pub fn remove(target: &Target) -> Result<Status> {
    let file = target.file()?;
    let (root, settings) = target.parse(&file)?;
    let taken = target.take_out(&settings);
    ensure!(!taken.is_empty(), "{} has no hook of Toolrail's", file.path.display());
    let trust = (target.agent == Agent::Codex).then(|| Trust::read(&file.path)).transpose()?;
    let text = root.to_string();
    let is_empty = is_bare(&text) && !file.path.is_symlink();
    file.write(if is_empty { "" } else { &text })?;
    trust.map(|trust| trust.remove(&taken)).transpose()?;
    writeln!(anstream::stdout(), "Took the hook out of {}.", file.path.display())?;
    Ok(Status::Ran)
}
