//! Bezel's backend for GPUs, on Vulkan, Metal and DirectX 12 through wgpu.
//!
//! An operation in `ops` becomes one [`dispatch`] or a few, each of a [`kernel`] in `shaders`.
//! [`gpu`] batches them, and reuses the buffers, bind groups and pipelines that they need.

mod adapter;
mod arithmetic;
mod backend;
mod cache;
mod dispatch;
mod gpu;
mod kernel;
mod matrix;
mod memory;
mod ops;
mod options;
#[cfg(test)]
mod tests;
mod weight;

pub use adapter::{Adapter, AdapterKind, adapters, one_for_each_card};
pub use arithmetic::Arithmetic;
pub use backend::Wgpu;
pub use gpu::{Counters, KernelTime, Monitor};
pub use options::Options;
pub use weight::packed_bits;
