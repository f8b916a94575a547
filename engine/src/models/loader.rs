//! Moves named tensors onto a device.

use std::cell::OnceCell;
use std::fmt::Display;

use bezel_backend::{Backend, Norm, NormKind, Precision, Weights};

use super::table::Table;
use crate::checkpoint::{Bits, Tensors};
use crate::error::{Error, Result};

/// What is done to matrices that are stored as floats: [`Quantize`](crate::Quantize) with `Auto` decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantization {
    None,
    Bits8,
    Bits4,
}

impl Quantization {
    pub fn precision(self) -> Precision {
        if self == Self::None { Precision::Exact } else { Precision::Fast }
    }
}

/// The fewest bits that a matrix may be quantised to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MinBits {
    /// A decoder layer's: as few bits as were asked for.
    Four,
    /// Never below 8 bits.
    Eight,
    /// Small and sensitive: as stored.
    Stored,
}

/// A place in a checkpoint's tree of names, and the device that its tensors go to.
pub(crate) struct Loader<'a, B: Backend> {
    pub backend: &'a B,
    tensors: &'a Tensors,
    quantization: Quantization,
    /// Told the stored size of each matrix before it is packed. An error stops the load.
    on_matrix: &'a dyn Fn(usize) -> Result<()>,
    prefix: String,
}

impl<'a, B: Backend> Loader<'a, B> {
    pub fn new(
        backend: &'a B,
        tensors: &'a Tensors,
        quantization: Quantization,
        on_matrix: &'a dyn Fn(usize) -> Result<()>,
    ) -> Self {
        Self { backend, tensors, quantization, on_matrix, prefix: String::new() }
    }

    pub(super) fn at(&self, name: impl Display) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..*self }
    }

    /// The root of another checkpoint, on its way to the same device.
    pub(super) fn of(&self, tensors: &'a Tensors) -> Self {
        Self { tensors, prefix: String::new(), ..*self }
    }

    /// The same place, from which every matrix loads as it is stored.
    pub(super) fn unquantized(&self) -> Self {
        Self { quantization: Quantization::None, prefix: self.prefix.clone(), ..*self }
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.tensors.contains(&format!("{}{name}", self.prefix))
    }

    pub(super) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Weights> {
        self.tensors.get(&format!("{}{name}", self.prefix), shape)
    }

    pub(super) fn error(&self, name: &str, cause: &str) -> Error {
        self.tensors.error(&format!("{}{name}", self.prefix), cause)
    }

    pub(super) fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name, shape)?;
        let values = tensor.to_f32();
        tensor.release();
        Ok(values)
    }

    pub(super) fn vector(&self, name: &str, len: usize) -> Result<B::Matrix> {
        self.scaled_vector(name, len, 1.0)
    }

    pub(super) fn scaled_vector(&self, name: &str, len: usize, factor: f32) -> Result<B::Matrix> {
        let values: Vec<f32> = self.values(name, &[len])?.iter().map(|value| value * factor).collect();
        Ok(self.backend.upload(&values, len))
    }

    /// A table that stays in the file.
    pub(super) fn table(&self, name: &str, shape: &[usize]) -> Result<Table> {
        // The exact path reads a tied head from the same pages at every step.
        Ok(Table::new(self.tensor(name, shape)?, self.quantization == Quantization::None))
    }

    pub(super) fn norm(&self, kind: NormKind, name: &str, width: usize, eps: f32) -> Result<Norm<B>> {
        Ok(Norm { kind, width, eps, weight: Some(self.at(name).vector("weight", width)?) })
    }

    pub(super) fn rms_norm(&self, name: &str, width: usize, eps: f32) -> Result<Norm<B>> {
        self.norm(NormKind::Rms, name, width, eps)
    }

    /// The matrix `name.weight`.
    pub(super) fn weight(
        &self,
        name: &str,
        [outputs, inputs]: [usize; 2],
        min_bits: MinBits,
    ) -> Result<B::Weight> {
        self.stacked(&[(name, outputs)], inputs, min_bits)
    }

    /// Several matrices that take one input, as one, so that a single product gives all their outputs.
    pub(super) fn stacked(
        &self,
        parts: &[(&str, usize)],
        inputs: usize,
        min_bits: MinBits,
    ) -> Result<B::Weight> {
        let part =
            |&(name, outputs): &(&str, usize)| self.at(name).matrix("weight", &[outputs, inputs], min_bits);
        Ok(self.backend.load_weight(&parts.iter().map(part).collect::<Result<Vec<_>>>()?)?)
    }

    /// A matrix that the model has rearranged, which is not quantised.
    pub(super) fn pack(&self, weights: Weights) -> Result<B::Weight> {
        Ok(self.backend.load_weight(&[weights])?)
    }

    /// A tensor, quantised as far as `min_bits` allows.
    pub(super) fn matrix(&self, name: &str, shape: &[usize], min_bits: MinBits) -> Result<Weights> {
        let weights = self.tensor(name, shape)?;
        let quantize = |bits| self.tensors.quantize(&format!("{}{name}", self.prefix), &weights, bits);
        (self.on_matrix)(weights.size())?;
        Ok(match (self.quantization, min_bits) {
            _ if weights.scheme().is_some() => weights,
            (Quantization::None, _) | (_, MinBits::Stored) => weights,
            (Quantization::Bits4, MinBits::Four) => quantize(Bits::Four),
            _ => quantize(Bits::Eight),
        })
    }
}

/// What is in `cell`, which is loaded first if need be.
pub(super) fn once<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(loaded) = cell.get() {
        return Ok(loaded);
    }
    let loaded = load()?;
    Ok(cell.get_or_init(|| loaded))
}
