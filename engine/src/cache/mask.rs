//! The only function that says which keys a query sees.

use std::ops::Range;

/// The key positions of each query position.
///
/// A sliding layer sees `window` keys up to the query, and on to the end of the two-way block that the
/// query is in. A full layer, which has no window, is always causal.
pub(super) fn key_ranges(
    queries: Range<usize>,
    window: Option<usize>,
    two_way: &[Range<usize>],
) -> Vec<Range<usize>> {
    let keys = |query: usize| match window {
        None => 0..query + 1,
        Some(window) => {
            let block = two_way.iter().find(|block| block.contains(&query));
            first_key(query, window)..block.map_or(query + 1, |block| block.end)
        }
    };
    queries.map(keys).collect()
}

/// The oldest position in the window of `query`.
pub(super) fn first_key(query: usize, window: usize) -> usize {
    (query + 1).saturating_sub(window)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        /// Against the definition, pair by pair. Blocks may touch, and may be longer than the window.
        #[test]
        fn ranges_are_the_mask(
            gaps_and_lengths in prop::collection::vec((0..6_usize, 1..30_usize), 0..4),
            window in prop::option::of(1..20_usize),
            first in 0..40_usize,
        ) {
            let mut len = 0;
            let mut blocks = Vec::new();
            for (gap, length) in gaps_and_lengths {
                blocks.push(len + gap..len + gap + length);
                len += gap + length;
            }
            let queries = first..len.max(first) + 5;
            for (query, keys) in queries.clone().zip(key_ranges(queries.clone(), window, &blocks)) {
                for key in 0..queries.end {
                    let same_block = blocks.iter().any(|block| block.contains(&query) && block.contains(&key));
                    let visible = match window {
                        Some(window) => (key <= query || same_block) && key + window > query,
                        None => key <= query,
                    };
                    prop_assert_eq!(keys.contains(&key), visible, "query {} and key {}", query, key);
                }
            }
        }
    }
}
