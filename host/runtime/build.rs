//! Builds the component and compiles it ahead of time, so that a guard starts in milliseconds.

#[path = "src/config.rs"]
mod config;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

const PACKAGE: &str = "toolrail-component";
/// x86-64-v3. An older processor rejects the compiled code, and compiles the component itself.
const X86_FEATURES: [&str; 10] =
    ["sse3", "ssse3", "sse41", "sse42", "popcnt", "avx", "avx2", "bmi1", "bmi2", "lzcnt"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=TOOLRAIL_COMPONENT");
    let component = if let Ok(built) = env::var("TOOLRAIL_COMPONENT") {
        println!("cargo::rerun-if-changed={built}");
        fs::read(&built).with_context(|| format!("can't read TOOLRAIL_COMPONENT, {built}"))?
    } else {
        for input in ["guest", "wit", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={}", toolrail_build::workspace().join(input).display());
        }
        toolrail_build::build(&[PACKAGE], &out)?;
        toolrail_build::component(PACKAGE, &out)?
    };
    let (mut config, target) = (config::config(), env::var("TARGET")?);
    config.target(&target)?;
    for feature in X86_FEATURES.iter().filter(|_| target.starts_with("x86_64")) {
        // SAFETY: wasmtime checks these against the processor before it loads the code.
        unsafe { config.cranelift_flag_enable(&format!("has_{feature}")) };
    }
    fs::write(out.join("toolrail.cwasm"), wasmtime::Engine::new(&config)?.precompile_component(&component)?)?;
    Ok(fs::write(out.join("toolrail.wasm"), component)?)
}
