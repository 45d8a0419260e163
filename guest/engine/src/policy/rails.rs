//! The policy's settings for the input and output rails.

use regex::Regex;
use toolrail_scan::classifier::{Genre, Place};
use toolrail_scan::fields::{Field, PathPattern};
use toolrail_scan::input::{Assessment, Scanner, Settings, Thresholds, rule_names};
use toolrail_scan::output::{OutputRails, Pii};
use wildmatch::WildMatch;

use super::arguments::{hosts, regex, result_path};
use super::spelling;
use super::tool_names::readings;
use crate::facts::effects::bare_name;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, OnLeak, PiiKind};
use toolrail_format::forms::{At, OneOrMany, Setting};

/// The rule that stops a call from storing the redaction placeholder. An exemption can name it.
pub(crate) const PLACEHOLDER_RULE: &str = "placeholder";

#[derive(Debug)]
enum Adjustment {
    Pattern(String, Regex),
    ExemptRule(String),
    ExemptText(Regex),
}

/// An adjustment, and where it applies. An empty list means everywhere.
#[derive(Debug)]
struct Scoped {
    tools: Vec<WildMatch>,
    paths: Vec<PathPattern>,
    adjustment: Adjustment,
}

impl Scoped {
    /// An exemption needs the exact name. A pattern also applies to a near one, and to a result with none.
    fn applies_to(&self, tool: &str) -> bool {
        let is_named = |name: &str| self.tools.is_empty() || self.tools.iter().any(|glob| glob.matches(name));
        let Adjustment::Pattern(..) = self.adjustment else { return is_named(tool) };
        tool.is_empty() || readings(tool, bare_name(tool)).iter().any(|name| is_named(name))
    }

    fn covers(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|pattern| pattern.covers(path))
    }
}

#[derive(Debug, Default)]
pub(crate) struct InputRails {
    pub thresholds: Thresholds,
    adjustments: Vec<Scoped>,
}

fn threshold(setting: &Setting<f64>) -> Checked<Option<u16>> {
    let in_thousandths = |score: &At<f64>| match (0.001..=1.0).contains(&score.value) {
        true => Ok((score.value * 1000.0).round() as u16),
        false => Err(Diagnostic::new(&score.span, "a threshold is above 0 and at most 1")
            .help("at 1, only phrase rules reach it")),
    };
    setting.at().map(in_thousandths).transpose()
}

impl InputRails {
    pub(super) fn compile(written: Option<&file::InputRails>) -> Checked<Self> {
        let mut rails = Self::default();
        let Some(written) = written else { return Ok(rails) };
        let (flag, redact) = (threshold(&written.flag_at)?, threshold(&written.redact_at)?);
        rails.thresholds.redact = redact.unwrap_or(rails.thresholds.redact);
        rails.thresholds.flag = flag.unwrap_or(rails.thresholds.flag.min(rails.thresholds.redact));
        if let Some(flag) = written.flag_at.at().filter(|_| rails.thresholds.flag > rails.thresholds.redact) {
            return Err(
                Diagnostic::new(&flag.span, "`flag_at` is above `redact_at`").help("raise `redact_at` too")
            );
        }
        let mut known: Vec<&str> = rule_names().chain([PLACEHOLDER_RULE]).collect();
        for own in written.patterns.get().into_iter().flatten() {
            let pattern =
                own.pattern.at().ok_or_else(|| Diagnostic::new(&own.span, "this entry has no `pattern`"))?;
            let name = own.name.get().map_or("own_pattern", String::as_str);
            known.push(name);
            rails.add(
                &own.tools,
                &own.paths,
                Adjustment::Pattern(name.to_owned(), regex(pattern, |pattern| format!("(?i){pattern}"))?),
            )?;
        }
        known.dedup();
        for exemption in written.exemptions.get().into_iter().flatten() {
            let (tools, paths) = (&exemption.tools, &exemption.paths);
            if exemption.rules.at().is_some() == exemption.pattern.at().is_some() {
                let problem =
                    Diagnostic::new(&exemption.span, "an exemption takes either `rules` or `pattern`");
                return Err(problem.help("to leave a field out altogether, use `skip` on its tool"));
            }
            if let Some(pattern) = exemption.pattern.at() {
                rails.add(tools, paths, Adjustment::ExemptText(regex(pattern, str::to_owned)?))?;
            }
            for rule in exemption.rules.entries() {
                if !known.contains(&rule.value) {
                    return Err(Diagnostic::new(&rule.span, format!("unknown rule `{}`", rule.value))
                        .suggest(rule.value, &known));
                }
                rails.add(tools, paths, Adjustment::ExemptRule(rule.value.to_owned()))?;
            }
        }
        Ok(rails)
    }

    fn add(
        &mut self,
        tools: &Setting<OneOrMany>,
        paths: &Setting<OneOrMany>,
        adjustment: Adjustment,
    ) -> Checked<()> {
        if let Some(empty) = [tools, paths].into_iter().filter_map(Setting::at).find(|list| list.0.is_empty())
        {
            let problem = Diagnostic::new(&empty.span, "this list is empty");
            return Err(problem.help("name at least one, or leave the key out to mean all"));
        }
        tools.entries().try_for_each(|name| spelling::check_tool(&name))?;
        let glob = |text: &str| match adjustment {
            Adjustment::Pattern(..) => WildMatch::new(&text.to_lowercase()),
            _ => WildMatch::new(text),
        };
        let tools = tools.entries().map(|entry| glob(entry.value)).collect();
        let paths = paths.entries().map(|text| result_path(&text)).collect::<Checked<_>>()?;
        self.adjustments.push(Scoped { tools, paths, adjustment });
        Ok(())
    }

    pub fn for_tool(&self, tool: &str) -> ToolRails<'_> {
        ToolRails {
            thresholds: self.thresholds,
            adjustments: self.adjustments.iter().filter(|scoped| scoped.applies_to(tool)).collect(),
        }
    }
}

/// The input rails as they stand for one tool.
pub(crate) struct ToolRails<'p> {
    thresholds: Thresholds,
    adjustments: Vec<&'p Scoped>,
}

impl ToolRails<'_> {
    pub fn exempts(&self, rule: &str, path: &str) -> bool {
        self.adjustments.iter().any(|scoped| {
            matches!(&scoped.adjustment, Adjustment::ExemptRule(name) if name == rule) && scoped.covers(path)
        })
    }

    pub fn assess(
        &self,
        scanner: &mut Scanner,
        field: &Field<'_>,
        genre: Genre,
        use_classifier: bool,
    ) -> Assessment {
        let (mut patterns, mut exempt, mut blanked) = (Vec::new(), Vec::new(), None::<String>);
        for scoped in &self.adjustments {
            match &scoped.adjustment {
                _ if !scoped.covers(field.path) => {}
                Adjustment::Pattern(name, pattern) => patterns.push((name.as_str(), pattern)),
                Adjustment::ExemptRule(name) => exempt.push(name.as_str()),
                // Spaces keep every offset as it is.
                Adjustment::ExemptText(pattern) => {
                    let spaces = |found: &regex::Captures<'_>| " ".repeat(found.get_match().len());
                    blanked = Some(
                        pattern.replace_all(blanked.as_deref().unwrap_or(field.text), spaces).into_owned(),
                    );
                }
            }
        }
        let settings = Settings {
            thresholds: self.thresholds,
            skip_classifier: !use_classifier,
            patterns: &patterns,
            exempt: &exempt,
        };
        scanner.assess(blanked.as_deref().unwrap_or(field.text), Place { genre, path: field.path }, &settings)
    }
}

pub(super) fn pii(kind: &PiiKind) -> Pii {
    match kind {
        PiiKind::TwId => Pii::TwId,
        PiiKind::Card => Pii::Card,
        PiiKind::UsSsn => Pii::UsSsn,
        PiiKind::Secret => Pii::Secret,
        PiiKind::Phone => Pii::Phone,
        PiiKind::Email => Pii::Email,
        PiiKind::Iban => Pii::Iban,
        PiiKind::TwBusinessId => Pii::TwBusinessId,
    }
}

pub(super) fn output(written: Option<&file::OutputRails>) -> Checked<(OutputRails, OnLeak)> {
    let default_kinds = vec![PiiKind::TwId, PiiKind::Card, PiiKind::UsSsn, PiiKind::Secret];
    let kinds = written.and_then(|rails| rails.pii.get()).unwrap_or(&default_kinds);
    let entries = written.and_then(|rails| rails.url_allowlist.as_ref());
    let url_allowlist = entries.map(|entries| {
        hosts(entries.iter().map(|entry| At { value: entry.as_str(), span: entry.span.clone() }))
    });
    let on_leak = written.map(|rails| rails.action.or_default()).unwrap_or_default();
    Ok((
        OutputRails { pii: kinds.iter().map(pii).collect(), url_allowlist: url_allowlist.transpose()? },
        on_leak,
    ))
}
