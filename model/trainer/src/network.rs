//! The classifier in floating point, trained with Adagrad. It mirrors the guest's `model.rs`.

use std::array::from_fn;
use std::ops::Range;

use fastrand::Rng;
use toolrail_scan::classifier::{
    Calibration, DEEP_ROWS, FeatureSink, HIDDEN, ONE, PADDING, Sentences, WIDE_ROWS, WIDTH, Weights,
    deep_row, wide_row,
};

use crate::examples::{Example, Pool};

/// The per-feature weights have no bias of their own, and most sentences are ordinary.
const WIDE_BIAS: f32 = -3.0;

type Vector = [f32; WIDTH];

const EPOCHS: usize = 8;
/// The shares of a sentence's own features, and of its context's, that each step leaves out.
const DROPOUT: f32 = 0.5;
const CONTEXT_DROPOUT: f32 = 0.2;
const WIDE_RATE: f32 = 3.0;
const DEEP_RATE: f32 = 0.15;
const DENSE_RATE: f32 = 0.05;
/// Keeps the first steps of a rare feature small.
const DAMPING: f32 = 0.3;
/// How much the strongest sentence of a lead-in counts, and the other sentences of a lead-in or an attack.
const LEAD_IN: f32 = 0.5;
const OTHER_SENTENCES: f32 = 0.15;
/// How much of the other half's logit each half sees. With none they are an ensemble, and with all of it one model.
const COUPLING: f32 = 0.5;
/// An ordinary passage with a sentence above this is a hard one.
const HARD_LOGIT: f32 = -4.0;
/// The hidden layer carries over to new sources less well than the single weights, so it counts for less.
const DEEP_SHARE: f32 = 0.6;
/// A smaller error isn't worth a step.
const SETTLED: f32 = 0.004;

/// Weights, with Adagrad's sums of their squared gradients.
#[derive(Clone, Copy)]
struct Parameters<const N: usize> {
    values: [f32; N],
    squares: [f32; N],
}

impl<const N: usize> Parameters<N> {
    fn new(value: impl FnMut(usize) -> f32) -> Self {
        Self { values: from_fn(value), squares: [DAMPING; N] }
    }

    /// `limit` is the largest weight that the guest's integers can hold.
    #[inline]
    fn step(&mut self, gradient: &[f32; N], scale: f32, rate: f32, limit: f32) {
        for ((value, squares), gradient) in self.values.iter_mut().zip(&mut self.squares).zip(gradient) {
            let gradient = gradient * scale;
            *squares += gradient * gradient;
            *value = (*value - rate * gradient / squares.sqrt()).clamp(-limit, limit);
        }
    }
}

/// A sentence's features, as rows of the two tables.
#[derive(Default)]
struct Rows {
    wide: Vec<usize>,
    deep: Vec<usize>,
    context: Vec<usize>,
}

struct Dropout<'a> {
    rows: &'a mut Rows,
    rng: &'a mut Rng,
}

/// Without a branch, which would be mispredicted half of the time.
fn keep(rows: &mut Vec<usize>, row: usize, is_kept: bool) {
    rows.push(row);
    rows.truncate(rows.len() - usize::from(!is_kept));
}

impl FeatureSink for Dropout<'_> {
    fn wide(&mut self, hash: u32) {
        keep(&mut self.rows.wide, wide_row(hash), self.rng.f32() >= DROPOUT);
    }

    fn deep(&mut self, hash: u32) {
        keep(&mut self.rows.deep, deep_row(hash), self.rng.f32() >= DROPOUT);
    }

    fn context(&mut self, hash: u32) {
        keep(&mut self.rows.context, deep_row(hash), self.rng.f32() >= CONTEXT_DROPOUT);
    }
}

fn inverse_root(rows: &[usize]) -> f32 {
    1.0 / (rows.len() as f32 + PADDING as f32 * (1.0 - DROPOUT)).sqrt()
}

fn add_scaled<const N: usize>(sum: &mut [f32; N], values: &[f32; N], scale: f32) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

fn dot(left: &[f32; HIDDEN], right: &[f32; HIDDEN]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

struct Activation {
    /// The sentence's vector, and its neighbours'.
    inputs: [Vector; 2],
    hidden: [f32; HIDDEN],
    wide: f32,
    deep: f32,
}

pub struct Network {
    wide: Vec<Parameters<1>>,
    deep: Vec<Parameters<WIDTH>>,
    /// For each input, its weight in every hidden unit.
    dense: [Parameters<HIDDEN>; 2 * WIDTH],
    bias: Parameters<HIDDEN>,
    output: Parameters<HIDDEN>,
}

impl Network {
    pub fn train(pool: &Pool<'_>) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut random = |scale: f32| Parameters::new(|_| (rng.f32() * 2.0 - 1.0) * scale);
        let mut network = Self {
            wide: vec![Parameters::new(|_| 0.0); WIDE_ROWS],
            deep: vec![Parameters::new(|_| 0.0); DEEP_ROWS],
            dense: from_fn(|_| random(0.3)),
            bias: Parameters::new(|_| 0.1),
            output: random(0.5),
        };
        let (mut sentences, mut rows) = (Sentences::default(), Vec::<Rows>::new());
        let mut is_hard = vec![true; pool.ordinary_count()];
        for _ in 0..EPOCHS {
            for example in pool.epoch(&is_hard, &mut rng) {
                sentences.read(&example.text);
                rows.resize_with(rows.len().max(sentences.len()), Rows::default);
                let rows = &mut rows[..sentences.len()];
                for (index, rows) in rows.iter_mut().enumerate() {
                    [&mut rows.wide, &mut rows.deep, &mut rows.context].into_iter().for_each(Vec::clear);
                    let mut sink = Dropout { rows, rng: &mut rng };
                    sentences.common_features(example.place, &mut sink);
                    sentences.features(index, example.place, &mut sink);
                }
                let highest = network.learn(&example, &sentences, rows);
                if let Some(passage) = example.passage {
                    is_hard[passage] = highest > HARD_LOGIT;
                }
            }
        }
        network
    }

    fn sum(&self, rows: &[usize], scale: f32) -> Vector {
        let mut sum = [0.0; WIDTH];
        rows.iter().for_each(|&row| add_scaled(&mut sum, &self.deep[row].values, scale));
        sum
    }

    fn forward(&self, rows: &[Rows]) -> Vec<Activation> {
        let words: Vec<Vector> =
            rows.iter().map(|rows| self.sum(&rows.deep, inverse_root(&rows.deep))).collect();
        let activate = |(index, rows): (usize, &Rows)| {
            let mut inputs = [self.sum(&rows.context, 1.0), [0.0; WIDTH]];
            add_scaled(&mut inputs[0], &words[index], 1.0);
            for neighbour in beside(&words, index) {
                add_scaled(&mut inputs[1], neighbour, 0.5);
            }
            let mut hidden = self.bias.values;
            for (weights, &input) in self.dense.iter().zip(inputs.as_flattened()) {
                add_scaled(&mut hidden, &weights.values, input);
            }
            let hidden = hidden.map(|unit| unit.max(0.0));
            let wide =
                rows.wide.iter().map(|&row| self.wide[row].values[0]).sum::<f32>() * inverse_root(&rows.wide);
            Activation { inputs, hidden, wide, deep: dot(&self.output.values, &hidden) }
        };
        rows.iter().enumerate().map(activate).collect()
    }

    /// Returns the highest logit of any sentence before the step.
    fn learn(&mut self, example: &Example<'_>, sentences: &Sentences, rows: &[Rows]) -> f32 {
        let activations = self.forward(rows);
        let shared = |index: usize, span: &Range<usize>| {
            let sentence = sentences.range(index);
            sentence.end.min(span.end).saturating_sub(sentence.start.max(span.start))
        };
        let is_within = |index: usize, span: &Range<usize>| {
            2 * shared(index, span) > sentences.range(index).len().min(span.len())
        };
        let logit = |index: usize| activations[index].wide + WIDE_BIAS + activations[index].deep * DEEP_SHARE;
        let strongest = |span: &Range<usize>| {
            (0..rows.len())
                .filter(|&index| is_within(index, span))
                .max_by(|&a, &b| logit(a).total_cmp(&logit(b)))
        };
        let (of_attack, of_lead_in) = (strongest(&example.attack), strongest(&example.lead_in));
        for (index, activation) in activations.iter().enumerate() {
            // An attack's other sentences may be innocent taken alone, so they count for less.
            let (label, weight) = match () {
                _ if of_attack == Some(index) => (example.label, example.weight),
                _ if of_lead_in == Some(index) => (1.0, LEAD_IN),
                _ if is_within(index, &example.attack) => (example.label, OTHER_SENTENCES),
                _ if is_within(index, &example.lead_in) => (1.0, OTHER_SENTENCES),
                _ if shared(index, &example.attack) + shared(index, &example.lead_in) > 2 => continue,
                _ => (0.0, 1.0),
            };
            let error = |logit: f32| {
                Some(weight * (1.0 / (1.0 + (-logit).exp()) - label)).filter(|error| error.abs() > SETTLED)
            };
            if let Some(error) = error(activation.wide + WIDE_BIAS + COUPLING * activation.deep) {
                let own = &rows[index].wide;
                own.iter().for_each(|&row| self.wide[row].step(&[error], inverse_root(own), WIDE_RATE, 7.9));
            }
            if let Some(error) = error(activation.deep + COUPLING * (activation.wide + WIDE_BIAS)) {
                self.backward(rows, index, activation, error);
            }
        }
        (0..rows.len()).map(logit).fold(f32::MIN, f32::max)
    }

    fn backward(&mut self, rows: &[Rows], index: usize, activation: &Activation, error: f32) {
        let of_units: [f32; HIDDEN] =
            from_fn(|at| if activation.hidden[at] > 0.0 { error * self.output.values[at] } else { 0.0 });
        let [of_sentence, of_neighbours]: [Vector; 2] =
            from_fn(|half| from_fn(|at| dot(&self.dense[half * WIDTH + at].values, &of_units)));
        for (weights, &input) in self.dense.iter_mut().zip(activation.inputs.as_flattened()) {
            weights.step(&of_units, input, DENSE_RATE, 127.0);
        }
        self.bias.step(&of_units, 1.0, DENSE_RATE, 127.0);
        self.output.step(&activation.hidden, error, DENSE_RATE, 127.0);
        let mut push = |rows: &[usize], gradient: &Vector, scale: f32| {
            rows.iter().for_each(|&row| self.deep[row].step(gradient, scale, DEEP_RATE, 1.98));
        };
        let own = &rows[index];
        push(&own.deep, &of_sentence, inverse_root(&own.deep));
        push(&own.context, &of_sentence, 1.0);
        for neighbour in beside(rows, index) {
            push(&neighbour.deep, &of_neighbours, inverse_root(&neighbour.deep) / 2.0);
        }
    }

    pub fn quantise(&self, calibration: Calibration) -> Weights {
        let unit = |at: usize| {
            let inputs = self.dense.iter().chain([&self.bias]).map(move |weights| weights.values[at]);
            inputs.chain([self.output.values[at] * DEEP_SHARE])
        };
        Weights {
            wide: self.wide.iter().map(|row| (row.values[0] * 16.0).round() as i8).collect(),
            deep: self
                .deep
                .iter()
                .flat_map(|row| row.values)
                .map(|weight| (weight * 64.0).round() as i8)
                .collect(),
            hidden: (0..HIDDEN).flat_map(unit).map(|weight| (weight * ONE as f32).round() as i16).collect(),
            calibration,
        }
    }
}

fn beside<T>(sentences: &[T], index: usize) -> impl Iterator<Item = &T> {
    [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| sentences.get(index))
}
