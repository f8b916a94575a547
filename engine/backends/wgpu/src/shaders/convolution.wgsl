// Causal depthwise convolution, one thread for each value of `out`.

struct Params {
    x: Place,
    taps: Place,
    out: Place,
    cols: u32,
    tap_count: u32,
    // How many rows of `x` come before the first row of `out`.
    history: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> taps: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    let row = p.history + id.y;
    var sum = 0.0;
    for (var back = 0u; back < min(p.tap_count, row + 1u); back++) {
        let tap = taps[row_start(p.taps, p.tap_count - 1u - back) + id.x];
        sum += tap * x[row_start(p.x, row - back) + id.x];
    }
    out[row_start(p.out, id.y) + id.x] = sum;
}
