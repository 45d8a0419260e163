//! wasmtime's settings. The build script compiles the component with the same ones.

pub fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).generate_address_map(false);
    // On macOS, Mach ports don't survive `fork()`, and signals do.
    config.macos_use_mach_ports(false);
    config
}
