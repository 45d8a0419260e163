//! SMG gives a plugin no configuration, so `host-runner bundle --for smg` writes the policy into the file.

use std::hint::black_box;

use toolrail_engine::{Guard, Source};

const SLOT_BYTES: usize = 256 << 10;

#[repr(C)]
struct Slot {
    /// How `bundle` finds the slot. It must occur once in the file.
    marker: [u8; 32],
    length: [u8; 4],
    text: [u8; SLOT_BYTES - 36],
}

/// Zeros might be left out of the file, so the filler is a space.
static SLOT: Slot = Slot { marker: *b"toolrail-policy-slot-v1-01234567", length: [0; 4], text: [b' '; _] };

/// `None` if no policy was bundled, or one that this gateway can't enforce.
pub fn guard() -> Option<Guard> {
    // The compiler must not assume that the slot still holds what it was built with.
    let slot = black_box(&SLOT);
    let text = str::from_utf8(slot.text.get(..u32::from_le_bytes(slot.length) as usize)?).ok()?;
    let guard = Guard::load(&Source { name: "policy".to_owned(), text: text.to_owned() }, &[]).ok()?;
    (guard.check_services(&[]).is_ok() && !guard.needs_history()).then_some(guard)
}
