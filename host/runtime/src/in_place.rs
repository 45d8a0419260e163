//! Runs the compiled component where it lies in this program's file.
//!
//! wasmtime would copy all of it first. That takes longer than everything else in a hook, which starts for every call.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::component::Component;
use wasmtime::{CustomCodeMemory, Engine};

const PAGE_BYTES: usize = 4096;

#[repr(C, align(4096))]
struct Pages<Bytes: ?Sized>(Bytes);

static PAGES: &Pages<[u8]> = &Pages(*include_bytes!(concat!(env!("OUT_DIR"), "/toolrail.cwasm")));

pub(crate) fn compiled() -> &'static [u8] {
    &PAGES.0
}

struct OwnPages;

impl CustomCodeMemory for OwnPages {
    fn required_alignment(&self) -> usize {
        PAGE_BYTES
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
        // SAFETY: these pages are part of `PAGES`. They stay readable, and never become writable.
        Ok(unsafe { mprotect(start.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
    }

    /// The pages are never written to or given back, so they can stay as they are.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}

pub(crate) fn load() -> Option<Component> {
    // wasmtime knows its code by address, so only one runtime in a process can have these pages.
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    // Other systems have other pages and caches.
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) || IS_TAKEN.swap(true, Ordering::Relaxed) {
        return None;
    }
    let engine =
        Engine::new(crate::runtime::config().with_custom_code_memory(Some(Arc::new(OwnPages)))).ok()?;
    // SAFETY: the bytes are this crate's own build output. They are static, and nothing changes them.
    unsafe { Component::deserialize_raw(&engine, NonNull::from(compiled())) }.ok()
}
