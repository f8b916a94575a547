//! What a device tells of its own work.

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, Precision};

use super::open;
use crate::Options;

#[test]
fn each_kernel_is_timed_while_that_is_asked_for() {
    let (b, mut make) = (open(Precision::Fast, Options::default()), Operands::new(1));
    let weight = b.load_weight(&[make.weights(Storage::Q8, 40, 64)]).unwrap();
    let x = make.matrix(&b, 1, 64, 1.0);
    let work = || b.read(&b.add(&b.matmul(&x, &weight), &b.matmul(&x, &weight))).unwrap();
    let untimed = work();
    assert_eq!(b.monitor().counters().weight_bytes, 2 * 40 * 68);

    let (timed, times) = b.monitor().time_kernels(work);
    assert_eq!(timed, untimed);
    let mut counts: Vec<_> = times.iter().map(|time| (time.name.as_str(), time.dispatches)).collect();
    counts.sort_unstable();
    assert_eq!(counts, [("elementwise", 1), ("vector, 8-bit centered by 32, 64 threads", 2)]);
    assert!(times.is_sorted_by(|a, b| a.time >= b.time) && !times[0].time.is_zero());
    assert_eq!(b.monitor().time_kernels(|| ()).1, []);
}

#[test]
fn bandwidth_is_measured_within_the_room_given() {
    let b = open(Precision::Fast, Options::default());
    let before = b.monitor().counters().memory_bytes;
    assert!(b.bandwidth(1 << 20).unwrap().is_normal());
    assert_eq!(b.monitor().counters().peak_memory_bytes - before, 1 << 20);
}
