// A tile whose sums are in the registers of 128 threads. Each team of 16 has `OWN_ROWS` rows, and
// each of its threads one quad of those.

const OWN_ROWS = ROWS / 8u;
// Eight threads stage a row of `x`, so each thread has a share in this many.
const STAGED_ROWS = ROWS / 16u;

alias Sums = array<vec4<f32>, OWN_ROWS>;

// By row, then vector of `x`. At the end it holds two rows of each team's sums.
var<workgroup> inputs: array<vec4<u32>, max(ROWS * ROW_VECTORS, 256u)>;

fn staged_starts(tile: Tile, thread: u32) -> array<u32, STAGED_ROWS> {
    var starts: array<u32, STAGED_ROWS>;
    for (var at = 0u; at < STAGED_ROWS; at++) {
        starts[at] = input_start(listed_row(tile, at * 16u + thread / 8u));
    }
    return starts;
}

// Through workgroup memory, so that neighbouring threads store neighbouring values.
fn store_sums(tile: Tile, thread: u32, own_sums: Sums) {
    var sums = own_sums;
    for (var own = 0u; own < OWN_ROWS; own += 2u) {
        inputs[thread] = bitcast<vec4<u32>>(sums[0]);
        inputs[128u + thread] = bitcast<vec4<u32>>(sums[1]);
        // Moving the rest up leaves every index a constant, which keeps the sums in registers.
        for (var later = 2u; later < OWN_ROWS; later++) {
            sums[later - 2u] = sums[later];
        }
        workgroupBarrier();
        let col = thread % 64u;
        for (var staged = thread / 64u; staged < 16u; staged += 2u) {
            let sum = bitcast<f32>(inputs[staged * 16u + col / 4u][col % 4u]);
            store_in_tile(tile, staged % 8u * OWN_ROWS + own + staged / 8u, col, sum);
        }
        workgroupBarrier();
    }
}
