//! The MLX backend, which runs on the GPU of Apple silicon.
//!
//! Operations add nodes to MLX's lazy graph, which runs when a result is submitted or read. The
//! crate is empty without its `mlx` feature.

#![cfg(feature = "mlx")]

mod array;
mod attention;
mod backend;
mod cache;
mod device;
mod elementwise;
mod error;
mod experts;
mod matrix;
mod repack;
mod shortlist;
#[cfg(test)]
mod tests;
mod weight;

pub use backend::Mlx;
pub use repack::packed_bits;
