//! `vm_config.environment_variables`. Envoy offers them through WASI, which this target's `std` lacks.

#![expect(unsafe_code, reason = "two WASI calls")]

use std::collections::HashMap;

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn environ_sizes_get(count: *mut usize, bytes: *mut usize) -> u32;
    fn environ_get(starts: *mut *mut u8, text: *mut u8) -> u32;
}

pub fn variables() -> HashMap<String, String> {
    let (mut count, mut bytes) = (0, 0);
    // SAFETY: both pointers are to live words.
    unsafe { environ_sizes_get(&raw mut count, &raw mut bytes) };
    let (mut starts, mut text) = (vec![std::ptr::null_mut(); count], vec![0; bytes]);
    // SAFETY: the buffers have the sizes that the host just asked for.
    unsafe { environ_get(starts.as_mut_ptr(), text.as_mut_ptr()) };
    let text = String::from_utf8_lossy(&text);
    let pairs = text.split('\0').filter_map(|entry| entry.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}
