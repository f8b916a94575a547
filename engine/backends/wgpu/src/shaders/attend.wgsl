// Attention with a running softmax, 64 keys at a time. No score outlives its tile.
//
// A query is one head of one row. A workgroup takes `4 · TEAMS` queries that share a cache head, and
// one part of their keys. Each team of threads has four of the queries, one in each lane of its
// vectors. To score a tile it splits the keys over its members, and each key's chunks over `SLICES`
// threads. To blend the values, it splits the chunks over all of those.
//
// The result is the blend over that part, with the logarithm of its total odds. From the two, a
// later dispatch can resume with further keys, and `merge.wgsl` can join the parts.

const TILE = 64u;
const MEMBERS = TILE / TEAMS;
const THREADS = TILE * SLICES;
const BLENDERS = MEMBERS * SLICES;
const OWN_CHUNKS = (CHUNKS + BLENDERS - 1u) / BLENDERS;
// The queries are staged a slab of chunks at a time, which takes 6 KiB at most.
const SLABS = (CHUNKS * TEAMS + 95u) / 96u;
const SLAB_CHUNKS = (CHUNKS + SLABS - 1u) / SLABS;
// Below every score, but finite.
const LOWEST = -1e30;

struct Params {
    q: Place,
    cache: Ring,
    // The start and the end of each row's keys.
    ranges: Place,
    // Both by row, then part.
    out: Place,
    log_totals: Place,
    rows: u32,
    cache_heads: u32,
    sharing: u32,
    first_key: u32,
    end_key: u32,
    parts: u32,
    part_keys: u32,
    scale: f32,
    resume: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> q: array<vec4<f32>>;
@group(0) @binding(1) var<storage> cache: array<Cached>;
@group(0) @binding(2) var<storage> ranges: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> log_totals: array<f32>;

// By member, then team.
var<workgroup> peaks: array<vec4<f32>, TILE>;
// By key, then team. Before that, the scores of each slice but the first.
var<workgroup> odds: array<vec4<f32>, TILE * TEAMS * max(SLICES - 1u, 1u)>;
// By channel of a chunk, then chunk, then team.
var<workgroup> staged: array<array<vec4<f32>, SLAB_CHUNKS * TEAMS>, 4>;

fn bounds(rows: vec4<u32>, side: u32) -> vec4<u32> {
    let at = p.ranges.x + rows * p.ranges.y + side;
    return vec4(ranges[at.x], ranges[at.y], ranges[at.z], ranges[at.w]);
}

// Keys past the end stand in for the last one, and get no odds.
fn slot_before(end: u32, key: u32) -> u32 {
    return slot_of(p.cache, min(key, end - 1u) - p.first_key);
}

fn value_chunk(head: u32, slot: u32, chunk: u32) -> vec4<f32> {
    return from_cached(cache[value_index(p.cache, CHUNKS, p.cache_heads, head, slot, chunk)]);
}

fn scale_columns(columns: mat4x4<f32>, by: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(columns[0] * by.x, columns[1] * by.y, columns[2] * by.z, columns[3] * by.w);
}

// A thread stages chunks of its own team's queries, which start at `q_at`.
fn stage_queries(thread: u32, q_at: vec4<u32>, chunks: u32) {
    for (var at = thread; at < chunks * TEAMS; at += THREADS) {
        let chunk = q_at + at / TEAMS;
        let by_channel = transpose(mat4x4(q[chunk.x], q[chunk.y], q[chunk.z], q[chunk.w]));
        staged[0][at] = by_channel[0];
        staged[1][at] = by_channel[1];
        staged[2][at] = by_channel[2];
        staged[3][at] = by_channel[3];
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let cache_head = group.y;
    let part = group.z;
    let team = thread % TEAMS;
    let slice = thread / TILE;
    let member = thread % TILE / TEAMS;
    let blender = thread / TEAMS;

    let first_query = group.x * 4u * TEAMS;
    let last_query = min(first_query + 4u * TEAMS, p.rows * p.sharing) - 1u;
    let part_start = p.first_key + part * p.part_keys;
    let start = max(part_start, ranges[row_start(p.ranges, first_query / p.sharing)]);
    let end = min(min(part_start + p.part_keys, p.end_key), ranges[row_start(p.ranges, last_query / p.sharing) + 1u]);

    let queries = first_query + 4u * team + vec4(0u, 1u, 2u, 3u);
    let rows = min(queries, vec4(last_query)) / p.sharing;
    let heads = cache_head * p.sharing + min(queries, vec4(last_query)) % p.sharing;
    let q_at = (p.q.x + rows * p.q.y) / 4u + heads * CHUNKS;
    let out_rows = rows * p.parts + part;
    let out_at = (p.out.x + out_rows * p.out.y) / 4u + heads * CHUNKS;
    let total_at = out_rows * p.log_totals.y + heads;

    // The first visible key fades this start to nothing, and without one it is the right answer.
    var peak = vec4(LOWEST);
    var total = vec4(1.0);
    // A column for each query.
    var blends: array<mat4x4<f32>, OWN_CHUNKS>;
    if p.resume != 0u {
        peak = vec4(log_totals[total_at.x], log_totals[total_at.y], log_totals[total_at.z], log_totals[total_at.w]);
        for (var own = 0u; own < OWN_CHUNKS; own++) {
            let at = out_at + min(blender + own * BLENDERS, CHUNKS - 1u);
            blends[own] = mat4x4(out[at.x], out[at.y], out[at.z], out[at.w]);
        }
    }
    // What one thread has just read, another will overwrite.
    storageBarrier();

    for (var tile = start; tile < end; tile += TILE) {
        var scores: array<vec4<f32>, TEAMS>;
        for (var own = 0u; own < TEAMS; own++) {
            scores[own] = vec4(0.0);
        }
        for (var first_chunk = 0u; first_chunk < CHUNKS; first_chunk += SLAB_CHUNKS) {
            let chunks = min(SLAB_CHUNKS, CHUNKS - first_chunk);
            workgroupBarrier();
            if SLABS > 1u || tile == start {
                stage_queries(thread, q_at + first_chunk, chunks);
            }
            workgroupBarrier();
            for (var chunk = slice; chunk < chunks; chunk += SLICES) {
                let at = chunk * TEAMS + team;
                let by_channel = mat4x4(staged[0][at], staged[1][at], staged[2][at], staged[3][at]);
                for (var own = 0u; own < TEAMS; own++) {
                    let slot = slot_before(end, tile + member + own * MEMBERS);
                    let key = cache[key_index(p.cache, CHUNKS, cache_head, slot, first_chunk + chunk)];
                    scores[own] = add_product(scores[own], by_channel, from_cached(key));
                }
            }
        }
        if SLICES > 1u {
            if slice > 0u {
                for (var own = 0u; own < TEAMS; own++) {
                    odds[((slice - 1u) * TEAMS + own) * TILE + thread % TILE] = scores[own];
                }
            }
            workgroupBarrier();
        }
        if slice == 0u {
            // Read again for each tile, to spare registers.
            let own_start = bounds(rows, 0u);
            let own_end = min(bounds(rows, 1u), vec4(end));
            var own_peak = vec4(LOWEST);
            for (var own = 0u; own < TEAMS; own++) {
                for (var other = 1u; other < SLICES; other++) {
                    scores[own] += odds[((other - 1u) * TEAMS + own) * TILE + thread];
                }
                let key = vec4(tile + member + own * MEMBERS);
                scores[own] = select(vec4(LOWEST), scores[own] * p.scale, (key >= own_start) & (key < own_end));
                own_peak = max(own_peak, scores[own]);
            }
            peaks[thread] = own_peak;
        }
        workgroupBarrier();

        let old_peak = peak;
        for (var other = 0u; other < MEMBERS; other++) {
            peak = max(peak, peaks[other * TEAMS + team]);
        }
        if slice == 0u {
            for (var own = 0u; own < TEAMS; own++) {
                odds[own * TILE + thread] = select(exp(scores[own] - peak), vec4(0.0), scores[own] == vec4(LOWEST));
            }
        }
        workgroupBarrier();

        let fade = exp(old_peak - peak);
        total *= fade;
        for (var own = 0u; own < OWN_CHUNKS; own++) {
            blends[own] = scale_columns(blends[own], fade);
        }
        let keys = select(0u, min(TILE, end - tile), blender < CHUNKS);
        for (var key = 0u; key < keys; key += 4u) {
            let at = key * TEAMS + team;
            let by_key = mat4x4(odds[at], odds[at + TEAMS], odds[at + 2u * TEAMS], odds[at + 3u * TEAMS]);
            let by_query = transpose(by_key);
            total += by_key[0] + by_key[1] + by_key[2] + by_key[3];
            for (var own = 0u; own < OWN_CHUNKS; own++) {
                let chunk = blender + own * BLENDERS;
                if CHUNKS % BLENDERS != 0u && chunk >= CHUNKS {
                    continue;
                }
                let values = mat4x4(
                    value_chunk(cache_head, slot_before(end, tile + key), chunk),
                    value_chunk(cache_head, slot_before(end, tile + key + 1u), chunk),
                    value_chunk(cache_head, slot_before(end, tile + key + 2u), chunk),
                    value_chunk(cache_head, slot_before(end, tile + key + 3u), chunk),
                );
                blends[own] = mat4x4(
                    add_product(blends[own][0], values, by_query[0]),
                    add_product(blends[own][1], values, by_query[1]),
                    add_product(blends[own][2], values, by_query[2]),
                    add_product(blends[own][3], values, by_query[3]),
                );
            }
        }
    }

    // Columns are named by constants, which keeps `blends` in registers.
    let exists = queries <= vec4(last_query);
    for (var own = 0u; own < OWN_CHUNKS; own++) {
        let chunk = blender + own * BLENDERS;
        if chunk < CHUNKS {
            let blend = scale_columns(blends[own], 1.0 / total);
            if exists.x { out[out_at.x + chunk] = blend[0]; }
            if exists.y { out[out_at.y + chunk] = blend[1]; }
            if exists.z { out[out_at.z + chunk] = blend[2]; }
            if exists.w { out[out_at.w + chunk] = blend[3]; }
        }
    }
    if blender == 0u {
        let logs = peak + log(total);
        if exists.x { log_totals[total_at.x] = logs.x; }
        if exists.y { log_totals[total_at.y] = logs.y; }
        if exists.z { log_totals[total_at.z] = logs.z; }
        if exists.w { log_totals[total_at.w] = logs.w; }
    }
}
