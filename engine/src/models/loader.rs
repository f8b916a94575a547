//! Moves named tensors onto a device.

use std::cell::OnceCell;
use std::fmt::Display;

use bezel_backend::{Backend, Norm, NormKind, Precision, Weights};

use super::table::Table;
use crate::checkpoint::{Bits, Tensors};
use crate::error::{Error, Result};

/// What is done to matrices that are stored as floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    None,
    Bits8,
    Bits4,
}

impl Rounding {
    pub fn precision(self) -> Precision {
        if self == Self::None { Precision::Exact } else { Precision::Fast }
    }
}

/// How much rounding a matrix can bear.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grade {
    /// A decoder layer's: as few bits as were asked for.
    Bulk,
    /// Never below 8 bits.
    Fine,
    /// Small and sensitive: as stored.
    Stored,
}

/// A place in a checkpoint's tree of names, and the device that its tensors go to.
pub(crate) struct Loader<'a, B: Backend> {
    pub backend: &'a B,
    tensors: &'a Tensors,
    rounding: Rounding,
    /// Told the stored size of each matrix before it is packed. An error stops the load.
    on_matrix: &'a dyn Fn(usize) -> Result<()>,
    prefix: String,
}

impl<'a, B: Backend> Loader<'a, B> {
    pub fn new(
        backend: &'a B,
        tensors: &'a Tensors,
        rounding: Rounding,
        on_matrix: &'a dyn Fn(usize) -> Result<()>,
    ) -> Self {
        Self { backend, tensors, rounding, on_matrix, prefix: String::new() }
    }

    pub(super) fn at(&self, name: impl Display) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..*self }
    }

    /// The root of another checkpoint, on its way to the same device.
    pub(super) fn of(&self, tensors: &'a Tensors) -> Self {
        Self { tensors, prefix: String::new(), ..*self }
    }

    /// The same place, from which every matrix loads as it is stored.
    pub(super) fn unrounded(&self) -> Self {
        Self { rounding: Rounding::None, prefix: self.prefix.clone(), ..*self }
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
        Ok(Table::new(self.tensor(name, shape)?, self.rounding == Rounding::None))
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
        grade: Grade,
    ) -> Result<B::Weight> {
        self.stacked(&[(name, outputs)], inputs, grade)
    }

    /// Several matrices that take one input, as one, so that a single product gives all their outputs.
    pub(super) fn stacked(&self, parts: &[(&str, usize)], inputs: usize, grade: Grade) -> Result<B::Weight> {
        let part =
            |&(name, outputs): &(&str, usize)| self.at(name).matrix("weight", &[outputs, inputs], grade);
        Ok(self.backend.load_weight(&parts.iter().map(part).collect::<Result<Vec<_>>>()?)?)
    }

    /// A matrix that the model has rearranged, which is not rounded.
    pub(super) fn pack(&self, weights: Weights) -> Result<B::Weight> {
        Ok(self.backend.load_weight(&[weights])?)
    }

    /// A tensor, rounded as far as `grade` allows.
    pub(super) fn matrix(&self, name: &str, shape: &[usize], grade: Grade) -> Result<Weights> {
        let weights = self.tensor(name, shape)?;
        let round = |bits| self.tensors.round(&format!("{}{name}", self.prefix), &weights, bits);
        (self.on_matrix)(weights.size())?;
        Ok(match (self.rounding, grade) {
            _ if weights.scheme().is_some() => weights,
            (Rounding::None, _) | (_, Grade::Stored) => weights,
            (Rounding::Bits4, Grade::Bulk) => round(Bits::Four),
            _ => round(Bits::Eight),
        })
    }
}

/// What is in `cell`, which is loaded first if need be.
pub(super) fn once<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| load().map(|loaded| cell.get_or_init(|| loaded)), Ok)
}
