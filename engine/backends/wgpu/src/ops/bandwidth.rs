//! Measures how fast the device can read its memory, which no API tells.

use std::time::Instant;

use bezel_backend::BackendError;

use crate::Wgpu;
use crate::dispatch::{Dispatch, Place};
use crate::kernel::Kernel;

/// Well past the largest caches of GPUs, which hold 128 MB.
const STREAMED_BYTES: usize = 512 << 20;
const BYTES_A_BUFFER: usize = 128 << 20;
const BYTES_A_WORKGROUP: usize = 64 << 10;

/// The first also compiles the kernel and raises the clocks.
const TRIALS: usize = 3;

/// Over all the bytes in each trial, so that the wait at its end counts for little.
const PASSES: usize = 8;

impl Wgpu {
    /// In bytes a second, at best, reading at most `room` bytes over and over.
    pub fn bandwidth(&self, room: u64) -> Result<f64, BackendError> {
        // The limit on work keeps this short on a software adapter.
        let total = room.min(STREAMED_BYTES.min(self.gpu.limits.work / 32) as u64) as usize;
        let size = total.min(BYTES_A_BUFFER).min(self.gpu.limits.buffer_bytes).max(16);
        let row_bytes = size.min(BYTES_A_WORKGROUP) / 16 * 16;
        // Some devices compress memory that holds a pattern.
        let noise: Vec<u32> =
            (0..row_bytes as u32 / 4).map(|at| at.wrapping_mul(0x9e37_79b9).rotate_left(at)).collect();
        let (rows, mut buffers) = (size / row_bytes, Vec::new());
        let contents = noise.repeat(rows);
        for _ in 0..(total / size).max(1) {
            let buffer = self.gpu.lasting_buffer(rows * row_bytes)?;
            self.gpu.write(&buffer, 0, bytemuck::cast_slice(&contents));
            self.gpu.finish()?;
            buffers.push(buffer);
        }
        let mut best: f64 = 0.0;
        for _ in 0..TRIALS {
            let started = Instant::now();
            for buffer in buffers.iter().cycle().take(PASSES * buffers.len()) {
                let dispatch = Dispatch::new(Kernel::Stream).input(Place::rows(buffer, row_bytes / 16));
                self.run(dispatch.output(None), [rows, 1, 1]);
            }
            self.gpu.finish()?;
            best = best
                .max((PASSES * buffers.len() * rows * row_bytes) as f64 / started.elapsed().as_secs_f64());
        }
        Ok(best)
    }
}
