// A thread takes one chunk of one position's keys, and of its values, out of a cache.

struct Params {
    ring: Ring,
    out: Place,
    heads: u32,
    chunks: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> cache: array<Cached>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<f32>>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let head = id.x / p.chunks;
    let chunk = id.x % p.chunks;
    if head >= p.heads {
        return;
    }
    let slot = slot_of(p.ring, id.y);
    let at = row_start(p.out, id.y) / 4u + id.x;
    out[at] = from_cached(cache[key_index(p.ring, p.chunks, head, slot, chunk)]);
    out[at + p.heads * p.chunks] = from_cached(cache[value_index(p.ring, p.chunks, p.heads, head, slot, chunk)]);
}
