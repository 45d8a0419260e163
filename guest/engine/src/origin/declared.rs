//! The `origin` rule: a value needs positive evidence of where it came from.

use toolrail_scan::fields::{Field, FieldKind, PathPattern};
use wildmatch::WildMatch;

use super::evidence::FlaggedFields;
use super::history::{History, PastResult, describe};
use super::index::Index;
use crate::normal::{Needle, searchable};
use crate::report::Location;

#[derive(Debug)]
pub(crate) enum OriginSource {
    User,
    /// With no path, the whole result.
    Result {
        label: String,
        tool: WildMatch,
        path: Option<PathPattern>,
    },
}

impl OriginSource {
    pub fn result(label: &str, tool: &str, path: Option<PathPattern>) -> Self {
        Self::Result { label: label.to_owned(), tool: WildMatch::new(tool), path }
    }

    fn words(&self) -> String {
        match self {
            Self::User => "the user".to_owned(),
            Self::Result { label, .. } => format!("`{label}`"),
        }
    }
}

impl History {
    /// The error is the rest of a sentence about the value, and `source` is then where it did come from.
    pub fn vouch(
        &mut self,
        value: &str,
        allowed: &[OriginSource],
        source: &mut Option<Location>,
    ) -> Result<(), String> {
        let Some(needle) = Needle::of(value)
            .into_iter()
            .find(|needle| !allowed.iter().any(|origin| self.comes_from(needle, origin)))
        else {
            return Ok(());
        };
        let expected = allowed.iter().map(OriginSource::words).collect::<Vec<_>>().join(" or ");
        *source = self.suspects.holding(&needle).or_else(|| self.in_unflagged_field(&needle));
        Err(match source {
            Some(found) => {
                format!("came from {}, not from {expected}", describe(&found.subject, &found.path))
            }
            None if self.is_whole => format!("did not come from {expected}"),
            None => format!(
                "has an unknown origin: the earlier turns are not in the request, and it must come from {expected}"
            ),
        })
    }

    fn comes_from(&mut self, needle: &Needle, origin: &OriginSource) -> bool {
        let OriginSource::Result { label, tool, path } = origin else { return self.user_said(needle) };
        let mut index = self.declared.remove(label).unwrap_or_default();
        let is_at_path = |field: &Field<'_>| {
            path.as_ref().is_none_or(|path| field.kind != FieldKind::Key && path.matches(field.path))
        };
        let found = self.search(&mut index, needle, |result| tool.matches(&result.subject.tool), is_at_path);
        self.declared.insert(label.clone(), index);
        found.is_some()
    }

    pub(super) fn user_said(&mut self, needle: &Needle) -> bool {
        let mut said = std::mem::take(&mut self.said);
        for (_, span) in self.prompts.iter().skip(said.len()) {
            said.push(|out| searchable(&self.value(span).text(), out));
        }
        self.said = said;
        self.said.find(needle, |_| true).is_some()
    }

    pub(super) fn in_unflagged_field(&mut self, needle: &Needle) -> Option<Location> {
        let mut index = std::mem::take(&mut self.unflagged);
        let found = self.search(&mut index, needle, |_| true, |_| true);
        self.unflagged = index;
        found.and_then(|number| self.results.get(number)).map(|result| self.locate(result, needle))
    }

    /// The latest result with the value in a wanted field, unless the scan flagged that field or it is an echo.
    pub(super) fn search(
        &self,
        index: &mut Index,
        needle: &Needle,
        is_source: impl Fn(&PastResult) -> bool,
        is_wanted: impl Fn(&Field<'_>) -> bool,
    ) -> Option<usize> {
        for result in self.results.iter().skip(index.len()) {
            index.push(|out| {
                if is_source(result) {
                    let flagged = FlaggedFields::of(result.scans.iter().map(|scan| &scan.evidence));
                    self.each_field(result, &mut |field| {
                        if is_wanted(&field) && !flagged.contains(field.text) {
                            searchable(field.text, out);
                        }
                    });
                }
            });
        }
        index.find(needle, |number| {
            self.results.get(number).is_some_and(|result| !self.is_echo(result, needle))
        })
    }
}
