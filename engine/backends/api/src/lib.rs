//! The operations that Bezel's models ask of a device.
//!
//! A model is written once against [`Backend`]. This crate holds that trait, the [`Weights`] that
//! every file format is read into, and a plain scalar backend that defines the right answers.

mod attention;
mod backend;
mod error;
mod ops;
mod parallel;
#[cfg(feature = "suite")]
pub mod scalar;
mod shortlist;
#[cfg(feature = "suite")]
pub mod suite;
mod weights;

pub use attention::{CacheShape, CacheWrite, HeadNorms, LocalAttention, Queries, rotation_table};
pub use backend::{Backend, ModelPart, Precision, Shaped};
pub use error::BackendError;
pub use ops::{Activation, ExpertWeights, Norm, NormKind, Unary, route};
pub use parallel::in_parallel;
pub use shortlist::{Candidate, shortlist};
pub use weights::{
    BlockType, Bytes, Codebook, FloatType, Fp4, LayoutError, Levels, QuantizedRow, Scheme, Weights,
};
