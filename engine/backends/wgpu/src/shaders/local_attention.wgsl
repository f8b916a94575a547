// Attention to a row and those before it, `REACH` in all. A workgroup takes one head of one row.

struct Params {
    q: Place,
    k: Place,
    v: Place,
    relative_keys: Place,
    out: Place,
    head_dim: u32,
    // How many rows of `k` and `v` come before the first row of `q`.
    history: u32,
    cap: f32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> q: array<f32>;
@group(0) @binding(1) var<storage> k: array<f32>;
@group(0) @binding(2) var<storage> v: array<f32>;
@group(0) @binding(3) var<storage> relative_keys: array<f32>;
@group(0) @binding(4) var<storage, read_write> out: array<f32>;

var<workgroup> scores: array<f32, REACH>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_col = group.x * p.head_dim;
    let end_col = first_col + p.head_dim;
    let row = p.history + group.y;
    let seen = min(REACH, row + 1u);
    for (var back = thread; back < seen; back += COLUMNS) {
        var score = 0.0;
        for (var col = first_col; col < end_col; col++) {
            let key = k[row_start(p.k, row - back) + col] + relative_keys[row_start(p.relative_keys, back) + col];
            score += q[row_start(p.q, group.y) + col] * key;
        }
        // Some devices overflow inside `tanh`.
        scores[back] = p.cap * tanh(bound(score / p.cap, -15.0, 15.0));
    }
    workgroupBarrier();

    var peak = scores[0];
    for (var back = 1u; back < seen; back++) {
        peak = max(peak, scores[back]);
    }
    for (var col = first_col + thread; col < end_col; col += COLUMNS) {
        var sum = 0.0;
        var total = 0.0;
        for (var back = 0u; back < seen; back++) {
            let odds = exp(scores[back] - peak);
            sum += odds * v[row_start(p.v, row - back) + col];
            total += odds;
        }
        out[row_start(p.out, group.y) + col] = sum / total;
    }
}
