//! Sets of paths, written as in a `.gitignore`.
//!
//! A set that forbids must catch whatever a path might be: in any case of letters, under anyone's home, or through
//! a wildcard. A set that permits must be sure. So there are two questions, `may_meet` and `surely_matches`.

use std::collections::BTreeSet;

use toolrail_shell::mark;
use wildmatch::WildMatch;

use crate::facts::{Anchor, Machine, Place};

/// The home that the host names may not be the agent's, so these count as homes too.
const USUAL_HOMES: [&str; 3] = ["/home/*", "/users/*", "/root"];

#[derive(Debug, Clone)]
struct Segment {
    text: String,
    glob: WildMatch,
}

impl Segment {
    fn all(path: &str) -> Vec<Self> {
        let texts = path.split('/').filter(|text| !matches!(*text, "" | ".")).map(str::to_lowercase);
        texts.map(|text| Self { glob: WildMatch::new(&text), text }).collect()
    }

    fn is_any_folders(&self) -> bool {
        self.text == "**"
    }
}

/// A segment of a path, in lower case.
struct Name {
    text: String,
    /// What it may stand for, if it has marks.
    glob: Option<WildMatch>,
}

impl Name {
    fn of(segment: &str) -> Self {
        let text = segment.to_lowercase();
        let is_open = |it: char| mark::is_wildcard(it) || mark::is_unknown(it) || it == mark::NAME;
        let glob = text
            .contains(is_open)
            .then(|| WildMatch::new(&text.replace(mark::ONE, "?").replace(is_open, "*")));
        Self { text, glob }
    }

    /// A shell's wildcard passes over hidden files. With `is_placed`, the segments before it have matched.
    /// Without that, a bare `*` would meet every glob.
    fn may_be(&self, segment: &Segment, is_placed: bool, finds_hidden: bool) -> bool {
        let is_specific = !self.text.starts_with(mark::is_mark);
        let is_reachable = is_specific || (is_placed && (finds_hidden || !segment.text.starts_with('.')));
        let is_named = |glob: &WildMatch| glob.matches(&segment.text.replace('*', ""));
        segment.glob.matches(&self.text) || (is_reachable && self.glob.as_ref().is_some_and(is_named))
    }
}

#[derive(Debug)]
pub(crate) struct Glob {
    pub written: String,
    /// With none, it may start in any folder.
    pub anchor: Option<Anchor>,
    segments: Vec<Segment>,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let (anchor, rest) = match (Anchor::split(text), text.strip_prefix("./")) {
            (Some((anchor, rest)), _) => (Some(anchor), rest),
            (None, Some(rest)) => (Some(Anchor::Workspace), rest),
            (None, None) => (None, text.trim_start_matches("**/")),
        };
        // A glob covers all that is below what it matches.
        let segments = Segment::all(rest.trim_end_matches("/**").trim_end_matches('/'));
        if text.contains(['[', '{', '\\']) || (anchor.is_none() && text.starts_with(['$', '~', '^'])) {
            return Err("has only `*`, `?` and `**`, and may start with `/`, `~`, `$WORKSPACE` or `$TEMP`");
        }
        if segments.iter().any(|segment| segment.text == "..") || (segments.is_empty() && anchor.is_none()) {
            return Err("needs a name, and can't have `..`");
        }
        Ok(Self { written: text.to_owned(), anchor, segments })
    }

    /// The glob for exactly this file or folder. A `*` in its name only makes it match more.
    pub fn of_file(absolute: &str) -> Self {
        Self { written: String::new(), anchor: Some(Anchor::Root), segments: Segment::all(absolute) }
    }
}

/// A path, ready to be compared with many globs.
pub(crate) struct Candidate<'c> {
    machine: &'c Machine,
    place: &'c Place,
    is_tree: bool,
    names: Vec<Name>,
    /// The position of a segment that stands for any folders.
    any_folders: Option<usize>,
    homes: Vec<Vec<Segment>>,
}

fn segments_of(folder: &Place) -> Vec<Segment> {
    Segment::all(&folder.segments.join("/"))
}

/// The positions in a glob that `names` can lead to. Once it has reached the end, it stays there.
fn follow(
    glob: &[&Segment],
    names: &[Name],
    starts_anywhere: bool,
    fits: impl Fn(&Name, &Segment, usize) -> bool,
) -> BTreeSet<usize> {
    let mut positions = BTreeSet::from([0]);
    for name in names {
        if positions.contains(&glob.len()) || positions.is_empty() {
            break;
        }
        let mut next = BTreeSet::from_iter(starts_anywhere.then_some(0));
        for &position in &positions {
            for (position, segment) in glob.iter().enumerate().skip(position) {
                if !segment.is_any_folders() {
                    next.extend(fits(name, segment, position).then_some(position + 1));
                    break;
                }
                next.extend([position, position + 1]);
            }
        }
        positions = next;
    }
    positions
}

impl<'c> Candidate<'c> {
    /// With `is_tree`, all that is below the place is meant too.
    pub fn new(machine: &'c Machine, place: &'c Place, is_tree: bool) -> Self {
        let is_any_folders = |segment: &&String| segment.starts_with(mark::FOLDERS);
        let names =
            place.segments.iter().filter(|segment| !is_any_folders(segment)).map(|it| Name::of(it)).collect();
        let any_folders = place.segments.iter().position(|segment| is_any_folders(&segment));
        let mut homes: Vec<_> = machine.folders(Anchor::Home).iter().map(segments_of).collect();
        homes.extend(USUAL_HOMES.map(Segment::all));
        Self { machine, place, is_tree, names, any_folders, homes }
    }

    pub fn may_meet(&self, glob: &Glob) -> bool {
        let meets_below =
            |folder: &Vec<Segment>| self.may_lead_into(folder.iter().chain(&glob.segments).collect());
        match glob.anchor {
            None => {
                let own: Vec<_> = glob.segments.iter().collect();
                let reached = follow(&own, &self.names, true, |name, segment, position| {
                    name.may_be(segment, position > 0, false)
                });
                reached.contains(&own.len()) || (self.is_tree && reached.last().is_some_and(|&last| last > 0))
            }
            Some(Anchor::Home) => self.homes.iter().any(meets_below) || self.meets_after_unknown(glob),
            Some(anchor) => {
                self.machine.folders(anchor).iter().map(segments_of).any(|folder| meets_below(&folder))
            }
        }
    }

    fn may_lead_into(&self, glob: Vec<&Segment>) -> bool {
        let reached =
            |names| follow(&glob, names, false, |name, segment, _| name.may_be(segment, true, false));
        let Some(any_folders) = self.any_folders else {
            let reached = reached(&self.names);
            return reached.contains(&glob.len()) || (self.is_tree && !reached.is_empty());
        };
        // A search from above the glob finds it if it looks for one of the names on the way there.
        let Some(&position) = reached(self.names.get(..any_folders).unwrap_or_default()).first() else {
            return false;
        };
        let is_sought = |segment: &&Segment| {
            !segment.text.starts_with('*')
                && self.names.last().is_some_and(|last| last.may_be(segment, true, true))
        };
        position == glob.len() || glob.iter().skip(position).any(is_sought)
    }

    /// In `$DIR/.ssh`, the variable may hold the home.
    fn meets_after_unknown(&self, glob: &Glob) -> bool {
        let Some(last) = self.names.iter().rposition(|name| name.text.contains(mark::is_unknown)) else {
            return false;
        };
        let (own, rest): (Vec<_>, _) =
            (glob.segments.iter().collect(), self.names.get(last + 1..).unwrap_or_default());
        !own.is_empty()
            && follow(&own, rest, false, |name, segment, _| segment.glob.matches(&name.text))
                .contains(&own.len())
    }

    /// A glob with no anchor is looked for below the workspace, whose own path may have any name in it.
    pub fn surely_matches(&self, glob: &Glob) -> bool {
        let own: Vec<_> = glob.segments.iter().collect();
        let matches_below = |folder: &Place| {
            let is_open = glob.anchor != Some(Anchor::Temp)
                || self.machine.is_scratch(self.place, folder, self.is_tree);
            let names = self.names.get(folder.segments.len()..).unwrap_or_default();
            let reached = follow(&own, names, glob.anchor.is_none(), |name, segment, _| {
                segment.glob.matches(&name.text)
            });
            self.place.is_in(folder) && is_open && reached.contains(&own.len())
        };
        self.machine.folders(glob.anchor.unwrap_or(Anchor::Workspace)).iter().any(matches_below)
    }

    /// An exception with no anchor names files, wherever they are.
    fn is_excepted_by(&self, exception: &Glob) -> bool {
        let fits = |(name, segment): (&Name, &Segment)| segment.glob.matches(&name.text);
        let ends_so = self.names.len() >= exception.segments.len()
            && self.names.iter().rev().zip(exception.segments.iter().rev()).all(fits);
        if exception.anchor.is_some() {
            self.surely_matches(exception)
        } else {
            ends_so && !self.place.is_unknown
        }
    }
}

/// The paths that `path_excludes` forbids.
#[derive(Debug, Default)]
pub(crate) struct Exclusions {
    pub globs: Vec<Glob>,
    pub exceptions: Vec<Glob>,
}

impl Exclusions {
    /// The first glob that the path may meet, among those that `counts` accepts.
    pub fn find(&self, path: &Candidate<'_>, counts: fn(&Glob) -> bool) -> Option<&Glob> {
        let met = self.globs.iter().find(|glob| counts(glob) && path.may_meet(glob))?;
        (!self.exceptions.iter().any(|exception| path.is_excepted_by(exception))).then_some(met)
    }
}
