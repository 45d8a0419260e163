//! The two path rules, `path_within` and `path_excludes`, on one path.

use toolrail_messages::Message;

use super::folders::Folder;
use crate::facts::{Anchor, Machine, Place};

#[derive(Debug)]
struct Allowed {
    anchor: Anchor,
    below: String,
    /// A folder that was written without `~` or `$`. It can be compared with a path as plain text.
    plain: Option<Folder>,
}

/// The folders of a `path_within`.
#[derive(Debug, Default)]
pub(crate) struct Folders(Vec<Allowed>);

/// Refuses a path that two programs could read differently. A leading `~/` is the home to all that expand it.
pub(crate) fn check_spelling(path: &str) -> Result<(), Message> {
    let below_home = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    Folder::new(&below_home.map_or_else(|| path.to_owned(), |rest| format!("/{rest}"))).map(drop)
}

impl Folders {
    pub fn add(&mut self, text: &str) -> Result<(), Message> {
        let (anchor, below, plain) = match Anchor::split(text) {
            Some((Anchor::Root, below)) => (Anchor::Root, below, Some(Folder::new(text)?)),
            Some((anchor, below)) => Folder::new(&format!("/{below}")).map(|_| (anchor, below, None))?,
            None => (Anchor::Workspace, text, Some(Folder::new(text)?)),
        };
        self.0.push(Allowed { anchor, below: below.to_owned(), plain });
        Ok(())
    }

    pub fn names_workspace(&self) -> bool {
        self.0.iter().any(|folder| folder.anchor == Anchor::Workspace && folder.plain.is_none())
    }

    pub fn hold(&self, place: &Place, is_tree: bool, machine: &Machine) -> bool {
        self.0.iter().any(|folder| folder.holds(place, is_tree, machine))
    }

    /// Whether a tool's argument is a path inside. `None` where that depends on the folder in which the tool runs,
    /// and the host doesn't know that folder.
    pub fn hold_argument(&self, text: &str, machine: &Machine) -> Result<Option<bool>, Message> {
        let is_plain = |folder: &Allowed| folder.plain.is_some() && machine.folder.is_none();
        if self.0.iter().all(is_plain) {
            Folder::new(text)?;
        }
        check_spelling(text)?;
        let (path, place) = (Folder::new(text).ok(), machine.locate_argument(text));
        let is_relative = Anchor::split(text).is_none();
        let mut is_known = true;
        for folder in &self.0 {
            let holds = match (&folder.plain, &path) {
                (Some(plain), Some(path)) if machine.folder.is_none() => plain.contains(path),
                (Some(_), None) if machine.folder.is_none() => false,
                _ => folder.holds(&place, false, machine),
            };
            if holds {
                return Ok(Some(true));
            }
            let is_comparable =
                is_relative == (folder.anchor == Anchor::Workspace) && !text.starts_with("..");
            is_known &= machine.folder.is_some()
                || is_comparable
                || !(is_plain(folder) || machine.workspaces.is_empty());
        }
        Ok(is_known.then_some(false))
    }
}

impl Allowed {
    fn holds(&self, place: &Place, is_tree: bool, machine: &Machine) -> bool {
        machine.folders(self.anchor).into_iter().any(|top| {
            let is_open = self.anchor != Anchor::Temp || machine.is_scratch(place, &top, is_tree);
            is_open && place.is_in(&top.join(&self.below))
        })
    }
}
