//! These run on the best adapter. Without a GPU that is a software one, such as Mesa's llvmpipe.

use bezel_backend::{Precision, operation_suite};

use crate::{Options, Wgpu, adapters};

const PLAIN: Options = Options { plain_kernels: true, max_buffer_bytes: None, max_memory_bytes: None };

/// Just above the widest quad of the suite, so that most of its weights, matrices and rings are split.
const SMALL_BUFFERS: Options = Options { plain_kernels: false, max_buffer_bytes: Some(36_000), ..PLAIN };

fn open(precision: Precision, options: Options) -> Wgpu {
    let adapters = adapters();
    let best = adapters.first().expect("there is an adapter (on Linux, install mesa-vulkan-drivers)");
    Wgpu::open(best, precision, options).expect("the adapter opens")
}

operation_suite!(all_features, |precision| open(precision, Options::default()));
operation_suite!(plain_kernels, |precision| open(precision, PLAIN));
operation_suite!(small_buffers, |precision| open(precision, SMALL_BUFFERS));
