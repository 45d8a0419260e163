//! Where the tools run, as far as the host vouches for it, and what a path means there.
//!
//! Paths are compared by their text. The guest can't see the disk, so links are not followed.

use toolrail_shell::mark;

/// What a host knows of the machine on which the tools run. All of its paths are absolute.
#[derive(Debug, Clone, Default)]
pub struct Machine {
    /// The folders of the user's project.
    pub workspaces: Vec<String>,
    pub home: Option<String>,
    /// Where a relative path starts. Without it, that is the first workspace.
    pub folder: Option<String>,
    /// The files and folders that the guard itself depends on.
    pub own_files: Vec<String>,
}

/// A folder that a policy can name without knowing where it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Anchor {
    Root,
    Home,
    Workspace,
    Temp,
}

const TEMP_FOLDERS: [&str; 4] = ["/tmp", "/private/tmp", "/var/tmp", "/var/folders"];

impl Anchor {
    /// The anchor that `text` starts with, and the rest of it.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        let anchor = match first {
            "" if text.starts_with('/') => Self::Root,
            "~" | "$HOME" => Self::Home,
            "$WORKSPACE" => Self::Workspace,
            "$TEMP" => Self::Temp,
            _ => return None,
        };
        Some((anchor, rest))
    }
}

/// An absolute path with `.` and `..` resolved. Its segments may have [marks](mark).
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub segments: Vec<String>,
    /// Nothing says where some part of it leads.
    pub is_unknown: bool,
}

impl Place {
    pub fn of(absolute: &str) -> Self {
        Self { segments: Vec::new(), is_unknown: false }.join(absolute)
    }

    pub fn join(mut self, relative: &str) -> Self {
        for segment in relative.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            self.is_unknown |= segment.contains(mark::is_unknown);
            if segment == ".." {
                // These folders may be none at all, so they are no step to go back on.
                let is_real = |left: &String| !left.starts_with(mark::FOLDERS);
                while self.segments.pop().is_some_and(|left| !is_real(&left)) {}
            } else {
                self.segments.push(segment.to_owned());
            }
        }
        self
    }

    pub fn is_in(&self, folder: &Self) -> bool {
        !self.is_unknown && self.segments.starts_with(&folder.segments)
    }

    pub fn has_wildcard(&self) -> bool {
        self.segments.iter().any(|segment| segment.contains(mark::is_wildcard))
    }
}

impl Machine {
    /// An unknown home still has to be told from every other folder, so it has a mark in its name.
    fn home(&self) -> String {
        self.home.clone().unwrap_or_else(|| format!("/home/{}", mark::HOME))
    }

    fn workspace(&self) -> String {
        self.workspaces.first().cloned().unwrap_or_else(|| format!("{}/{}", self.home(), mark::WORKSPACE))
    }

    /// `path` is as the shell reader gives it.
    pub(crate) fn locate(&self, path: &str) -> Place {
        let start = self.folder.clone().unwrap_or_else(|| self.workspace());
        let mut absolute = String::new();
        for character in path.chars() {
            match character {
                mark::HOME => absolute.push_str(&self.home()),
                mark::START => absolute.push_str(&start),
                mark::WORKSPACE => absolute.push_str(&self.workspace()),
                _ => absolute.push(character),
            }
        }
        if absolute.starts_with('/') { Place::of(&absolute) } else { Place::of(&start).join(&absolute) }
    }

    /// A path in a tool's argument, which the tool may take for a glob.
    pub(crate) fn locate_argument(&self, path: &str) -> Place {
        let marked = path.replace("**/", &format!("{}/", mark::FOLDERS));
        let marked = marked.replace('*', &mark::ANY.to_string()).replace('?', &mark::ONE.to_string());
        match Anchor::split(&marked) {
            Some((Anchor::Home, rest)) => Place::of(&self.home()).join(rest),
            _ => self.locate(&marked),
        }
    }

    pub(crate) fn folders(&self, anchor: Anchor) -> Vec<Place> {
        match anchor {
            Anchor::Root => vec![Place::of("/")],
            Anchor::Home => vec![Place::of(&self.home())],
            Anchor::Workspace if self.workspaces.is_empty() => vec![Place::of(&self.workspace())],
            Anchor::Workspace => self.workspaces.iter().map(|folder| Place::of(folder)).collect(),
            Anchor::Temp => TEMP_FOLDERS.map(Place::of).into(),
        }
    }

    /// Whether a place in the temporary folder `temp` is scratch space. Where the workspace or the home is kept in
    /// that folder, what lies beside them is not, and neither is the folder as a whole.
    pub(crate) fn is_scratch(&self, place: &Place, temp: &Place, is_tree: bool) -> bool {
        let Some(name) = place.segments.get(temp.segments.len()) else { return !is_tree };
        let holder = temp.clone().join(name);
        let mut kept = self.workspaces.iter().chain(&self.home);
        !name.starts_with(mark::is_wildcard) && !kept.any(|folder| Place::of(folder).is_in(&holder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_from_where_the_tool_runs() {
        let machine = Machine {
            workspaces: vec!["/work".to_owned()],
            home: Some("/home/ann".to_owned()),
            folder: Some("/work/src".to_owned()),
            own_files: Vec::new(),
        };
        assert_eq!(machine.locate_argument("../docs/./a"), Place::of("/work/docs/a"));
        assert_eq!(machine.locate_argument("~/../bob"), Place::of("/home/bob"));
        assert_eq!(machine.locate_argument("**/../../a"), Place::of("/a"));
    }
}
