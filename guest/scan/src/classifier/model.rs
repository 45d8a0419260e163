//! The classifier's weights and its arithmetic. It is all in integers, so every host gives one score.
//!
//! A sentence's logit is a sum of per-feature weights, plus a hidden layer over the summed vectors of
//! its own words and of its two neighbours.

use std::array::from_fn;
use std::borrow::Cow;

use super::lanes::{Lanes, Pair, weighted_sums};
use super::{FeatureSink, Genre};

/// The sizes of the two hashed tables, which fit in a processor's L2 cache together.
pub const WIDE_ROWS: usize = 1 << 18;
pub const DEEP_ROWS: usize = 1 << 14;
/// The length of a feature's embedding.
pub const WIDTH: usize = 16;
/// The number of hidden units.
pub const HIDDEN: usize = 16;
/// 1.0 in the fixed point of activations and dense weights.
pub const ONE: i32 = 256;

/// For each genre, the logits that score 0.2, 0.5 and 0.8.
pub type Calibration = [[i16; 3]; Genre::ALL.len()];

const WEIGHTS_BYTES: usize =
    WIDE_ROWS + DEEP_ROWS * WIDTH + size_of::<[[i16; UNIT_NUMBERS]; HIDDEN]>() + size_of::<Calibration>();

// The type makes a file of another size fail the build, where it would turn the classifier off.
// To train a model of a new shape, build the trainer with TOOLRAIL_WEIGHTS naming a blank file of
// the size that the error gives: `truncate -s SIZE blank.bin`.
static EMBEDDED: &[u8; WEIGHTS_BYTES] = include_bytes!(env!("TOOLRAIL_WEIGHTS"));

pub fn wide_row(hash: u32) -> usize {
    (hash.wrapping_mul(0x85eb_ca6b) >> (32 - WIDE_ROWS.ilog2())) as usize
}

pub fn deep_row(hash: u32) -> usize {
    (hash.wrapping_mul(0xc2b2_ae35) >> (32 - DEEP_ROWS.ilog2())) as usize
}

/// A model as the trainer hands it over.
#[derive(Debug, Clone)]
pub struct Weights {
    /// The linear weights, in sixteenths.
    pub wide: Vec<i8>,
    /// The embeddings, in sixty-fourths.
    pub deep: Vec<i8>,
    /// For each hidden unit: weights for the sentence, then for its neighbours, its bias, and its output weight.
    pub hidden: Vec<i16>,
    pub calibration: Calibration,
}

const UNIT_NUMBERS: usize = 2 * WIDTH + 2;

impl Weights {
    pub fn to_bytes(&self) -> Vec<u8> {
        let tables = self.wide.iter().chain(&self.deep).map(|weight| weight.cast_unsigned());
        tables
            .chain(
                self.hidden
                    .iter()
                    .chain(self.calibration.as_flattened())
                    .flat_map(|weight| weight.to_le_bytes()),
            )
            .collect()
    }
}

#[derive(Debug, Clone)]
pub struct Model {
    bytes: Cow<'static, [u8]>,
    /// The hidden layer's weights, by pair of inputs and then by unit, as the SIMD loop reads them.
    dense: [[Pair; HIDDEN]; WIDTH],
    biases: [i32; HIDDEN],
    outputs: [i32; HIDDEN],
    calibration: Calibration,
}

impl Default for Model {
    fn default() -> Self {
        Self::new(EMBEDDED.as_slice().into())
    }
}

impl From<&Weights> for Model {
    fn from(weights: &Weights) -> Self {
        Self::new(weights.to_bytes().into())
    }
}

impl Model {
    fn new(bytes: Cow<'static, [u8]>) -> Self {
        let dense = bytes.get(WIDE_ROWS + DEEP_ROWS * WIDTH..).unwrap_or_default();
        let numbers: Vec<i16> = dense.as_chunks().0.iter().map(|pair| i16::from_le_bytes(*pair)).collect();
        let (units, calibration) = numbers.as_chunks::<UNIT_NUMBERS>();
        let number =
            |unit: usize, at: usize| units.get(unit).and_then(|unit| unit.get(at)).copied().unwrap_or(0);
        let calibration = calibration.as_chunks().0.first_chunk().copied().unwrap_or_default();
        Self {
            dense: from_fn(|pair| from_fn(|unit| [number(unit, 2 * pair), number(unit, 2 * pair + 1)])),
            biases: from_fn(|unit| number(unit, 2 * WIDTH).into()),
            outputs: from_fn(|unit| number(unit, 2 * WIDTH + 1).into()),
            calibration,
            bytes,
        }
    }

    /// Returns empty sums for one sentence. It is `None` only if a trainer hands over [`Weights`] of the wrong size.
    pub(super) fn sums(&self) -> Option<Sums<'_>> {
        let (wide, deep) = self.bytes.split_first_chunk()?;
        Some(Sums {
            wide,
            deep: deep.as_chunks().0.first_chunk()?,
            wide_sum: 0,
            wide_count: 0,
            words: Lanes::zero(),
            word_count: 0,
            context: Lanes::zero(),
        })
    }

    /// A sentence's logit, in [`ONE`]s.
    pub(super) fn logit(&self, own: &Summary, neighbours: [Option<&Summary>; 2]) -> i32 {
        // The first half of the input is the sentence itself, and the second is the mean of its neighbours.
        let mut inputs = [0_i16; 2 * WIDTH];
        let (sentence, around) = inputs.split_at_mut(WIDTH);
        for ((input, words), context) in sentence.iter_mut().zip(own.words).zip(own.context) {
            *input = words.saturating_add(context);
        }
        for neighbour in neighbours.into_iter().flatten() {
            for (input, words) in around.iter_mut().zip(neighbour.words) {
                *input += words / 2;
            }
        }
        // Each hidden unit is a ReLU. A shift brings each product back to the fixed point.
        let units = weighted_sums(&self.dense, &inputs).into_iter().zip(self.biases).zip(self.outputs);
        let hidden = units
            .map(|((sum, bias), output)| ((sum >> ONE.ilog2()) + bias).clamp(0, i16::MAX.into()) * output);
        own.wide + hidden.map(|unit| unit >> ONE.ilog2()).sum::<i32>()
    }

    /// The score in thousandths, short of the 1000 that only a phrase rule gives.
    pub fn score(&self, logit: i32, genre: Genre) -> u16 {
        let [low, middle, high] =
            self.calibration.get(genre as usize).copied().unwrap_or_default().map(i64::from);
        // x / (1 + |x|) is a sigmoid with no floats. At 1.5 it gives 0.6, and so a score of 0.8.
        let above = 3 * (i64::from(logit) - middle);
        let scale = 2 * if above < 0 { middle - low } else { high - middle }.max(1);
        (500 + (500 * above).div_euclid(scale + above.abs())).clamp(0, 999) as u16
    }
}

/// One sentence's features, added up. A sentence is short enough for sixteen bits.
#[derive(Clone, Copy)]
pub(super) struct Sums<'m> {
    wide: &'m [u8; WIDE_ROWS],
    deep: &'m [[u8; WIDTH]; DEEP_ROWS],
    wide_sum: i32,
    wide_count: u32,
    words: Lanes,
    word_count: u32,
    context: Lanes,
}

/// One sentence's sums, scaled for its length.
#[derive(Debug)]
pub(super) struct Summary {
    wide: i32,
    words: [i16; WIDTH],
    context: [i16; WIDTH],
}

#[inline]
fn add_row(sum: &mut Lanes, rows: &[[u8; WIDTH]; DEEP_ROWS], hash: u32) {
    if let Some(row) = rows.get(deep_row(hash)) {
        sum.add(row);
    }
}

impl FeatureSink for Sums<'_> {
    #[inline]
    fn wide(&mut self, hash: u32) {
        self.wide_sum += self.wide.get(wide_row(hash)).map_or(0, |weight| weight.cast_signed().into());
        self.wide_count += 1;
    }

    #[inline]
    fn deep(&mut self, hash: u32) {
        add_row(&mut self.words, self.deep, hash);
        self.word_count += 1;
    }

    #[inline]
    fn context(&mut self, hash: u32) {
        add_row(&mut self.context, self.deep, hash);
    }
}

/// Added to a count of features. A short sentence's few weights would otherwise swing its score the most.
pub const PADDING: u32 = 12;

/// `4096 / sqrt(count + PADDING)`, for each count of features that a sentence can reach.
static INVERSE_ROOTS: [u16; 1024] = {
    let mut roots = [4096; 1024];
    let (mut rest, mut count): (&mut [u16], u32) = (&mut roots, 0);
    while let [root, after @ ..] = rest {
        *root = ((1 << 24) / (count + PADDING)).isqrt() as u16;
        (rest, count) = (after, count + 1);
    }
    roots
};

impl Sums<'_> {
    /// Divides each sum by the root of its padded count.
    pub fn finish(self) -> Summary {
        // The shifts and the factor of four convert from each table's unit to the fixed point of `ONE`.
        let inverse_root = |count: u32| INVERSE_ROOTS.get(count as usize).map_or(0, |root| i32::from(*root));
        let per_word = inverse_root(self.word_count);
        Summary {
            wide: (self.wide_sum * inverse_root(self.wide_count)) >> 8,
            words: self.words.to_array().map(|sum| ((i32::from(sum) * per_word) >> 10) as i16),
            context: self.context.to_array().map(|sum| sum * 4),
        }
    }
}
