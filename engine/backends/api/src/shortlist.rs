//! The few highest values of a long row.

/// A column, and its value.
pub type Candidate = (u32, f32);

/// So many values are compared with the bar at once, in vectors.
const RUN: usize = 64;

/// Orders floats as integers. What is not finite comes above all else, so that no shortlist hides it.
#[inline]
fn rank(value: f32) -> u32 {
    const SIGN: u32 = 1 << 31;
    let bits = value.to_bits();
    if !value.is_finite() {
        u32::MAX
    } else if value < 0.0 {
        !bits
    } else {
        // Which makes the two zeros equal.
        bits | SIGN
    }
}

/// The `count` highest of `row`, highest first, or all if it has no more. Of equal values the earlier
/// column wins, and a value that is not finite counts as the highest.
pub fn shortlist(row: &[f32], count: usize) -> Vec<Candidate> {
    assert!(count > 0);
    let by_rank = |a: &Candidate, b: &Candidate| rank(b.1).cmp(&rank(a.1)).then(a.0.cmp(&b.0));
    let mut best = Vec::new();
    let mut bar = 0;
    // The bar soon rises above nearly every value, so this is one pass with no sort of the row.
    for (first, run) in (0..).step_by(RUN).zip(row.chunks(RUN)) {
        if !run.iter().fold(false, |any, &value| any | (rank(value) > bar)) {
            continue;
        }
        for (col, &value) in (first..).zip(run) {
            if rank(value) > bar {
                best.push((col, value));
                if best.len() == count.saturating_mul(2) {
                    bar = rank(best.select_nth_unstable_by(count - 1, by_rank).1.1);
                    best.truncate(count);
                }
            }
        }
    }
    best.sort_unstable_by(by_rank);
    best.truncate(count);
    best
}
