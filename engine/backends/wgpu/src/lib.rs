//! Bezel's wgpu backend.
