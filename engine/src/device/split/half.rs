//! The operands of a [`Split`], and how each of its sides sees them.

use std::cell::OnceCell;

use bezel_backend::{Backend, CacheWrite, Norm, Queries, Shaped};
use bezel_cpu::Cpu;

use super::Split;
use crate::placement::Side;

/// Something that is on one side.
pub(crate) enum Placed<G, C> {
    Gpu(G),
    Cpu(C),
}

impl<G, C> Placed<G, C> {
    pub(super) fn side(&self) -> Side {
        match self {
            Self::Gpu(_) => Side::Gpu,
            Self::Cpu(_) => Side::Cpu,
        }
    }
}

impl<T> Placed<T, T> {
    pub(super) fn either(self) -> T {
        let (Self::Gpu(value) | Self::Cpu(value)) = self;
        value
    }
}

type PlacedMatrix<G> = Placed<<G as Backend>::Matrix, <Cpu as Backend>::Matrix>;

pub(crate) struct Matrix<G: Backend> {
    original: PlacedMatrix<G>,
    /// On the other side, so that a matrix crosses once however many operations read it there.
    copy: OnceCell<PlacedMatrix<G>>,
}

impl<G: Backend> Matrix<G> {
    pub(super) fn side(&self) -> Side {
        self.original.side()
    }

    fn shaped(&self) -> &dyn Shaped {
        match &self.original {
            Placed::Gpu(matrix) => matrix,
            Placed::Cpu(matrix) => matrix,
        }
    }
}

impl<G: Backend> From<PlacedMatrix<G>> for Matrix<G> {
    fn from(original: PlacedMatrix<G>) -> Self {
        Self { original, copy: OnceCell::new() }
    }
}

impl<G: Backend> Shaped for Matrix<G> {
    fn rows(&self) -> usize {
        self.shaped().rows()
    }

    fn cols(&self) -> usize {
        self.shaped().cols()
    }
}

/// Angles that each side works out when it first needs them.
pub(crate) struct Rotation<G: Backend> {
    frequencies: Vec<f32>,
    positions: Vec<Vec<u32>>,
    gpu: OnceCell<G::Rotation>,
    cpu: OnceCell<<Cpu as Backend>::Rotation>,
}

impl<G: Backend> Rotation<G> {
    pub(super) fn new(frequencies: &[f32], positions: &[&[u32]]) -> Self {
        Self {
            frequencies: frequencies.to_vec(),
            positions: positions.iter().map(|axis| axis.to_vec()).collect(),
            gpu: OnceCell::new(),
            cpu: OnceCell::new(),
        }
    }
}

const ONE_PART_ONE_SIDE: &str = "the weights and caches of one operation are on one side";

/// Defines `$Half`, which turns a split's operands into those of `$B`. `$Own` is that side's of `OnG` and `OnC`.
macro_rules! half {
    ($Half:ident, $Side:ident, $field:ident: $B:ty, $Own:ident) => {
        pub(super) struct $Half<'s, G>(pub &'s Split<G>);

        impl<G: Backend<Matrix: Clone>> $Half<'_, G> {
            pub fn own<'a, OnG, OnC>(&self, placed: &'a Placed<OnG, OnC>) -> &'a $Own {
                let Placed::$Side(own) = placed else { unreachable!("{ONE_PART_ONE_SIDE}") };
                own
            }

            pub fn own_mut<'a, OnG, OnC>(&self, placed: &'a mut Placed<OnG, OnC>) -> &'a mut $Own {
                let Placed::$Side(own) = placed else { unreachable!("{ONE_PART_ONE_SIDE}") };
                own
            }

            pub fn matrix<'a>(&self, x: &'a Matrix<G>) -> &'a <$B as Backend>::Matrix {
                match &x.original {
                    Placed::$Side(own) => own,
                    _ => self.own(x.copy.get_or_init(|| self.0.carry(x))),
                }
            }

            pub fn rotation<'a>(&self, rotation: &'a Rotation<G>) -> &'a <$B as Backend>::Rotation {
                rotation.$field.get_or_init(|| {
                    let positions: Vec<&[u32]> = rotation.positions.iter().map(Vec::as_slice).collect();
                    self.0.$field.rotation(&rotation.frequencies, &positions)
                })
            }

            pub fn norm(&self, norm: &Norm<Split<G>>) -> Norm<$B> {
                let weight = norm.weight.as_ref().map(|weight| self.matrix(weight).clone());
                Norm { kind: norm.kind, width: norm.width, eps: norm.eps, weight }
            }

            pub fn writes<'a>(&self, writes: &'a mut [CacheWrite<Split<G>>]) -> Vec<CacheWrite<'a, $B>> {
                let own = writes.iter_mut().map(|write| CacheWrite {
                    cache: self.own_mut(write.cache),
                    positions: write.positions.clone(),
                });
                own.collect()
            }

            pub fn queries<'a>(&self, sequences: &[Queries<'a, Split<G>>]) -> Vec<Queries<'a, $B>> {
                sequences
                    .iter()
                    .map(|rows| Queries { cache: self.own(rows.cache), keys: rows.keys })
                    .collect()
            }
        }
    };
}

half!(OnGpu, Gpu, gpu: G, OnG);
half!(OnCpu, Cpu, cpu: Cpu, OnC);
