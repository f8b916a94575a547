// Joins the parts of `attend.wgsl` by their total odds, one thread for each value of `out`.

struct Params {
    blends: Place,
    log_totals: Place,
    out: Place,
    cols: u32,
    head_dim: u32,
    parts: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> blends: array<f32>;
@group(0) @binding(1) var<storage> log_totals: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    let head = id.x / p.head_dim;
    let first = id.y * p.parts;
    var peak = log_totals[row_start(p.log_totals, first) + head];
    for (var part = first + 1u; part < first + p.parts; part++) {
        peak = max(peak, log_totals[row_start(p.log_totals, part) + head]);
    }
    var sum = 0.0;
    var total = 0.0;
    for (var part = first; part < first + p.parts; part++) {
        let odds = exp(log_totals[row_start(p.log_totals, part) + head] - peak);
        sum += odds * blends[row_start(p.blends, part) + id.x];
        total += odds;
    }
    out[row_start(p.out, id.y) + id.x] = sum / total;
}
