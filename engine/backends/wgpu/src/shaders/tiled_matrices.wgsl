// A tile in cooperative matrices of `SIZE` by `SIZE`, 32 inputs at a time. `x` is from `round_f16.wgsl`.
//
// All threads stage the operands as f16. Four subgroups then take 16 outputs each, with f32 sums.
// There are more only where the driver has chosen smaller subgroups than its largest.

// A row of 32 inputs, padded so that neighbouring rows start in different banks.
const STRIDE = 40u;
// A subgroup's matrices.
const DOWN = ROWS / SIZE;
const ACROSS = 16u / SIZE;
const STAGED_OCTETS = (4u * ROWS + THREADS - 1u) / THREADS;

// By output or row, then input.
var<workgroup> weights: array<f16, 64u * STRIDE>;
var<workgroup> inputs: array<f16, ROWS * STRIDE>;
// `SIZE` rows of sums on their way out.
var<workgroup> results: array<f32, SIZE * 64u>;

fn stage_weights(at: u32, levels: mat4x4<f32>, octet: Octet) {
    for (var input = 0u; input < 4u; input++) {
        let values = vec4<f16>(levels[input] * octet.scale + octet.bias);
        weights[at + input] = values.x;
        weights[at + input + STRIDE] = values.y;
        weights[at + input + 2u * STRIDE] = values.z;
        weights[at + input + 3u * STRIDE] = values.w;
    }
}

fn stage_inputs(at: u32, octet: vec4<u32>) {
    for (var pair = 0u; pair < 4u; pair++) {
        let values = vec2<f16>(unpack2x16float(octet[pair]));
        inputs[at + 2u * pair] = values.x;
        inputs[at + 2u * pair + 1u] = values.y;
    }
}

// `SIZE` rows from `first`, each times its scale.
fn store_results(tile: Tile, thread: u32, first: u32) {
    for (var at = thread; at < SIZE * 64u; at += THREADS) {
        let row = first + at / 64u;
        let scale = bitcast<f32>(x[input_start(listed_row(tile, row))].x);
        store_in_tile(tile, row, at % 64u, results[at] * scale);
    }
}

// naga takes every branch on a subgroup's number to divide that subgroup.
@diagnostic(off, derivative_uniformity)
@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    let tile = tile_of(group);
    if tile.first_row >= tile.rows {
        return;
    }
    let octet = thread % 4u;
    let quad = held_quad(tile.expert, tile.first_col / 4u + thread / 4u % 16u);
    var starts: array<u32, STAGED_OCTETS>;
    for (var at = 0u; at < STAGED_OCTETS; at++) {
        starts[at] = input_start(listed_row(tile, (at * THREADS + thread) / 4u)) + 1u + octet;
    }

    var sums: array<Sum, DOWN * ACROSS>;
    for (var block = tile.first_block; block < tile.end_block; block++) {
        if thread < 64u {
            let decoded = load_octet(FIRST, quad, 4u * block + octet);
            let at = thread / 4u * 4u * STRIDE + 8u * octet;
            stage_weights(at, decoded.low, decoded);
            stage_weights(at + 4u, decoded.high, decoded);
        }
        for (var at = 0u; at < STAGED_OCTETS; at++) {
            let row = (at * THREADS + thread) / 4u;
            if row < ROWS {
                stage_inputs(row * STRIDE + 8u * octet, x[starts[at] + 4u * block]);
            }
        }
        workgroupBarrier();
        if subgroup < 4u {
            for (var input = 0u; input < 32u; input += SIZE) {
                for (var across = 0u; across < ACROSS; across++) {
                    let right = coopLoad<Right>(&weights[(16u * subgroup + across * SIZE) * STRIDE + input], STRIDE);
                    for (var down = 0u; down < DOWN; down++) {
                        let left = coopLoadT<Left>(&inputs[down * SIZE * STRIDE + input], STRIDE);
                        sums[down * ACROSS + across] = coopMultiplyAdd(left, right, sums[down * ACROSS + across]);
                    }
                }
            }
        }
        workgroupBarrier();
    }

    for (var down = 0u; down < DOWN; down++) {
        if subgroup < 4u {
            for (var across = 0u; across < ACROSS; across++) {
                coopStoreT(sums[across], &results[16u * subgroup + across * SIZE], 64u);
            }
            // Moving the rest up leaves every index a constant, which keeps the sums in registers.
            for (var later = ACROSS; later < DOWN * ACROSS; later++) {
                sums[later - ACROSS] = sums[later];
            }
        }
        workgroupBarrier();
        store_results(tile, thread, down * SIZE);
        workgroupBarrier();
    }
}
