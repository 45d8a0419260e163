//! wasmtime's settings. The build script compiles the component with the same ones.

pub fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).generate_address_map(false);
    // The runtime maps the guest's memory itself, and wasmtime's own images need wasmtime's mappings.
    config.memory_init_cow(false);
    // On macOS, Mach ports don't survive `fork()`, and signals do.
    config.macos_use_mach_ports(false);
    config
}
