// A tile in packed dot products of int8, two blocks at a time. `x` is from `round_int8.wgsl`.
//
// As on the CPU, each run of inputs that shares a scale of the weights gets an exact integer
// product. A block has `RUNS` of them, 1 or 2.

const ROW_VECTORS = 6u;
const RUN_CHUNKS = 8u / RUNS;
// Codes are taken less this, and an affine format's bias makes up for it.
const ZERO = 1u << (FIRST.bits - 1u);

// By chunk, then quad. A word has four levels of one output.
var<workgroup> weights: array<vec4<u32>, 256>;
// By run, then quad.
var<workgroup> scales: array<vec4<f32>, 32u * RUNS>;
var<workgroup> biases: array<vec4<f32>, 32u * RUNS>;

fn signed_levels(codes: vec4<u32>) -> vec4<u32> {
    if FIRST.levels == CODEBOOK {
        var bytes = vec4(0u);
        for (var at = 0u; at < 32u; at += 8u) {
            bytes |= bitcast<vec4<u32>>(vec4<i32>(level(FIRST, codes >> vec4(at), 0u)) & vec4(255)) << vec4(at);
        }
        return bytes;
    }
    // No byte carries into the next.
    return (codes + 0x01010101u * (128u - ZERO)) ^ vec4(0x80808080u);
}

fn stage_weights(quad: u32, first_block: u32, team: u32, column: u32) {
    let start = row_start(p.first, quad);
    // Past the end of a row, `x` has zeros.
    let octet = min(4u * first_block + team, 4u * blocks() - 1u);
    let codes = load_codes(FIRST, start, octet);
    weights[32u * team + column] = signed_levels(codes.low);
    weights[32u * team + 16u + column] = signed_levels(codes.high);
    if 2u * team % RUN_CHUNKS == 0u {
        let affine = group_factors(FIRST, start + FIRST.bits * blocks(), octet >> p.group_shift.x);
        let at = 2u * team / RUN_CHUNKS * 16u + column;
        scales[at] = affine[0];
        if FIRST.levels == AFFINE {
            biases[at] = affine[1] + affine[0] * f32(ZERO);
        }
    }
}

fn dots(quad: vec4<u32>, by: u32) -> vec4<i32> {
    return vec4(dot4I8Packed(quad.x, by), dot4I8Packed(quad.y, by), dot4I8Packed(quad.z, by), dot4I8Packed(quad.w, by));
}

// Adds the product of 16 inputs.
fn add_dots(sum: vec4<i32>, at: u32, by: vec4<u32>) -> vec4<i32> {
    return sum + dots(weights[at], by.x) + dots(weights[at + 16u], by.y) + dots(weights[at + 32u], by.z)
        + dots(weights[at + 48u], by.w);
}

// Adds one of the two staged blocks of a row.
fn add_block(before: vec4<f32>, row: u32, block: u32, column: u32) -> vec4<f32> {
    let at = row * ROW_VECTORS + 3u * block;
    let summary = inputs[at + 2u];
    var sum = before;
    for (var run = 0u; run < RUNS; run++) {
        var product = vec4(0);
        var total = 0.0;
        for (var step = 0u; step < 2u / RUNS; step++) {
            let half = run + step;
            product = add_dots(product, 128u * block + 64u * half + column, inputs[at + half]);
            total += bitcast<f32>(select(summary.y, summary.z, half == 1u));
        }
        let group = (block * RUNS + run) * 16u + column;
        sum += vec4<f32>(product) * (scales[group] * bitcast<f32>(summary.x));
        if FIRST.levels == AFFINE {
            sum += biases[group] * total;
        }
    }
    return sum;
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    if tile.first_row >= tile.rows {
        return;
    }
    let column = thread % 16u;
    let team = thread / 16u;
    let quad = held_quad(tile.expert, tile.first_col / 4u + column);
    var starts = staged_starts(tile, thread);

    var sums = Sums();
    for (var first_block = tile.first_block; first_block < tile.end_block; first_block += 2u) {
        stage_weights(quad, first_block, team, column);
        let vector = thread % 8u;
        if vector < ROW_VECTORS {
            for (var at = 0u; at < STAGED_ROWS; at++) {
                inputs[(at * 16u + thread / 8u) * ROW_VECTORS + vector] = x[starts[at] + 3u * first_block + vector];
            }
        }
        workgroupBarrier();
        if tile.first_row + team * OWN_ROWS < tile.rows {
            for (var block = 0u; block < 2u; block++) {
                for (var own = 0u; own < OWN_ROWS; own++) {
                    sums[own] = add_block(sums[own], team * OWN_ROWS + own, block, column);
                }
            }
        }
        workgroupBarrier();
    }
    store_sums(tile, thread, sums);
}
