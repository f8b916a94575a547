//! Buffers are reused as soon as they are dropped, and held back or released without harm.

use bezel_backend::scalar::Scalar;
use bezel_backend::suite::Operands;
use bezel_backend::{Backend, CacheShape, CacheWrite, NormKind, Precision, Unary};

use super::{assert_near, open};
use crate::Options;

#[test]
fn an_upload_does_not_overtake_the_last_use_of_its_buffer() {
    let b = open(Precision::Exact, Options::default());
    let doubled = [1.0, 2.0, 3.0].map(|value| b.map(&b.upload(&[value], 1), Unary::Scale(2.0)));
    assert_eq!(doubled.map(|x| b.read(&x).unwrap()), [[2.0], [4.0], [6.0]]);
}

#[test]
fn a_norm_of_a_norm_shares_its_dispatch() {
    fn norms<B: Backend>(b: &B) -> Vec<f32> {
        let mut make = Operands::new(1);
        let [first, second] = [2.0, 3.0].map(|size| make.norm(b, NormKind::Rms, 600, Some(size)));
        let sum = b.add_normed(&make.matrix(b, 3, 600, 5.0), &make.matrix(b, 3, 600, 1.0), &first, 0.5);
        b.submit(&sum);
        [b.norm(&sum, &second), sum].iter().flat_map(|x| b.read(x).unwrap()).collect()
    }
    let b = open(Precision::Exact, Options::default());
    assert_near(&norms(&b), &norms(&Scalar));
    assert_eq!(b.monitor().counters().dispatches, 1);
}

#[test]
fn the_memory_of_a_prefill_is_released_while_decoding() {
    let b = open(Precision::Fast, Options::default());
    let step = |rows: usize| {
        let mut cache = b.new_cache(CacheShape { heads: 1, head_dim: 64, capacity: rows }).unwrap();
        let x = b.map(&b.upload(&vec![1.0; rows * 64], 64), Unary::Scale(2.0));
        b.write_cache(&x, &x, &mut [CacheWrite { cache: &mut cache, positions: 0..rows }]);
        b.wait(&x).unwrap();
        b.monitor().counters().memory_bytes
    };
    let decoding = step(1);
    assert!(step(256) > decoding);
    assert!((0..130).any(|_| step(1) == decoding));
}
