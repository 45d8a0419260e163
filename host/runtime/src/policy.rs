//! A policy's text and its lists. The guest parses them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::Runtime;
use crate::bindings::exports::toolrail::guard::hooks::Source;
use crate::instance::Blank;

/// A policy that hasn't been loaded yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub(crate) source: Source,
    lists: Lists,
    /// Absolute, since the program may change its working directory.
    file: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Lists {
    InFolder(PathBuf),
    Given(Vec<Source>),
}

impl Default for Policy {
    /// Scans results and memory, and has no rule for any tool.
    fn default() -> Self {
        Self::from_text("[]")
    }
}

impl Policy {
    /// A policy that holds its own lists.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self {
            source: Source { name: "policy".to_owned(), text: text.into() },
            lists: Lists::Given(Vec::new()),
            file: None,
        }
    }

    /// A policy whose lists may be files in `lists/` beside it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text =
            fs::read_to_string(path).with_context(|| format!("can't read the policy {}", path.display()))?;
        Ok(Self {
            source: Source { name: path.display().to_string(), text },
            lists: Lists::InFolder(path.with_file_name("lists")),
            file: std::path::absolute(path).ok(),
        })
    }

    /// The same policy with the name and text of each list, so that loading it reads no file.
    pub fn with_lists<'a>(self, lists: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let lists = lists.into_iter().map(|(name, text)| Source { name: name.into(), text: text.into() });
        Self { lists: Lists::Given(lists.collect()), ..self }
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// What its file holds now, under the name that it was first given.
    pub(crate) fn read_again(&self) -> Result<Self> {
        let mut policy = Self::from_file(self.file().context("the policy has no file")?)?;
        policy.source.name.clone_from(&self.source.name);
        Ok(policy)
    }

    /// The lists that it refers to, whether or not they have a file.
    pub(crate) fn list_names(&self, runtime: &Runtime) -> Result<Vec<String>> {
        let mut instance = Blank::new(runtime)?;
        let names = instance.hooks.guard().call_list_names(&mut instance.store, &self.source)?;
        names.map_err(|diagnostic| anyhow!(diagnostic))
    }

    /// Its own file, and those of the lists with these names.
    pub(crate) fn paths(&self, names: &[String]) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.file.clone());
        if let Lists::InFolder(folder) = &self.lists {
            paths.extend(names.iter().map(|name| list_path(folder, name)));
        }
        paths
    }

    /// Reads these lists now, so that loading it reads no file.
    pub(crate) fn with_lists_read(self, names: &[String]) -> Result<Self> {
        Ok(Self { lists: Lists::Given(self.read_lists(names)?), ..self })
    }

    pub(crate) fn has_lists_folder(&self) -> bool {
        matches!(&self.lists, Lists::InFolder(folder) if folder.exists())
    }

    /// A list with no file is left out, and the guest then says which rule wanted it.
    pub(crate) fn read_lists(&self, names: &[String]) -> Result<Vec<Source>> {
        let folder = match &self.lists {
            Lists::InFolder(folder) => folder,
            Lists::Given(lists) => return Ok(lists.clone()),
        };
        let mut lists = Vec::new();
        for name in names {
            let path = list_path(folder, name);
            if path.exists() {
                let bytes =
                    fs::read(&path).with_context(|| format!("can't read the list {}", path.display()))?;
                // The guest refuses a line that was not UTF-8, and gives its number.
                lists.push(Source { name: name.clone(), text: String::from_utf8_lossy(&bytes).into_owned() });
            }
        }
        Ok(lists)
    }
}

fn list_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.txt"))
}
