//! Self-contained pages: the one of `replay --html`, and the parts that it shares with that of `audit --html`.
//!
//! A page shows text that an attacker may have written. That text goes in only as JSON data, the scripts
//! show it only as text, and the page's content security policy lets nothing else run or load.
//!
//! Counts cover every record. What is kept of single records has a budget, so that neither this
//! process nor the browser grows with the input.

mod controls;
pub mod coverage;
mod description;
pub mod excerpt;
mod listing;
pub mod notes;
mod remarks;
pub mod replay;
pub mod report;
mod tally;
mod timeline;

use std::fs::{OpenOptions, Permissions};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

/// How every page starts, in any case.
pub const START: &str = "<!doctype html";
const OWNER_ONLY: u32 = 0o600;

const HEADER: &str = include_str!("../../assets/report/header.html");
const STYLE: &str = include_str!("../../assets/report/report.css");
/// These, a page's own scripts and then [`MAIN`] are joined into one module, in that order.
const SCRIPTS: [&str; 6] = [
    include_str!("../../assets/report/words.js"),
    toolrail_serve::VISIBLE_JS,
    include_str!("../../assets/report/text.js"),
    include_str!("../../assets/report/notes.js"),
    include_str!("../../assets/report/list.js"),
    include_str!("../../assets/report/summary.js"),
];
const MAIN: &str = include_str!("../../assets/report/main.js");

/// What tells one kind of page from the other.
pub struct Layout {
    pub body: &'static str,
    pub scripts: &'static [&'static str],
}

impl Layout {
    /// Writes the page for `data`. It holds users' names or texts, so only its owner may read it.
    pub fn write(&self, data: &impl Serialize, path: &Path) -> Result<()> {
        let page = self.render(&serde_json::to_string(data)?);
        let write = || -> io::Result<()> {
            let mut file =
                OpenOptions::new().write(true).create(true).truncate(true).mode(OWNER_ONLY).open(path)?;
            if file.metadata()?.is_file() {
                file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
            }
            file.write_all(page.as_bytes())
        };
        write().with_context(|| format!("can't write {}", path.display()))
    }

    fn render(&self, data: &str) -> String {
        // With no `<`, recorded text can't end the element that holds it.
        let data = data.replace('<', "\\u003c");
        // Recorded text can't know a nonce that depends on it, and equal input gives equal pages.
        let mut hasher = DefaultHasher::new();
        hasher.write(data.as_bytes());
        let (nonce, body) = (format!("{:016x}", hasher.finish()), self.body);
        let script = [SCRIPTS.as_slice(), self.scripts, &[MAIN]].concat().concat();
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Toolrail</title>
<style nonce="{nonce}">{STYLE}</style>
</head>
<body>
{HEADER}
{body}
<script id="data" type="application/json">{data}</script>
<script type="module" nonce="{nonce}">{script}</script>
</body>
</html>
"#
        )
    }
}
