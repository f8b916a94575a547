//! Times each dispatch of a batch by the device's own clock.

use std::time::Duration;

use wgpu::BufferUsages as Usages;

use super::batch::Batch;
use crate::kernel::Kernel;

/// Each dispatch takes two queries of a set.
pub(super) const MOST_TIMED_DISPATCHES: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

/// The timestamps of one submission. Its few bytes are outside the allocator's account.
pub(super) struct Timer {
    kernels: Vec<Kernel>,
    stamps: wgpu::Buffer,
}

impl Timer {
    /// Records each command as a pass of its own, between two timestamps. The batch is not empty.
    pub fn encode(device: &wgpu::Device, batch: &Batch, encoder: &mut wgpu::CommandEncoder) -> Self {
        let count = 2 * batch.commands.len() as u32;
        let ty = wgpu::QueryType::Timestamp;
        let queries = device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        for (at, command) in (0..).zip(&batch.commands) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(2 * at),
                end_of_pass_write_index: Some(2 * at + 1),
            });
            command.encode(
                &mut encoder
                    .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }),
            );
        }
        let size = u64::from(count * wgpu::QUERY_SIZE);
        let [resolved, stamps] =
            [Usages::QUERY_RESOLVE | Usages::COPY_SRC, Usages::MAP_READ | Usages::COPY_DST].map(|usage| {
                device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size,
                    usage,
                    mapped_at_creation: false,
                })
            });
        encoder.resolve_query_set(&queries, 0..count, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &stamps, 0, size);
        // A failure shows later, as a range that is not mapped.
        encoder.map_buffer_on_submit(&stamps, wgpu::MapMode::Read, .., |_| {});
        Self { kernels: batch.commands.iter().map(|command| command.kernel).collect(), stamps }
    }

    /// Once the submission is done. A device that has failed gives nothing.
    pub fn times(self, queue: &wgpu::Queue) -> Vec<(Kernel, Duration)> {
        let Ok(mapped) = self.stamps.get_mapped_range(..) else { return Vec::new() };
        let seconds_a_tick = f64::from(queue.get_timestamp_period()) / 1e9;
        let time = |pair: &[u8]| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
            Duration::from_secs_f64(end.saturating_sub(start) as f64 * seconds_a_tick)
        };
        self.kernels.iter().copied().zip(mapped.chunks(16).map(time)).collect()
    }
}
