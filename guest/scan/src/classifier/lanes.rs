//! The classifier's inner loops: measuring a word, adding embeddings, and the hidden layer's matrix product.
//!
//! The compiler vectorises them for a native target but not for WebAssembly, where they are written
//! with SIMD instructions. Both implementations give the same integers.

pub(super) use implementation::{Lanes, leading_letters, weighted_sums};

/// A hidden unit's weights for two adjacent inputs. WebAssembly's dot product multiplies two at a time.
pub(super) type Pair = [i16; 2];

#[cfg(not(all(target_family = "wasm", target_feature = "simd128")))]
mod implementation {
    use super::Pair;

    /// Sixteen running sums.
    #[derive(Clone, Copy)]
    pub struct Lanes([i16; 16]);

    impl Lanes {
        pub fn zero() -> Self {
            Self([0; 16])
        }

        #[inline]
        pub fn add(&mut self, signed: &[u8; 16]) {
            for (sum, weight) in self.0.iter_mut().zip(signed) {
                *sum = sum.wrapping_add(weight.cast_signed().into());
            }
        }

        pub fn to_array(self) -> [i16; 16] {
            self.0
        }
    }

    /// The ASCII letters that `block` starts with, in lower case and then zeros, and how many they are.
    #[inline]
    pub fn leading_letters(block: &[u8; 16]) -> ([u64; 2], usize) {
        let count = block.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let lower = u128::from_le_bytes(*block) | u128::from_le_bytes([0x20; 16]);
        let letters = lower & u128::MAX.checked_shr(128 - 8 * count as u32).unwrap_or(0);
        ([letters as u64, (letters >> 64) as u64], count)
    }

    /// Sixteen weighted sums of the inputs.
    #[inline]
    pub fn weighted_sums(weights: &[[Pair; 16]; 16], inputs: &[i16; 32]) -> [i32; 16] {
        let mut sums = [0_i32; 16];
        for (weights, &[first, second]) in weights.iter().zip(inputs.as_chunks().0) {
            for (sum, &[of_first, of_second]) in sums.iter_mut().zip(weights) {
                let times = |weight: i16, input: i16| i32::from(weight) * i32::from(input);
                *sum = sum.wrapping_add(times(of_first, first)).wrapping_add(times(of_second, second));
            }
        }
        sums
    }
}

#[cfg(all(target_family = "wasm", target_feature = "simd128"))]
mod implementation {
    use std::arch::wasm32::{
        i8x16, i8x16_add, i8x16_bitmask, i8x16_gt, i8x16_splat, i16x8_add, i16x8_extend_high_i8x16,
        i16x8_extend_low_i8x16, i16x8_splat, i32x4_add, i32x4_dot_i16x8, i32x4_splat, v128, v128_and,
        v128_or,
    };

    use bytemuck::must_cast as cast;

    use super::Pair;

    #[derive(Clone, Copy)]
    pub struct Lanes([v128; 2]);

    impl Lanes {
        pub fn zero() -> Self {
            Self([i16x8_splat(0); 2])
        }

        #[inline]
        pub fn add(&mut self, signed: &[u8; 16]) {
            let ([low, high], row) = (self.0, cast(*signed));
            self.0 =
                [i16x8_add(low, i16x8_extend_low_i8x16(row)), i16x8_add(high, i16x8_extend_high_i8x16(row))];
        }

        pub fn to_array(self) -> [i16; 16] {
            cast(self.0)
        }
    }

    #[inline]
    pub fn leading_letters(block: &[u8; 16]) -> ([u64; 2], usize) {
        let lower = v128_or(cast(*block), i8x16_splat(0x20));
        // The sum wraps around so that `a` becomes the least signed byte.
        let from_least = i8x16_add(lower, i8x16_splat(i8::MIN.wrapping_sub_unsigned(b'a')));
        let others = i8x16_bitmask(i8x16_gt(from_least, i8x16_splat(i8::MIN + 25)));
        let count = (u32::from(others) | 1 << 16).trailing_zeros();
        let places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        (cast(v128_and(lower, i8x16_gt(i8x16_splat(count as i8), places))), count as usize)
    }

    #[inline]
    pub fn weighted_sums(weights: &[[Pair; 16]; 16], inputs: &[i16; 32]) -> [i32; 16] {
        let mut sums = [i32x4_splat(0); 4];
        let mut add = |weights: &[Pair; 16], pair: Pair| {
            let (weights, pair): ([v128; 4], _) = (cast(*weights), i32x4_splat(cast(pair)));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = i32x4_add(*sum, i32x4_dot_i16x8(weights, pair));
            }
        };
        // Each turn of a loop pays for the host's check of its deadline, so a turn takes four pairs.
        for (weights, pairs) in weights.as_chunks::<4>().0.iter().zip(inputs.as_chunks().0.as_chunks::<4>().0)
        {
            weights.iter().zip(pairs).for_each(|(weights, &pair)| add(weights, pair));
        }
        cast(sums)
    }
}
