// The layout of one segment of a cache, in chunks of four values.
//
// Attention gives its threads neighbouring keys, and then neighbouring chunks of a value. So keys
// are stored by head, chunk and slot, and values after them by head, slot and chunk.

// How many slots the segment has, and the slot of the first position that a dispatch covers.
alias Ring = vec2<u32>;

fn slot_of(ring: Ring, step: u32) -> u32 {
    let slot = ring.y + step;
    return select(slot, slot - ring.x, slot >= ring.x);
}

fn key_index(ring: Ring, chunks: u32, head: u32, slot: u32, chunk: u32) -> u32 {
    return (head * chunks + chunk) * ring.x + slot;
}

fn value_index(ring: Ring, chunks: u32, heads: u32, head: u32, slot: u32, chunk: u32) -> u32 {
    return ((heads + head) * ring.x + slot) * chunks + chunk;
}
