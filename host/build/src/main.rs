//! `toolrail-build FILE...` builds guests. A file's name says which guest it is to hold.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use toolrail_build::{build, component, module, workspace};

type Read = fn(&str, &Path) -> Result<Vec<u8>>;

const GUESTS: [(&str, &str, Read); 3] = [
    ("toolrail.wasm", "toolrail-component", component),
    ("toolrail-proxy.wasm", "toolrail-proxy", module),
    ("toolrail-smg.wasm", "toolrail-smg", component),
];

fn main() -> Result<()> {
    let mut wanted = Vec::new();
    for file in env::args_os().skip(1).map(PathBuf::from) {
        let guest = GUESTS.into_iter().find(|(name, ..)| file.ends_with(name));
        let (_, package, read) = guest.with_context(|| format!("no guest is called {}", file.display()))?;
        wanted.push((file, package, read));
    }
    ensure!(!wanted.is_empty(), "name the files to write");
    let target_dir = workspace().join("target/wasm");
    build(&Vec::from_iter(wanted.iter().map(|(_, package, _)| *package)), &target_dir)?;
    for (file, package, read) in wanted {
        fs::create_dir_all(file.parent().unwrap_or(Path::new("")))?;
        let wasm = read(package, &target_dir)?;
        // An unchanged file keeps its date, so that the host that embeds it isn't built again.
        if fs::read(&file).ok().as_ref() != Some(&wasm) {
            let partial = file.with_extension("partial");
            fs::write(&partial, wasm)?;
            fs::rename(partial, file)?;
        }
    }
    Ok(())
}
