//! Bezel's SIMD CPU backend.
