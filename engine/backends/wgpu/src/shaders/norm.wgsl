// `out = (stream + norm(x)) · scale`, then `next = rms_norm(out)`. The stream and `next` are optional.
// A workgroup takes one run of one row.

alias Term = f32;
const SUMS = 3u;

struct Params {
    x: Place,
    stream: Place,
    weight: Place,
    next_weight: Place,
    out: Place,
    next: Place,
    width: u32,
    centered: u32,
    eps: f32,
    scale: f32,
    next_eps: f32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> stream: array<f32>;
@group(0) @binding(2) var<storage> weight: array<f32>;
@group(0) @binding(3) var<storage> next_weight: array<f32>;
@group(0) @binding(4) var<storage, read_write> out: array<f32>;
@group(0) @binding(5) var<storage, read_write> next: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, thread: Thread) {
    let first_col = group.x * p.width;
    let x_start = row_start(p.x, group.y) + first_col;
    let out_start = row_start(p.out, group.y) + first_col;
    let width = f32(p.width);

    var mean = 0.0;
    if p.centered != 0u {
        var sum = 0.0;
        for (var at = thread.index; at < p.width; at += THREADS) {
            sum += x[x_start + at];
        }
        mean = workgroup_sum(thread, 0u, sum) / width;
    }
    var squares = 0.0;
    for (var at = thread.index; at < p.width; at += THREADS) {
        let value = x[x_start + at] - mean;
        squares += value * value;
    }
    let factor = inverseSqrt(workgroup_sum(thread, 1u, squares) / width + p.eps);

    var out_squares = 0.0;
    for (var at = thread.index; at < p.width; at += THREADS) {
        var value = (x[x_start + at] - mean) * factor;
        if p.weight.x != NONE {
            value *= weight[p.weight.x + at];
        }
        if p.stream.x != NONE {
            value = (value + stream[row_start(p.stream, group.y) + first_col + at]) * p.scale;
        }
        out[out_start + at] = value;
        out_squares += value * value;
    }

    if p.next.x != NONE {
        let next_factor = inverseSqrt(workgroup_sum(thread, 2u, out_squares) / width + p.next_eps);
        for (var at = thread.index; at < p.width; at += THREADS) {
            var value = out[out_start + at] * next_factor;
            if p.next_weight.x != NONE {
                value *= next_weight[p.next_weight.x + at];
            }
            next[row_start(p.next, group.y) + first_col + at] = value;
        }
    }
}
