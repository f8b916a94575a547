// A thread copies one chunk of one position's keys, and of its values.

struct Params {
    source: Ring,
    copy: Ring,
    heads: u32,
    chunks: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> source: array<Cached>;
@group(0) @binding(1) var<storage, read_write> copy: array<Cached>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let head = id.x / p.chunks;
    let chunk = id.x % p.chunks;
    if head >= p.heads {
        return;
    }
    let old_slot = slot_of(p.source, id.y);
    let new_slot = slot_of(p.copy, id.y);
    copy[key_index(p.copy, p.chunks, head, new_slot, chunk)] =
        source[key_index(p.source, p.chunks, head, old_slot, chunk)];
    copy[value_index(p.copy, p.chunks, p.heads, head, new_slot, chunk)] =
        source[value_index(p.source, p.chunks, p.heads, head, old_slot, chunk)];
}
