//! Sixteen bytes at a time. In JSON inside JSON the hits are too close for `memchr`'s set-up to pay.

pub(crate) const BLOCK: usize = 16;

/// A bit for each place in `block` that holds `byte`.
#[cfg(all(target_family = "wasm", target_feature = "simd128"))]
#[inline]
pub(crate) fn places_of(byte: u8, block: &[u8; BLOCK]) -> u32 {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_eq, u8x16_splat};

    u8x16_bitmask(u8x16_eq(bytemuck::must_cast(*block), u8x16_splat(byte))).into()
}

/// A bit for each place in `block` that holds `byte`.
#[cfg(not(all(target_family = "wasm", target_feature = "simd128")))]
#[inline]
pub(crate) fn places_of(byte: u8, block: &[u8; BLOCK]) -> u32 {
    (0..).zip(block).fold(0, |places, (at, &other)| places | u32::from(other == byte) << at)
}

/// The places that follow an odd run of `backslashes`. The bit past the block is the next block's `first`,
/// which says that its first byte is escaped.
#[inline]
pub(crate) fn escaped_places(backslashes: u32, first: u32) -> u32 {
    const ODD: u32 = 0xaaaa_aaaa;
    // The subtraction's borrow runs along each run, and flips its parity if it starts on an odd place.
    let runs = backslashes & !first;
    ((runs << 1 | ODD).wrapping_sub(runs) ^ ODD) ^ (backslashes | first)
}
