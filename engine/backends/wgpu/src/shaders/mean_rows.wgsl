// One thread for each value of `out`.

struct Params {
    x: Place,
    out: Place,
    cols: u32,
    run: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    var sum = 0.0;
    for (var at = 0u; at < p.run; at++) {
        sum += x[row_start(p.x, id.y * p.run + at) + id.x];
    }
    out[row_start(p.out, id.y) + id.x] = sum / f32(p.run);
}
