//! `toolrail-build FILE...` writes each of toolrail.wasm, toolrail-proxy.wasm and toolrail-smg.wasm that is named.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, bail};
use toolrail_build::{build, component, module, workspace};

fn main() -> Result<()> {
    let target_dir =
        env::var_os("TOOLRAIL_GUEST_DIR").map_or_else(|| workspace().join("target/wasm"), PathBuf::from);
    for file in env::args_os().skip(1).map(PathBuf::from) {
        let (package, read): (_, fn(&str, &std::path::Path) -> _) =
            match file.file_name().and_then(|name| name.to_str()) {
                Some("toolrail.wasm") => ("toolrail-component", component),
                Some("toolrail-smg.wasm") => ("toolrail-smg", component),
                Some("toolrail-proxy.wasm") => ("toolrail-proxy", module),
                _ => bail!("{} is not one of Toolrail's guests", file.display()),
            };
        build(&[package], &target_dir)?;
        let wasm = read(package, &target_dir)?;
        // An unchanged file keeps its date, so that the host that embeds it isn't built again.
        if fs::read(&file).ok().as_ref() != Some(&wasm) {
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            let partial = file.with_extension("partial");
            fs::write(&partial, wasm)?;
            fs::rename(partial, file)?;
        }
    }
    Ok(())
}
