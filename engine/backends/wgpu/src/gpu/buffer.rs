//! Buffers, and their reuse.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bezel_backend::BackendError;

use super::Monitor;
use super::open::BLOCK_BYTES;

const SMALLEST_BYTES: u64 = 256;

/// A binding starts at a multiple of this.
const ALIGNMENT: u64 = 256;

pub(crate) struct Buffer {
    pub(super) raw: wgpu::Buffer,
    /// Where it lies in `raw`, all of which it is unless it is a weight in a [`Slab`].
    pub(super) offset: u64,
    size: u64,
    pub(super) id: u64,
    /// The number of the last batch to use it. Batches count from 1.
    pub(super) used_in: Cell<u64>,
    allocator: Rc<Allocator>,
}

impl Buffer {
    pub(super) fn binding(&self) -> wgpu::BindingResource<'_> {
        let (offset, size) = (self.offset, wgpu::BufferSize::new(self.size));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.raw, offset, size })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.allocator.monitor.count().memory_bytes -= self.size;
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
    /// Those that have room left, by the size of their weights.
    pub slabs: RefCell<HashMap<u64, Slab>>,
}

/// A few weights of one size, each of which would leave much of one of the allocator's blocks empty.
/// Together they are larger than a block, and get memory of their own size.
pub(super) struct Slab {
    raw: wgpu::Buffer,
    used_bytes: u64,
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
        let size = if self.admits(bytes) { bytes } else { SMALLEST_BYTES };
        self.account_for(self.create_raw(size, usage), 0, size)
    }

    /// For what no dispatch writes to, which may therefore share a buffer.
    pub fn create_read_only(self: &Rc<Self>, bytes: u64, usage: wgpu::BufferUsages) -> Buffer {
        let stride = bytes.next_multiple_of(ALIGNMENT);
        let slab_bytes = (BLOCK_BYTES + 1).next_multiple_of(stride);
        let is_awkward = (BLOCK_BYTES / 4..=BLOCK_BYTES).contains(&stride);
        if !is_awkward || slab_bytes > self.max_buffer_bytes || !self.admits(bytes) {
            return self.create(bytes, usage);
        }
        let open = self.slabs.borrow_mut().remove(&stride);
        let Slab { raw, used_bytes } =
            open.unwrap_or_else(|| Slab { raw: self.create_raw(slab_bytes, usage), used_bytes: 0 });
        if used_bytes + stride < slab_bytes {
            self.slabs
                .borrow_mut()
                .insert(stride, Slab { raw: raw.clone(), used_bytes: used_bytes + stride });
        }
        self.account_for(raw, used_bytes, bytes)
    }

    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.monitor.counters().memory_bytes + bytes <= self.max_memory_bytes
    }

    /// Fails the device unless it has room for this much more.
    fn admits(&self, bytes: u64) -> bool {
        self.require_room(bytes);
        if !self.has_room_for(bytes) {
            self.monitor
                .fail(BackendError::OutOfMemory(format!("its limit is {} bytes", self.max_memory_bytes)));
        }
        self.monitor.check().is_ok()
    }

    fn create_raw(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn account_for(self: &Rc<Self>, raw: wgpu::Buffer, offset: u64, size: u64) -> Buffer {
        let mut counters = self.monitor.count();
        counters.buffers += 1;
        counters.memory_bytes += size;
        counters.peak_memory_bytes = counters.peak_memory_bytes.max(counters.memory_bytes);
        Buffer { raw, offset, size, id: counters.buffers, used_in: Cell::new(0), allocator: self.clone() }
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
    /// At the limit on memory, buffers that the present `batch` does not use give way.
    pub fn lend(&mut self, allocator: &Rc<Allocator>, role: Role, bytes: u64, batch: u64) -> Rc<Buffer> {
        use wgpu::BufferUsages as Usages;
        let size = bytes.next_power_of_two().max(SMALLEST_BYTES).min(allocator.max_buffer_bytes).max(bytes);
        let buffers = self.0.entry((role, size)).or_default();
        if let Some(free) = buffers.iter().find(|buffer| Rc::strong_count(buffer) == 1) {
            return free.clone();
        }
        if !allocator.has_room_for(size) {
            self.trim(batch);
        }
        let usage = match role {
            Role::Upload => Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
            Role::Result => Usages::STORAGE | Usages::COPY_SRC,
            Role::ReadBack => Usages::MAP_READ | Usages::COPY_DST,
        };
        let buffer = Rc::new(allocator.create(size, usage));
        self.0.entry((role, size)).or_default().push(buffer.clone());
        buffer
    }

    /// Drops the free buffers that no batch has used from `batch` on.
    pub fn trim(&mut self, batch: u64) {
        for buffers in self.0.values_mut() {
            buffers.retain(|buffer| Rc::strong_count(buffer) > 1 || buffer.used_in.get() >= batch);
        }
    }
}
