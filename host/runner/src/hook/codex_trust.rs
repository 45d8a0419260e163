//! Codex skips a hook in silence unless its `config.toml` has that hook's digest. Whoever installs the hook has
//! reviewed it, so the digest is written for them.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::agent::Agent;
use super::install::Installed;
use super::settings::SettingsFile;

pub struct Trust {
    file: SettingsFile,
    config: DocumentMut,
    hooks_file: String,
}

/// `PreToolUse` as `pre_tool_use`.
fn snake_case(event: &str) -> String {
    toolrail_engine::matching::spaced(event).split_whitespace().collect::<Vec<_>>().join("_")
}

/// Of the group as Codex holds it: with its defaults filled in, and its keys in order.
fn digest(installed: &Installed) -> String {
    let mut group: Value = installed.group.clone();
    group["event_name"] = snake_case(installed.event).into();
    group["hooks"][0]["async"] = json!(false);
    group.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(group.to_string()))
}

fn table<'t>(parent: &'t mut dyn TableLike, key: &str) -> Result<&'t mut dyn TableLike> {
    let mut new = Table::new();
    new.set_implicit(true);
    parent
        .entry(key)
        .or_insert(Item::Table(new))
        .as_table_like_mut()
        .with_context(|| format!("`{key}` is no table in Codex's config.toml"))
}

impl Trust {
    pub fn read(hooks_file: &Path) -> Result<Self> {
        let file = SettingsFile::read(Agent::Codex.settings_folder(None)?.join("config.toml"))?;
        let config = file
            .text
            .parse()
            .with_context(|| format!("{} is not valid, so nothing was changed", file.path.display()))?;
        Ok(Self { file, config, hooks_file: hooks_file.display().to_string() })
    }

    fn key(&self, event: &str, position: usize) -> String {
        format!("{}:{}:{position}:0", self.hooks_file, snake_case(event))
    }

    fn state(&mut self) -> Result<&mut dyn TableLike> {
        table(table(self.config.as_table_mut(), "hooks")?, "state")
    }

    /// The file, if it does.
    pub fn switching_hooks_off(&self) -> Option<&Path> {
        let is_on = self.config.get("features")?.get("hooks")?.as_bool()?;
        (!is_on).then_some(&self.file.path)
    }

    /// Codex knows a hook by its position, and the user's later groups have each moved up by one.
    fn close_gap(&mut self, event: &str, gap: usize) -> Result<()> {
        let start = format!("{}:{}:", self.hooks_file, snake_case(event));
        let state = self.state()?;
        let place = |key: &str| {
            let (group, handler) = key.strip_prefix(&start)?.split_once(':')?;
            Some((group.parse::<usize>().ok().filter(|&group| group > gap)?, handler.to_owned()))
        };
        let mut later: Vec<_> = state.iter().filter_map(|(key, _)| place(key)).collect();
        later.sort();
        for (group, handler) in later {
            if let Some(entry) = state.remove(&format!("{start}{group}:{handler}")) {
                state.insert(&format!("{start}{}:{handler}", group - 1), entry);
            }
        }
        Ok(())
    }

    pub fn add(mut self, installed: &[Installed]) -> Result<()> {
        for hook in installed {
            let key = self.key(hook.event, hook.position);
            let entry = table(self.state()?, &key)?;
            entry.remove("enabled");
            entry.insert("trusted_hash", value(digest(hook)));
        }
        self.save()
    }

    pub fn remove(mut self, taken: &[(&str, usize)]) -> Result<()> {
        for &(event, position) in taken.iter().rev() {
            let key = self.key(event, position);
            self.state()?.remove(&key);
            self.close_gap(event, position)?;
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        // The library writes every line's end as LF.
        let newline = if self.file.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.file.write(&self.config.to_string().replace("\r\n", "\n").replace('\n', newline))
    }
}
