//! Builds the guests for WebAssembly. The `toolrail` crate's build script and `make` both use it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Builds these packages under `target_dir`.
pub fn build(packages: &[&str], target_dir: &Path) -> Result<()> {
    // A toolchain without the target is common, and this script knows where to get one.
    let found = Command::new("sh")
        .arg(workspace().join(".ci/toolchain"))
        .stderr(std::process::Stdio::inherit())
        .output()?;
    ensure!(found.status.success(), "there is no Rust toolchain with the {TARGET} target");
    let toolchain = PathBuf::from(String::from_utf8(found.stdout)?.trim());
    let mut cargo = Command::new(toolchain.join("cargo"));
    cargo
        .current_dir(workspace())
        .args(["build", "--locked", "--profile", "guest", "--target", TARGET, "--target-dir"])
        .arg(target_dir);
    cargo.args(packages.iter().flat_map(|package| ["--package", package]));
    // The outer build's compiler and flags are for the host.
    cargo
        .env("RUSTC", toolchain.join("rustc"))
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    ensure!(cargo.status().context("can't run cargo")?.success(), "the guest did not build");
    Ok(())
}

/// The core module of a package that was built under `target_dir`.
pub fn module(package: &str, target_dir: &Path) -> Result<Vec<u8>> {
    let path = target_dir.join(TARGET).join("guest").join(package.replace('-', "_")).with_extension("wasm");
    fs::read(&path).with_context(|| format!("can't read {}", path.display()))
}

pub fn component(package: &str, target_dir: &Path) -> Result<Vec<u8>> {
    wit_component::ComponentEncoder::default().validate(true).module(&module(package, target_dir)?)?.encode()
}
