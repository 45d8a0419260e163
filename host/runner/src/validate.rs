//! `host-runner validate`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use toolrail::Runtime;

use crate::run::STORE;
use crate::terminal::{self, count};
use crate::{Status, load};

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE")]
    policies: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<Status> {
    let (runtime, mut status) = (Runtime::embedded()?, Status::Ran);
    for path in &load::policies_among(&options.policies) {
        match load::guard(&runtime, path) {
            Ok(guard) => {
                let warnings = count(load::show_warnings(&guard), "warning");
                let length = |name: &str| guard.description()[name].as_array().map_or(0, Vec::len);
                writeln!(
                    std::io::stdout(),
                    "{} is valid: {}, {warnings}",
                    path.display(),
                    count(length("tools"), "tool")
                )?;
                let addressed: Vec<_> = guard.description()["services"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, _)| name.clone())
                    .chain([STORE.to_owned()])
                    .collect();
                if let Err(missing) = guard.check_services(&addressed) {
                    terminal::note(&format!(
                        "note: replay will report `review`, and a live host needs more: {missing}"
                    ));
                }
            }
            Err(error) => {
                terminal::error(&format!("{error:#}"));
                status = Status::BadInput;
            }
        }
    }
    Ok(status)
}
