//! These run on the best adapter. Without a GPU that is a software one, such as Mesa's llvmpipe.

mod allocation;
mod choosing;
mod failures;
mod limits;
mod reuse;
mod translation;

use std::sync::LazyLock;

use bezel_backend::{Precision, operation_suite};

use crate::{Adapter, Options, Wgpu, adapters};

static ADAPTER: LazyLock<Adapter> = LazyLock::new(|| {
    adapters().into_iter().next().expect("there is an adapter (on Linux, install mesa-vulkan-drivers)")
});

fn open(precision: Precision, options: Options) -> Wgpu {
    Wgpu::open(&ADAPTER, precision, options).expect("the adapter opens")
}

fn with_buffers_of(bytes: u64) -> Options {
    Options { max_buffer_bytes: Some(bytes), ..Options::default() }
}

/// Panics unless the values agree to within 1e-4 of the largest.
fn assert_near(got: &[f32], expected: &[f32]) {
    assert_eq!(got.len(), expected.len());
    let allowed = 1e-4 * expected.iter().fold(1e-3, |largest, value| value.abs().max(largest));
    for (at, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).abs() <= allowed, "value {at} is {got}, expected {expected}");
    }
}

operation_suite!(all_features, |precision| open(precision, Options::default()));
operation_suite!(plain_kernels, |precision| open(
    precision,
    Options { plain_kernels: true, ..Options::default() }
));
// Just above the widest quad of the suite, so that most of its weights, matrices and rings are split.
operation_suite!(small_buffers, |precision| open(precision, with_buffers_of(36_000)));
