//! Weights on the device, in pieces that each fit a buffer.

mod format;
mod pack;

use std::ops::Range;

use bezel_backend::{Activation, BackendError, ExpertWeights, Precision, Weights};

pub use self::format::packed_bits;
pub(crate) use self::format::{BLOCK, Format};
use self::pack::{QUAD, pack};
use crate::dispatch::{MAX_WORKGROUPS, Place};
use crate::gpu::{Buffer, Gpu};
use crate::matrix::{Matrix, pieces};

/// A matrix, `[outputs, inputs]`, or one such matrix for each expert.
pub struct Weight {
    pub(crate) outputs: usize,
    pub(crate) inputs: usize,
    pub(crate) pieces: Vec<Piece>,
}

/// The same outputs of some experts. A plain weight is expert 0.
pub(crate) struct Piece {
    pub format: Format,
    pub experts: Range<usize>,
    pub outputs: Range<usize>,
    buffer: Buffer,
    row_words: usize,
}

pub struct Experts {
    pub(crate) gate: Weight,
    pub(crate) up: Weight,
    pub(crate) down: Weight,
    pub(crate) scales: Matrix,
    pub(crate) active: usize,
    pub(crate) activation: Activation,
}

impl Piece {
    /// Its quads, in vectors of four words.
    pub fn place(&self) -> Place<'_> {
        Place::rows(&self.buffer, self.row_words)
    }

    /// Of one expert's outputs.
    pub fn bytes(&self) -> usize {
        4 * self.row_words * self.outputs.len()
    }
}

impl Weight {
    pub(crate) fn load(gpu: &Gpu, parts: &[Weights], precision: Precision) -> Result<Self, BackendError> {
        let mut weight = Self { outputs: 0, inputs: parts[0].cols(), pieces: Vec::new() };
        // Neighbours of one format share their pieces, and so their dispatches.
        for alike in parts.chunk_by(|a, b| Format::of(a, precision) == Format::of(b, precision)) {
            weight.extend(gpu, &[alike], Format::of(&alike[0], precision))?;
        }
        Ok(weight)
    }

    fn load_each(gpu: &Gpu, experts: &[Weights], precision: Precision) -> Result<Self, BackendError> {
        let mut weight = Self { outputs: 0, inputs: experts[0].cols(), pieces: Vec::new() };
        weight.extend(gpu, &experts.chunks(1).collect::<Vec<_>>(), Format::of(&experts[0], precision))?;
        Ok(weight)
    }

    /// Adds outputs to every expert: the rows of its parts, one below the other.
    fn extend(&mut self, gpu: &Gpu, experts: &[&[Weights]], format: Format) -> Result<(), BackendError> {
        assert!(experts.iter().copied().flatten().all(|part| part.cols() == self.inputs));
        let outputs: usize = experts[0].iter().map(Weights::rows).sum();
        let row_words = format.row_words(self.inputs);
        let quads_a_piece = gpu.limits.fitting(QUAD * row_words);
        let experts_a_piece = (quads_a_piece / outputs.div_ceil(QUAD)).clamp(1, MAX_WORKGROUPS);
        for held in pieces(0..experts.len(), experts_a_piece) {
            for rows in pieces(0..outputs, QUAD * quads_a_piece.min(MAX_WORKGROUPS.div_ceil(2))) {
                self.pieces.push(Piece {
                    buffer: pack(gpu, &experts[held.clone()], rows.clone(), format)?,
                    experts: held.clone(),
                    outputs: self.outputs + rows.start..self.outputs + rows.end,
                    format,
                    row_words,
                });
            }
        }
        self.outputs += outputs;
        Ok(())
    }

    /// Whether each piece has the same experts and outputs as its like in `other`.
    pub(crate) fn is_cut_like(&self, other: &Self) -> bool {
        let cut = |piece: &Piece| (piece.experts.clone(), piece.outputs.clone());
        self.pieces.iter().map(cut).eq(other.pieces.iter().map(cut))
    }
}

impl Experts {
    pub(crate) fn load(
        gpu: &Gpu,
        experts: &ExpertWeights,
        precision: Precision,
    ) -> Result<Self, BackendError> {
        let ExpertWeights { gate, up, down, scales, active, activation } = experts;
        assert!(
            [gate, up, down].iter().all(|each| each.len() == scales.len())
                && (1..=scales.len()).contains(active)
        );
        Ok(Self {
            gate: Weight::load_each(gpu, gate, precision)?,
            up: Weight::load_each(gpu, up, precision)?,
            down: Weight::load_each(gpu, down, precision)?,
            scales: Matrix::upload(gpu, scales, scales.len()),
            active: *active,
            activation: *activation,
        })
    }
}
