//! Which kinds of personal data the model doesn't get to see, and in which tools' results.

use std::collections::BTreeSet;

use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{File, PiiKind};
use toolrail_format::forms::Setting;
use toolrail_scan::output::{OutputRails, Pii};
use toolrail_wire::CODE_TOOL;

use super::rails::pii;
use super::tools::Tools;
use crate::facts::effects::bare_name;

const SHORTEST_SALT: usize = 16;

#[derive(Debug)]
pub(crate) struct Masking {
    for_all: Vec<Pii>,
    /// They find every kind that is masked anywhere.
    pub rails: OutputRails,
    /// It is empty if the policy has none.
    pub salt: String,
}

pub(super) fn kinds(mask: &Setting<Vec<PiiKind>>) -> Vec<Pii> {
    mask.get().into_iter().flatten().map(pii).collect()
}

impl Masking {
    /// `None` if nothing is masked.
    pub(super) fn compile(file: &File, tools: &Tools) -> Checked<Option<Self>> {
        let for_all = kinds(&file.mask);
        let all: BTreeSet<Pii> =
            tools.all.iter().flat_map(|tool| &tool.mask).chain(&for_all).copied().collect();
        if let Some(salt) = file.mask_salt.at().filter(|salt| salt.trim().len() < SHORTEST_SALT) {
            return Err(Diagnostic::new(
                &salt.span,
                format!("a salt has at least {SHORTEST_SALT} characters"),
            )
            .help("make one with `openssl rand -hex 16`"));
        }
        let salt = file.mask_salt.get().map(|salt| salt.trim().to_owned()).unwrap_or_default();
        let rails = OutputRails { pii: all.into_iter().collect(), url_allowlist: None };
        Ok((!rails.pii.is_empty()).then_some(Self { for_all, rails, salt }))
    }

    /// The kinds that are masked in this tool's results.
    pub fn of_tool(&self, tools: &Tools, name: &str) -> Vec<Pii> {
        // A result with no name, and that of code which calls other tools, could be any tool's.
        if name.is_empty() || name == CODE_TOOL {
            return self.rails.pii.clone();
        }
        let entries = tools.for_call(name, bare_name(name));
        entries.iter().flat_map(|tool| &tool.mask).chain(&self.for_all).copied().collect()
    }
}
