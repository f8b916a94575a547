//! Buffers, and their reuse.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bezel_backend::BackendError;

use super::Monitor;

const SMALLEST_BYTES: u64 = 256;

pub(crate) struct Buffer {
    pub(super) raw: wgpu::Buffer,
    pub(super) id: u64,
    /// The number of the last batch to use it. Batches count from 1.
    pub(super) used_in: Cell<u64>,
    allocator: Rc<Allocator>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.allocator.monitor.count().memory_bytes -= self.raw.size();
        self.allocator.dropped.borrow_mut().push(self.id);
    }
}

/// Creates buffers within the device's limits, and keeps their account.
pub(super) struct Allocator {
    pub device: wgpu::Device,
    pub monitor: Monitor,
    pub max_buffer_bytes: u64,
    pub max_memory_bytes: u64,
    /// Buffers whose memory is still held by bind groups.
    pub dropped: RefCell<Vec<u64>>,
}

impl Allocator {
    pub fn require_room(&self, bytes: u64) {
        let limit = self.max_buffer_bytes;
        if bytes > limit {
            let cause = format!("the model needs a buffer of {bytes} bytes, and the device allows {limit}");
            self.monitor.fail(BackendError::Unavailable(cause));
        }
    }

    /// A device that has failed, now or before, gives a stand-in that no dispatch will touch.
    pub fn create(self: &Rc<Self>, bytes: u64, usage: wgpu::BufferUsages) -> Buffer {
        self.require_room(bytes);
        if self.monitor.counters().memory_bytes + bytes > self.max_memory_bytes {
            self.monitor
                .fail(BackendError::OutOfMemory(format!("its limit is {} bytes", self.max_memory_bytes)));
        }
        let size = if self.monitor.check().is_ok() { bytes } else { SMALLEST_BYTES };
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let raw = self.device.create_buffer(&descriptor);
        let mut counters = self.monitor.count();
        counters.buffers += 1;
        counters.memory_bytes += size;
        counters.peak_memory_bytes = counters.peak_memory_bytes.max(counters.memory_bytes);
        Buffer { raw, id: counters.buffers, used_in: Cell::new(0), allocator: self.clone() }
    }
}

/// What a pooled buffer is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Upload,
    Result,
    ReadBack,
}

/// Buffers in sizes that are powers of two. One that only the pool holds is free.
///
/// It always lends the first free one, so a step that is repeated gets the same buffers in the same
/// places, and finds its bind groups made.
#[derive(Default)]
pub(super) struct Pool(HashMap<(Role, u64), Vec<Rc<Buffer>>>);

impl Pool {
    pub fn lend(&mut self, allocator: &Rc<Allocator>, role: Role, bytes: u64) -> Rc<Buffer> {
        use wgpu::BufferUsages as Usages;
        let size = bytes.next_power_of_two().max(SMALLEST_BYTES).min(allocator.max_buffer_bytes).max(bytes);
        let buffers = self.0.entry((role, size)).or_default();
        if let Some(free) = buffers.iter().find(|buffer| Rc::strong_count(buffer) == 1) {
            return free.clone();
        }
        let usage = match role {
            Role::Upload => Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
            Role::Result => Usages::STORAGE | Usages::COPY_SRC,
            Role::ReadBack => Usages::MAP_READ | Usages::COPY_DST,
        };
        let buffer = Rc::new(allocator.create(size, usage));
        buffers.push(buffer.clone());
        buffer
    }

    /// Drops the free buffers that no batch has used from `batch` on.
    pub fn trim(&mut self, batch: u64) {
        for buffers in self.0.values_mut() {
            buffers.retain(|buffer| Rc::strong_count(buffer) > 1 || buffer.used_in.get() >= batch);
        }
    }
}
