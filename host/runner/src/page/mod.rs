//! `replay --html`: one self-contained page about a replay.
//!
//! The page shows text that an attacker may have written. That text goes in only as JSON data, the scripts
//! show it only as text, and the page's content security policy lets nothing else run or load.
//!
//! Counts cover every record. What is kept of single records has a budget, so that neither this
//! process nor the browser grows with the recording.

mod controls;
mod coverage;
mod description;
mod excerpt;
mod listing;
mod report;
mod tally;
mod timeline;

use std::hash::{DefaultHasher, Hasher};

use serde::Serialize;
use toolrail_recordings::{Record, Transcript};

use self::controls::Controls;
use self::coverage::{Coverage, Gaps};
use self::listing::Listing;
use self::report::Report;
use self::tally::Tally;
use crate::locate::steps;

const BODY: &str = include_str!("../../assets/report/body.html");
const STYLE: &str = include_str!("../../assets/report/report.css");
/// These are joined into one module, in this order.
const SCRIPTS: [&str; 8] = [
    include_str!("../../assets/report/words.js"),
    toolrail_serve::VISIBLE_JS,
    include_str!("../../assets/report/text.js"),
    include_str!("../../assets/report/timeline.js"),
    include_str!("../../assets/report/records.js"),
    include_str!("../../assets/report/summary.js"),
    include_str!("../../assets/report/controls.js"),
    include_str!("../../assets/report/main.js"),
];

pub struct Page {
    policy_name: String,
    coverage: Coverage,
    controls: Controls,
    tally: Tally,
    listing: Listing,
}

#[derive(Serialize)]
struct Data<'p> {
    policy: &'p str,
    #[serde(flatten)]
    gaps: Gaps<'p>,
    #[serde(flatten)]
    controls: &'p Controls,
    #[serde(flatten)]
    tally: &'p Tally,
    #[serde(flatten)]
    listing: &'p Listing,
}

impl Page {
    /// `description` is what `Guard::describe` returned.
    pub fn new(policy_name: &str, description: &str) -> Self {
        let description = serde_json::from_str(description).unwrap_or_default();
        let (controls, coverage) = (Controls::new(&description), Coverage::new(description));
        let tally = Tally::new(coverage.named_tools());
        Self { policy_name: policy_name.to_owned(), coverage, controls, tally, listing: Listing::default() }
    }

    /// `report` is the guard's report on `record`, as JSON.
    pub fn add(&mut self, record: &Record, report: &str) {
        let report = Report::read(report);
        let transcript = record.body.as_ref().ok().map(Transcript::new);
        let steps = transcript.as_ref().map(steps::read).unwrap_or_default();
        self.tally.add(&report, &steps);
        self.coverage.add(&report);
        self.controls.add(&report);
        self.listing.add(record, &report, &steps);
    }

    pub fn render(&self) -> String {
        let gaps = self.coverage.gaps(&self.tally);
        let data = Data {
            policy: &self.policy_name,
            gaps,
            controls: &self.controls,
            tally: &self.tally,
            listing: &self.listing,
        };
        // With no `<`, recorded text can't end the element that holds it.
        let data = serde_json::to_string(&data).unwrap_or_default().replace('<', "\\u003c");
        // Recorded text can't know a nonce that depends on it, and equal replays give equal pages.
        let mut hasher = DefaultHasher::new();
        hasher.write(data.as_bytes());
        let (nonce, script) = (format!("{:016x}", hasher.finish()), SCRIPTS.concat());
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Toolrail replay</title>
<style nonce="{nonce}">{STYLE}</style>
</head>
<body>
{BODY}
<script id="data" type="application/json">{data}</script>
<script type="module" nonce="{nonce}">{script}</script>
</body>
</html>
"#
        )
    }
}
