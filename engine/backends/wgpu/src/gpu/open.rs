//! What is asked of an adapter, and what is made of its answer.

use bezel_backend::{BackendError, Precision};

use crate::arithmetic::{Arithmetic, MatrixShape};
use crate::dispatch::{MAX_BINDINGS, MAX_IMMEDIATES};
use crate::kernel::Dialect;
use crate::{Adapter, AdapterKind, Options};

/// Kernels index with 32 bits, and drivers find room for a few large buffers sooner than for one.
const LARGEST_BUFFER_BYTES: u64 = 1 << 30;
const SMALLEST_LIMIT_BYTES: u64 = 1 << 10;

/// The smallest block that the allocator allows. A larger buffer gets memory of just its own size.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub buffer_bytes: usize,
    /// The multiplications of one dispatch, and of one submission. At about a tenth of a second on a
    /// slow device of its kind, they stay far from the system's watchdog and leave the desktop its turn.
    pub work: usize,
}

impl Limits {
    /// How many things of this many 32-bit values fit in a buffer. Never 0, so that creating the
    /// buffer is what fails.
    pub fn fitting(self, values: usize) -> usize {
        (self.buffer_bytes / 4 / values).max(1)
    }

    /// The words in the tables of one batch.
    pub fn table_words(self) -> usize {
        self.fitting(1).min(1 << 16)
    }
}

pub(super) struct Opened {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: Limits,
    pub dialect: Dialect,
}

pub(super) fn open(
    adapter: &Adapter,
    precision: Precision,
    options: Options,
) -> Result<Opened, BackendError> {
    use wgpu::Features;
    let optional =
        if options.plain_kernels { Features::empty() } else { Features::SUBGROUP | Features::SHADER_F16 };
    let arithmetic = Arithmetic::choose(adapter, precision, options).ok_or_else(|| {
        BackendError::Unavailable(format!("{} has no cooperative matrices of f16", adapter.name))
    })?;
    let optional = optional | Features::TIMESTAMP_QUERY;
    let features = Features::IMMEDIATES | arithmetic.features() | (adapter.raw.features() & optional);

    let offered = adapter.raw.limits();
    let buffer_bytes =
        offered.max_buffer_size.min(offered.max_storage_buffer_binding_size).min(LARGEST_BUFFER_BYTES);
    let wanted_bytes = options.max_buffer_bytes.map_or(u64::MAX, |bytes| bytes.max(SMALLEST_LIMIT_BYTES));
    let buffer_bytes = buffer_bytes.min(wanted_bytes) / 16 * 16;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: features,
        experimental_features: arithmetic.experiments(),
        // Asking for no more than is used makes wgpu hold every device to the same limits.
        required_limits: wgpu::Limits {
            max_buffer_size: buffer_bytes,
            max_storage_buffer_binding_size: buffer_bytes,
            max_storage_buffers_per_shader_stage: MAX_BINDINGS as u32,
            max_immediate_size: 4 * MAX_IMMEDIATES as u32,
            max_compute_workgroup_storage_size: 16 << 10,
            ..wgpu::Limits::downlevel_defaults()
        },
        memory_hints: wgpu::MemoryHints::Manual {
            suballocated_device_memory_block_size: BLOCK_BYTES..BLOCK_BYTES,
        },
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.raw.request_device(&descriptor))
        .map_err(|error| BackendError::Unavailable(format!("{} cannot be opened: {error}", adapter.name)))?;

    let work = match adapter.kind {
        AdapterKind::Discrete => 1 << 36,
        AdapterKind::Integrated | AdapterKind::Other => 1 << 34,
        AdapterKind::Software => 1 << 28,
    };
    let is_fast = precision == Precision::Fast;
    let dialect = Dialect {
        arithmetic,
        matrices: MatrixShape::of(adapter),
        subgroups: features.contains(Features::SUBGROUP) && adapter.raw.get_info().subgroup_min_size >= 4,
        half_tiles: is_fast && features.contains(Features::SHADER_F16),
        half_cache: is_fast,
        is_checked: options.plain_kernels,
    };
    Ok(Opened { device, queue, limits: Limits { buffer_bytes: buffer_bytes as usize, work }, dialect })
}
