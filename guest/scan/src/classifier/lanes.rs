//! The classifier's two inner loops. The compiler vectorises them for a processor but not for
//! WebAssembly, where they are spelled out. Both forms give the same integers.

pub(super) use form::{Lanes, dot};

#[cfg(not(all(target_family = "wasm", target_feature = "simd128")))]
mod form {
    /// Sixteen running sums.
    #[derive(Clone, Copy)]
    pub struct Lanes([i16; 16]);

    impl Lanes {
        pub fn zero() -> Self {
            Self([0; 16])
        }

        #[inline]
        pub fn add(&mut self, signed: &[u8; 16]) {
            self.0
                .iter_mut()
                .zip(signed)
                .for_each(|(sum, weight)| *sum = sum.wrapping_add(weight.cast_signed().into()));
        }

        pub fn to_array(self) -> [i16; 16] {
            self.0
        }
    }

    #[inline]
    pub fn dot(left: &[i16; 32], right: &[i16; 32]) -> i32 {
        left.iter()
            .zip(right)
            .fold(0, |sum, (&left, &right)| sum.wrapping_add(i32::from(left) * i32::from(right)))
    }
}

#[cfg(all(target_family = "wasm", target_feature = "simd128"))]
mod form {
    use std::arch::wasm32::{
        i16x8_add, i16x8_extend_high_i8x16, i16x8_extend_low_i8x16, i16x8_splat, i32x4_add, i32x4_dot_i16x8,
        v128,
    };

    use bytemuck::must_cast as cast;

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
    pub fn dot(left: &[i16; 32], right: &[i16; 32]) -> i32 {
        let (left, right): ([v128; 4], [v128; 4]) = (cast(*left), cast(*right));
        let sums = left
            .into_iter()
            .zip(right)
            .fold(i16x8_splat(0), |sums, (left, right)| i32x4_add(sums, i32x4_dot_i16x8(left, right)));
        cast::<_, [i32; 4]>(sums).into_iter().fold(0, i32::wrapping_add)
    }
}
