//! Drafts from the conversation itself: what followed these last tokens before may follow them again.

use super::draft_controller::{MAX_DEPTH, MAX_MATCH_LEN};

/// How many of the last tokens have occurred before, and what followed the latest such occurrence.
pub(super) fn continuation(ids: &[u32]) -> (usize, &[u32]) {
    let matched = |end: usize| {
        let pairs = ids[..end].iter().rev().zip(ids.iter().rev());
        pairs.take(MAX_MATCH_LEN).take_while(|(earlier, last)| earlier == last).count()
    };
    match (1..ids.len()).map(|end| (matched(end), end)).max() {
        Some((length @ 1.., end)) => (length, &ids[end..ids.len().min(end + MAX_DEPTH + 1)]),
        _ => (0, &[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_match_wins_and_then_the_latest() {
        assert_eq!(continuation(&[1, 2, 7, 9, 2, 8, 1, 2]), (2, &[7, 9, 2, 8, 1, 2][..]));
        assert_eq!(continuation(&[2, 7, 2, 8, 2]), (1, &[8, 2][..]));
        assert_eq!(continuation(&[1, 2, 3]), (0, &[][..]));
        assert_eq!(continuation(&[5]), (0, &[][..]));
    }
}
