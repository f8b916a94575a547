//! Whatever goes wrong on the device is an error from the next read, and never a panic.

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, ExpertWeights, NormKind, Precision, Queries,
};

use super::{open, with_buffers_of};
use crate::{Options, Wgpu};

/// Something of every kind that a model asks for.
fn layer(b: &Wgpu) -> Result<Vec<f32>, BackendError> {
    let mut make = Operands::new(1);
    let weight = b.load_weight(&[make.weights(Storage::Q8, 64, 64)])?;
    let [gate, up, down] = [(); 3].map(|()| (0..4).map(|_| make.weights(Storage::Q8, 64, 64)).collect());
    let experts =
        ExpertWeights { gate, up, down, scales: vec![1.0; 4], active: 2, activation: Activation::Gelu };
    let experts = b.load_experts(&experts)?;
    let mut cache = b.new_cache(CacheShape { heads: 1, head_dim: 64, capacity: 200 })?;

    let x =
        b.matmul(&b.norm(&make.matrix(b, 3, 64, 1.0), &make.norm(b, NormKind::Rms, 64, Some(1.0))), &weight);
    b.write_cache(&x, &x, &mut [CacheWrite { cache: &mut cache, positions: 0..3 }]);
    b.wait(&x)?;
    let x = b.attend(&x, &[Queries { cache: &cache, keys: &[0..1, 0..2, 0..3] }], 1.0);
    b.read(&x)?;
    b.read(&b.mix_experts(&x, &b.columns(&x, 0..4), &experts))
}

#[test]
fn a_device_may_be_lost_at_any_dispatch() {
    let sound = open(Precision::Fast, Options::default());
    layer(&sound).unwrap();
    for dispatches in 0..sound.monitor().counters().dispatches {
        let b = open(Precision::Fast, Options::default());
        b.monitor().destroy_device_after(dispatches);
        let error = layer(&b).unwrap_err();
        assert!(
            error.to_string().starts_with("the device failed: it was lost"),
            "after {dispatches}: {error}"
        );
        assert_eq!(b.read(&b.upload(&[1.0], 1)), Err(error));
    }
}

#[test]
fn memory_may_run_out_at_any_buffer() {
    let empty = open(Precision::Fast, Options::default());
    let least = empty.monitor().counters().memory_bytes;
    let expected = layer(&empty).unwrap();
    let with = |bytes| {
        layer(&open(Precision::Fast, Options { max_memory_bytes: Some(bytes), ..Options::default() }))
    };
    // Idle buffers give way at the limit, so less than the peak is enough.
    let (mut short, mut most) = (least, empty.monitor().counters().peak_memory_bytes);
    while most - short > 256 {
        let middle = short.midpoint(most);
        if with(middle).is_ok() { most = middle } else { short = middle }
    }
    // The buffers that come last are the smallest.
    for lacking in (8..).map(|power| 1 << power).take_while(|&lacking| lacking <= most - least) {
        assert!(matches!(with(most - lacking), Err(BackendError::OutOfMemory(_))), "{lacking} bytes short");
    }
    assert_eq!(with(most), Ok(expected));
}

#[test]
fn what_cannot_be_split_is_refused() {
    let refusal = |bytes| {
        BackendError::Unavailable(format!(
            "the model needs a buffer of {bytes} bytes, and the device allows 1024"
        ))
    };
    let b = open(Precision::Exact, with_buffers_of(1024));
    assert_eq!(b.read(&b.upload(&[0.0; 300], 300)), Err(refusal(1200)));

    let b = open(Precision::Exact, with_buffers_of(1024));
    assert_eq!(b.read(&b.mean_rows(&b.upload(&[0.0; 600], 100), 3)), Err(refusal(1200)));

    let b = open(Precision::Exact, with_buffers_of(1024));
    assert_eq!(b.load_weight(&[Operands::new(1).weights(Storage::BF16, 8, 256)]).err(), Some(refusal(2048)));
}
