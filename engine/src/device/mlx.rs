use bezel_backend::Precision;
use bezel_mlx::Mlx;

use super::{Candidate, Device, Host, cpu, self_test, split};
use crate::BackendChoice;
use crate::error::Result;

pub(super) fn find() -> Result<Candidate> {
    let mlx = Mlx::open(Precision::Fast)?;
    let reason = if mlx.is_gpu() { "the GPU of Apple silicon" } else { "MLX without a GPU, for testing" };
    Ok(Candidate {
        device: Device { backend: BackendChoice::Mlx, name: mlx.description().into(), reason: reason.into() },
        memory: Some(mlx.memory_budget()),
        host: Some(Host { memory: cpu::memory_budget(), is_shared: true }),
        packed_bits: bezel_mlx::packed_bits,
        is_software: !mlx.is_gpu(),
        open: Box::new(|loading| {
            let mlx = Mlx::open(loading.precision())?;
            self_test::run(&mlx, loading)?;
            // A split clones norms' weights, and with them their conversion to another type is lost.
            if loading.placement.is_all_on_gpu() { loading.load_on(mlx) } else { split::load(mlx, loading) }
        }),
    })
}
