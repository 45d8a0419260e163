//! Finds bytes in blocks of sixteen, and gives their places as the bits of a number.
//!
//! JSON inside a JSON string has a quote or a backslash every few bytes. `memchr` is slower there, because it
//! starts anew after each one.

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

/// How much of a string can be passed over at once: a long start with no `quote`, and no backslash at its end.
#[inline]
pub(crate) fn length_without(quote: u8, bytes: &[u8]) -> Option<usize> {
    let length = memchr::memchr(quote, bytes)?;
    let before_backslashes = bytes.get(..length)?.iter().rposition(|&byte| byte != b'\\')? + 1;
    Some(before_backslashes).filter(|&length| length >= BLOCK)
}

/// The places that are escaped, because they follow an odd number of `backslashes`.
///
/// `first` is 1 if the block's first byte is escaped. Bit [`BLOCK`] of the result is the next block's `first`.
#[inline]
pub(crate) fn escaped_places(backslashes: u32, first: u32) -> u32 {
    const ODD: u32 = 0xaaaa_aaaa;
    // This is simdjson's method. Subtracting a run of backslashes from alternating bits leaves a pattern that
    // shows whether the run's length is odd, wherever it starts.
    let runs = backslashes & !first;
    ((runs << 1 | ODD).wrapping_sub(runs) ^ ODD) ^ (backslashes | first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_places_agree_with_a_walk_over_every_block() {
        for (backslashes, first) in
            (0..1 << BLOCK).flat_map(|backslashes| [(backslashes, 0), (backslashes, 1)])
        {
            let mut expected = first;
            for place in 0..BLOCK {
                if backslashes >> place & 1 == 1 && expected >> place & 1 == 0 {
                    expected |= 1 << (place + 1);
                }
            }
            assert_eq!(escaped_places(backslashes, first), expected, "{backslashes:b} after {first}");
        }
    }
}
