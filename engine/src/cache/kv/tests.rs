use bezel_backend::scalar::Scalar;
use bezel_backend::{CacheWrite, Queries};
use proptest::prelude::*;

use super::*;
use crate::cache::mask::key_ranges;
use crate::testing::seeded;

const HEAD: usize = 8;

fn specs(window: usize) -> [RingSpec; 2] {
    [Some(window), None].map(|window| RingSpec { heads: 1, head_dim: HEAD, window })
}

/// Writes `marks` as the values of the next positions, without committing them.
fn write(cache: &mut KvCache<Scalar>, marks: &[f32]) {
    cache.reserve(&Scalar, marks.len()).unwrap();
    let values = Scalar.upload(&marks.iter().flat_map(|&mark| [mark; HEAD]).collect::<Vec<_>>(), HEAD);
    let positions = cache.len..cache.len + marks.len();
    for ring in &mut cache.rings {
        let writes = &mut [CacheWrite { cache: &mut ring.cache, positions: positions.clone() }];
        Scalar.write_cache(&values, &values, writes);
    }
}

fn append(cache: &mut KvCache<Scalar>, rows: usize) {
    write(cache, &vec![0.0; rows]);
    cache.commit(rows);
}

/// A zero query attends evenly, so it gives the mean of the marks in its range.
fn assert_sees(cache: &KvCache<Scalar>, marks: &[f32], query: usize) {
    for ring in &cache.rings {
        let keys = key_ranges(query..query + 1, ring.spec.window, &[]);
        let got = Scalar.attend(
            &Scalar.upload(&[0.0; HEAD], HEAD),
            &[Queries { cache: &ring.cache, keys: &keys }],
            1.0,
        );
        let expected = marks[keys[0].clone()].iter().sum::<f32>() / keys[0].len() as f32;
        assert_eq!(Scalar.read(&got).unwrap()[0], expected);
    }
}

#[derive(Debug, Clone)]
enum Action {
    Step(usize),
    CancelledStep(usize),
    Snapshot,
    GoBack(usize),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        3 => (1..70_usize).prop_map(Action::Step),
        1 => (1..70_usize).prop_map(Action::CancelledStep),
        2 => Just(Action::Snapshot),
        2 => (0..120_usize).prop_map(Action::GoBack),
    ]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_query_sees_what_was_committed(window in 1..40_usize, actions in prop::collection::vec(action(), 1..40)) {
        let mut cache = KvCache::new(&Scalar, &specs(window)).unwrap();
        let mut marks = Vec::new();
        for (mark, action) in (1_u8..).zip(actions) {
            match action {
                Action::Step(rows) => {
                    marks.extend(vec![f32::from(mark); rows]);
                    write(&mut cache, &marks[marks.len() - rows..]);
                    assert_sees(&cache, &marks, marks.len() - rows);
                    assert_sees(&cache, &marks, marks.len() - 1);
                    cache.commit(rows);
                }
                Action::CancelledStep(rows) => write(&mut cache, &vec![-1.0; rows]),
                Action::Snapshot => cache.snapshot(&Scalar, 2000).unwrap(),
                Action::GoBack(by) => {
                    let wanted = marks.len().saturating_sub(by);
                    cache.rewind(&Scalar, wanted);
                    prop_assert!(cache.len() <= wanted && (by > 0 || cache.len() == wanted));
                    marks.truncate(cache.len());
                }
            }
            prop_assert!(cache.rings[0].capacity < window + 70, "a sliding ring stays bounded");
            prop_assert!(cache.snapshots.iter().map(Snapshot::values).sum::<usize>() <= 2000);
        }
    }
}

#[test]
fn a_snapshot_reaches_back_past_a_long_answer() {
    for (wanted, reached) in [(100, 100), (95, 95), (150, 100), (50, 0)] {
        let mut cache = KvCache::new(&Scalar, &specs(24)).unwrap();
        (0..10).for_each(|_| append(&mut cache, 10));
        cache.snapshot(&Scalar, usize::MAX).unwrap();
        (0..200).for_each(|_| append(&mut cache, 1));
        cache.rewind(&Scalar, wanted);
        assert_eq!(cache.len(), reached);
    }
}
