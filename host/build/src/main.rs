//! `toolrail-build FOLDER` writes toolrail.wasm, toolrail-proxy.wasm and toolrail-smg.wasm there.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use toolrail_build::{build, component, module, workspace};

type Read = fn(&str, &Path) -> Result<Vec<u8>>;

const GUESTS: [(&str, &str, Read); 3] = [
    ("toolrail.wasm", "toolrail-component", component),
    ("toolrail-proxy.wasm", "toolrail-proxy", module),
    ("toolrail-smg.wasm", "toolrail-smg", component),
];

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("name the folder to write to")?);
    let target_dir = workspace().join("target/wasm");
    build(&GUESTS.map(|(_, package, _)| package), &target_dir)?;
    fs::create_dir_all(&folder)?;
    for (name, package, read) in GUESTS {
        let (file, wasm) = (folder.join(name), read(package, &target_dir)?);
        // An unchanged file keeps its date, so that the host that embeds it isn't built again.
        if fs::read(&file).ok().as_ref() != Some(&wasm) {
            let partial = file.with_extension("partial");
            fs::write(&partial, wasm)?;
            fs::rename(partial, file)?;
        }
    }
    Ok(())
}
