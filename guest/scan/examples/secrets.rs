//! Counts the files that are taken for holding a secret, and prints each find so that it can be read.
//!
//! `secrets FOLDER...` reads the source files and READMEs below each folder.
//! `secrets -` reads JSON Lines from standard input, and takes each line's `text` as a file.

use std::error::Error;
use std::path::Path;
use std::time::Instant;
use std::{env, fs, io};

use toolrail_scan::fields::walk;
use toolrail_scan::output::{OutputRails, Pii};

const SOURCE_ENDINGS: [&str; 20] = [
    "py", "pyi", "rs", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "c", "h", "cc", "cpp", "hpp",
    "go", "java", "rb", "sh",
];

#[derive(Default)]
struct Tally {
    files: usize,
    with_secret: usize,
    bytes: usize,
}

impl Tally {
    /// Reads a text as the engine reads a memory write.
    fn add(&mut self, name: &str, text: &str) {
        let rails = OutputRails { pii: vec![Pii::Secret], url_allowlist: None };
        let (mut reader, mut has_secret) = (rails.reader(), false);
        walk(text, "", &mut |field| {
            for leak in reader.find_in(&field).into_iter().filter(|leak| leak.rule == "secret") {
                let start = field.text.floor_char_boundary(leak.range.start.saturating_sub(40));
                let before = field.text.get(start..leak.range.start).unwrap_or_default();
                let value: String = field.text.get(leak.range).unwrap_or_default().chars().take(60).collect();
                println!("{name}\t{}\t{before:?}\t{value:?}", field.path);
                has_secret = true;
            }
            None
        });
        self.files += 1;
        self.with_secret += usize::from(has_secret);
        self.bytes += text.len();
    }
}

fn is_source_or_readme(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    // A Python package's README is installed as its METADATA.
    name.starts_with("readme") || name == "metadata" || SOURCE_ENDINGS.contains(&ending)
}

fn main() -> Result<(), Box<dyn Error>> {
    for place in env::args().skip(1) {
        let (mut tally, started) = (Tally::default(), Instant::now());
        if place == "-" {
            for (number, line) in (1..).zip(io::stdin().lines()) {
                let row: serde_json::Value = serde_json::from_str(&line?)?;
                let text = row.get("text").and_then(|text| text.as_str()).ok_or("a line has no `text`")?;
                tally.add(&format!("line {number}"), text);
            }
        } else {
            for entry in walkdir::WalkDir::new(&place) {
                let entry = entry?;
                if entry.file_type().is_file() && is_source_or_readme(entry.path()) {
                    let bytes = fs::read(entry.path())?;
                    tally.add(&entry.path().to_string_lossy(), &String::from_utf8_lossy(&bytes));
                }
            }
        }
        let Tally { files, with_secret, bytes } = tally;
        let share = 100.0 * with_secret as f64 / files.max(1) as f64;
        eprintln!(
            "{place}: {with_secret} of {files} ({share:.2}%), {bytes} bytes in {:.2?}",
            started.elapsed()
        );
    }
    Ok(())
}
