use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, Precision};

use super::bits;
use crate::pool::Pool;
use crate::{Cpu, Threads};

/// So much work that every item is worth a thread.
const HEAVY: usize = 1 << 20;

fn visits_each_once(pool: &Pool, count: usize) -> bool {
    let mut visits = vec![0; count];
    pool.for_items(&mut visits, 1, HEAVY, |items, out| {
        items.zip(out).for_each(|(item, visits)| *visits += item + 1);
    });
    visits.into_iter().eq(1..=count)
}

#[test]
fn far_more_threads_than_cores_still_visit_each_item_once() {
    let pool = Pool::new(48);
    assert!((0..500).all(|count| visits_each_once(&pool, count)));
}

#[test]
fn sleeping_workers_wake_and_take_part() {
    let (pool, meeting) = (Pool::new(3), Barrier::new(3));
    for _ in 0..3 {
        thread::sleep(std::time::Duration::from_millis(5));
        let arrived = AtomicUsize::new(0);
        pool.for_ranges(3, HEAVY, &|items| {
            meeting.wait();
            arrived.fetch_add(items.len(), Relaxed);
        });
        assert_eq!(arrived.into_inner(), 3);
    }
}

#[test]
fn loops_may_nest_and_overlap() {
    let pool = Pool::new(3);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| pool.for_ranges(200, HEAVY, &|items| assert!(visits_each_once(&pool, items.end))));
        }
    });
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_the_pool_usable() {
    let pool = Pool::new(4);
    let faulty = || pool.for_ranges(64, HEAVY, &|items| assert!(!items.contains(&40), "item 40"));
    let payload = panic::catch_unwind(AssertUnwindSafe(faulty)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"item 40"));
    assert!(visits_each_once(&pool, 64));
}

#[test]
fn prefill_and_decode_have_their_own_threads_and_the_same_bits() {
    let apart = Cpu::with_threads(Precision::Fast, Threads { prefill: 3, decode: 2 });
    assert_eq!([1, 4, 5].map(|rows| apart.pool_for(rows).threads()), [2, 2, 3]);
    assert!(apart.description().ends_with(", 2 to 3 threads"));
    let [alone, apart] = [Cpu::new(Precision::Fast, Some(1)), apart].map(|cpu| {
        let mut make = Operands::new(1);
        let weight = cpu.load_weight(&[make.weights(Storage::Q4, 512, 256)]).unwrap();
        [1, 9].map(|rows| bits(&cpu, &cpu.matmul(&make.matrix(&cpu, rows, 256, 1.0), &weight)))
    });
    assert_eq!(alone, apart);
}
