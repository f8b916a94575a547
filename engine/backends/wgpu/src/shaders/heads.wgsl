// Normalises and turns heads, and stores them: queries in `out`, keys and values in the cache.
// A workgroup takes one head of one row. Each step and each kind of head is optional.

alias Term = f32;
const SUMS = 1u;

const QUERY = 0u;
const KEY = 1u;
const VALUE = 2u;

struct Params {
    q: Place,
    k: Place,
    v: Place,
    query_weight: Place,
    key_weight: Place,
    rotation: Place,
    out: Place,
    cache: Ring,
    query_heads: u32,
    cache_heads: u32,
    head_dim: u32,
    pairs: u32,
    axes: u32,
    // Negative for heads without a norm.
    query_eps: f32,
    key_eps: f32,
    value_eps: f32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> q: array<f32>;
@group(0) @binding(1) var<storage> k: array<f32>;
@group(0) @binding(2) var<storage> v: array<f32>;
@group(0) @binding(3) var<storage> query_weight: array<f32>;
@group(0) @binding(4) var<storage> key_weight: array<f32>;
@group(0) @binding(5) var<storage> rotation: array<f32>;
@group(0) @binding(6) var<storage, read_write> out: array<f32>;
@group(0) @binding(7) var<storage, read_write> cache: array<Cached>;

// The head, times its norm's weight.
var<workgroup> weighted: array<f32, 512>;

fn turned(kind: u32, row: u32, at: u32) -> f32 {
    if kind == VALUE || p.rotation.x == NONE {
        return weighted[at];
    }
    let section = at / p.pairs;
    let angle = row_start(p.rotation, row) + 2u * (section / 2u % p.axes * p.pairs + at % p.pairs);
    let is_first = section % 2u == 0u;
    let partner = weighted[select(at - p.pairs, at + p.pairs, is_first)];
    return weighted[at] * rotation[angle] + select(partner, -partner, is_first) * rotation[angle + 1u];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, thread: Thread) {
    let row = group.y;
    var kind = QUERY;
    var head = group.x;
    if head >= p.query_heads {
        kind = KEY + (head - p.query_heads) / p.cache_heads;
        head = (head - p.query_heads) % p.cache_heads;
    }
    let first_col = head * p.head_dim;

    var squares = 0.0;
    for (var at = thread.index; at < p.head_dim; at += THREADS) {
        var value: f32;
        var weight = 1.0;
        if kind == QUERY {
            value = q[row_start(p.q, row) + first_col + at];
            if p.query_weight.x != NONE {
                weight = query_weight[p.query_weight.x + at];
            }
        } else if kind == KEY {
            value = k[row_start(p.k, row) + first_col + at];
            if p.key_weight.x != NONE {
                weight = key_weight[p.key_weight.x + at];
            }
        } else {
            value = v[row_start(p.v, row) + first_col + at];
        }
        squares += value * value;
        weighted[at] = value * weight;
    }
    // The barrier of the sum also publishes `weighted`.
    let mean_square = workgroup_sum(thread, 0u, squares) / f32(p.head_dim);
    let eps = vec3(p.query_eps, p.key_eps, p.value_eps)[kind];
    let factor = select(1.0, inverseSqrt(mean_square + eps), eps >= 0.0);

    if kind == QUERY {
        for (var at = thread.index; at < p.head_dim; at += THREADS) {
            out[row_start(p.out, row) + first_col + at] = factor * turned(kind, row, at);
        }
        return;
    }
    let chunks = p.head_dim / 4u;
    let slot = slot_of(p.cache, row);
    for (var chunk = thread.index; chunk < chunks; chunk += THREADS) {
        var values: vec4<f32>;
        for (var lane = 0u; lane < 4u; lane++) {
            values = vec4(values.yzw, factor * turned(kind, row, 4u * chunk + lane));
        }
        let key = key_index(p.cache, chunks, head, slot, chunk);
        let value = value_index(p.cache, chunks, p.cache_heads, head, slot, chunk);
        cache[select(value, key, kind == KEY)] = to_cached(values);
    }
}
