//! Checks of a configuration's sizes, which all families share.

/// Refuses sizes that no model has, before any is divided by or allocated.
pub(super) fn check_sizes<'a>(sizes: impl IntoIterator<Item = (&'a str, usize)>) -> Result<(), String> {
    const LARGEST: usize = 1 << 24;
    match sizes.into_iter().find(|(_, size)| !(1..=LARGEST).contains(size)) {
        Some((name, size)) => Err(format!("{name} is {size}, which no model has")),
        None => Ok(()),
    }
}

/// Refuses heads that the backends cannot attend with.
pub(super) fn check_heads(query_heads: usize, kv_heads: usize, head_dim: usize) -> Result<(), String> {
    check_sizes([("the number of heads", query_heads), ("the number of key heads", kv_heads)])?;
    if !query_heads.is_multiple_of(kv_heads) {
        return Err(format!("{query_heads} heads cannot share {kv_heads} key heads evenly"));
    }
    if !(8..=512).contains(&head_dim) || !head_dim.is_multiple_of(8) {
        return Err(format!("a head of {head_dim} is not a multiple of 8 up to 512"));
    }
    Ok(())
}
