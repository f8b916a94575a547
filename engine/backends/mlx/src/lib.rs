//! The MLX backend, which runs on the GPU of Apple silicon.
