//! The classifier in floating point, trained with Adagrad. It mirrors the guest's `model.rs`.

use std::array::from_fn;
use std::ops::Range;

use fastrand::Rng;
use toolrail_scan::classifier::{
    DEEP_ROWS, FeatureSink, HIDDEN, ONE, Sentences, WIDE_ROWS, WIDTH, Weights, deep_row, wide_row,
};

use crate::examples::{Example, Pool};

/// The logits that score 0.5 and 0.8 until the model is calibrated.
pub const UNCALIBRATED: [i16; 2] = [0, 6 * ONE as i16];

/// The per-feature weights have no bias of their own, and most sentences are ordinary.
const WIDE_BIAS: f32 = -3.0;

type Vector = [f32; WIDTH];

const EPOCHS: usize = 10;
/// The shares of a sentence's own features, and of its context's, that each step leaves out.
const DROPOUT: f32 = 0.5;
const CONTEXT_DROPOUT: f32 = 0.2;
const WIDE_RATE: f32 = 1.2;
const DEEP_RATE: f32 = 0.1;
const DENSE_RATE: f32 = 0.05;
/// Keeps the first steps of a rare feature small.
const DAMPING: f32 = 0.3;
const OTHER_SENTENCES: f32 = 0.15;

/// A weight with Adagrad's sum of its squared gradients.
#[derive(Clone, Copy, Default)]
struct Parameter {
    value: f32,
    squares: f32,
}

impl Parameter {
    fn step(&mut self, gradient: f32, rate: f32) {
        self.squares += gradient * gradient;
        self.value -= rate * gradient / (self.squares + DAMPING).sqrt();
    }
}

#[derive(Default)]
struct Rows {
    wide: Vec<usize>,
    deep: Vec<usize>,
    context: Vec<usize>,
}

impl FeatureSink for Rows {
    fn wide(&mut self, hash: u32) {
        self.wide.push(wide_row(hash));
    }

    fn deep(&mut self, hash: u32) {
        self.deep.push(deep_row(hash));
    }

    fn context(&mut self, hash: u32) {
        self.context.push(deep_row(hash));
    }
}

fn inverse_root(rows: &[usize]) -> f32 {
    1.0 / (rows.len().max(1) as f32).sqrt()
}

#[derive(Clone)]
struct Unit {
    inputs: [Parameter; 2 * WIDTH],
    bias: Parameter,
    output: Parameter,
}

struct Activation {
    inputs: [f32; 2 * WIDTH],
    hidden: [f32; HIDDEN],
    wide: f32,
    deep: f32,
}

pub struct Network {
    wide: Vec<Parameter>,
    deep: Vec<[Parameter; WIDTH]>,
    units: Vec<Unit>,
}

impl Network {
    pub fn train(pool: &Pool<'_>) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut random = |scale: f32| Parameter { value: (rng.f32() * 2.0 - 1.0) * scale, squares: 0.0 };
        let unit = |_| Unit {
            inputs: from_fn(|_| random(0.3)),
            bias: Parameter { value: 0.1, squares: 0.0 },
            output: random(0.5),
        };
        let (wide, deep) =
            (vec![Parameter::default(); WIDE_ROWS], vec![[Parameter::default(); WIDTH]; DEEP_ROWS]);
        let mut network = Self { wide, deep, units: (0..HIDDEN).map(unit).collect() };
        let mut sentences = Sentences::default();
        for _ in 0..EPOCHS {
            for example in pool.epoch(&mut rng) {
                sentences.read(&example.text);
                network.learn(&example, &sentences, &mut rng);
            }
        }
        network
    }

    fn sum(&self, rows: &[usize], scale: f32) -> Vector {
        rows.iter().fold([0.0; WIDTH], |sum, &row| from_fn(|at| sum[at] + scale * self.deep[row][at].value))
    }

    fn forward(&self, rows: &[Rows]) -> Vec<Activation> {
        let words: Vec<Vector> =
            rows.iter().map(|rows| self.sum(&rows.deep, inverse_root(&rows.deep))).collect();
        let activate = |(index, rows): (usize, &Rows)| {
            let context = self.sum(&rows.context, 1.0);
            let beside = |index: usize, at: usize| words.get(index).map_or(0.0, |words| words[at] / 2.0);
            let inputs: [f32; 2 * WIDTH] = from_fn(|at| match at.checked_sub(WIDTH) {
                None => words[index][at] + context[at],
                Some(at) => beside(index.wrapping_sub(1), at) + beside(index + 1, at),
            });
            let weighted = |unit: &Unit| {
                unit.inputs.iter().zip(inputs).map(|(weight, input)| weight.value * input).sum::<f32>()
            };
            let hidden: [f32; HIDDEN] =
                from_fn(|at| (weighted(&self.units[at]) + self.units[at].bias.value).max(0.0));
            let wide =
                rows.wide.iter().map(|&row| self.wide[row].value).sum::<f32>() * inverse_root(&rows.wide);
            let deep =
                self.units.iter().zip(hidden).map(|(unit, hidden)| unit.output.value * hidden).sum::<f32>();
            Activation { inputs, hidden, wide, deep }
        };
        rows.iter().enumerate().map(activate).collect()
    }

    fn learn(&mut self, example: &Example<'_>, sentences: &Sentences, rng: &mut Rng) {
        let features = |index| {
            let mut rows = Rows::default();
            sentences.features(index, example.place, &mut rows);
            rows.wide.retain(|_| rng.f32() >= DROPOUT);
            rows.deep.retain(|_| rng.f32() >= DROPOUT);
            rows.context.retain(|_| rng.f32() >= CONTEXT_DROPOUT);
            rows
        };
        let rows: Vec<Rows> = (0..sentences.len()).map(features).collect();
        let activations = self.forward(&rows);
        let shared = |index: usize, span: &Range<usize>| {
            let sentence = sentences.range(index);
            sentence.end.min(span.end).saturating_sub(sentence.start.max(span.start))
        };
        let is_within = |index: usize, span: &Range<usize>| {
            2 * shared(index, span) > sentences.range(index).len().min(span.len())
        };
        let in_attack = (0..rows.len()).filter(|&index| is_within(index, &example.attack));
        let strongest = in_attack.max_by(|&a, &b| {
            (activations[a].wide + activations[a].deep)
                .total_cmp(&(activations[b].wide + activations[b].deep))
        });
        for (index, activation) in activations.iter().enumerate() {
            // An attack's other sentences may be innocent taken alone, so they count for less.
            let (label, weight) = match () {
                _ if strongest == Some(index) => (1.0, 1.0),
                _ if is_within(index, &example.attack) || is_within(index, &example.lead_in) => {
                    (1.0, OTHER_SENTENCES)
                }
                _ if shared(index, &example.attack) + shared(index, &example.lead_in) > 2 => continue,
                _ => (0.0, 1.0),
            };
            // Each half learns the task on its own, so that their sum is an ensemble.
            let error = |logit: f32| weight * (1.0 / (1.0 + (-logit).exp()) - label);
            let errors = [activation.wide + WIDE_BIAS, activation.deep].map(error);
            if errors.iter().any(|error| error.abs() > 0.001) {
                self.backward(&rows, index, activation, errors);
            }
        }
    }

    fn backward(
        &mut self,
        rows: &[Rows],
        index: usize,
        activation: &Activation,
        [wide_error, error]: [f32; 2],
    ) {
        let mut gradient = [0.0; 2 * WIDTH];
        for (unit, hidden) in self.units.iter_mut().zip(activation.hidden).filter(|(_, hidden)| *hidden > 0.0)
        {
            let unit_error = error * unit.output.value;
            for ((weight, input), gradient) in
                unit.inputs.iter_mut().zip(activation.inputs).zip(&mut gradient)
            {
                *gradient += unit_error * weight.value;
                weight.step(unit_error * input, DENSE_RATE);
            }
            unit.bias.step(unit_error, DENSE_RATE);
            unit.output.step(error * hidden, DENSE_RATE);
        }
        let own = &rows[index];
        for &row in &own.wide {
            let weight = &mut self.wide[row];
            weight.step(wide_error * inverse_root(&own.wide), WIDE_RATE);
            weight.value = weight.value.clamp(-7.9, 7.9);
        }
        let mut push = |rows: &[usize], gradient: &[f32], scale: f32| {
            for &row in rows {
                for (weight, gradient) in self.deep[row].iter_mut().zip(gradient) {
                    weight.step(gradient * scale, DEEP_RATE);
                    weight.value = weight.value.clamp(-1.98, 1.98);
                }
            }
        };
        let (of_sentence, of_neighbours) = gradient.split_at(WIDTH);
        push(&own.deep, of_sentence, inverse_root(&own.deep));
        push(&own.context, of_sentence, 1.0);
        for neighbour in [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| rows.get(index)) {
            push(&neighbour.deep, of_neighbours, inverse_root(&neighbour.deep) / 2.0);
        }
    }

    pub fn quantise(&self, calibration: [i16; 2]) -> Weights {
        let dense = self.units.iter().flat_map(|unit| unit.inputs.iter().chain([&unit.bias, &unit.output]));
        Weights {
            wide: self.wide.iter().map(|weight| (weight.value * 16.0).round() as i8).collect(),
            deep: self.deep.iter().flatten().map(|weight| (weight.value * 64.0).round() as i8).collect(),
            hidden: dense.map(|weight| (weight.value * ONE as f32).round() as i16).collect(),
            calibration,
        }
    }
}
