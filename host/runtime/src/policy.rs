//! A policy's text and its lists. The guest parses them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::bindings::exports::toolrail::guard::hooks::Source;

/// A policy that hasn't been loaded yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    pub(crate) source: Source,
    lists: Lists,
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
            let path = folder.join(format!("{name}.txt"));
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
