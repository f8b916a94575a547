// Ends a product whose inputs were taken in parts, one thread for each value of `out`.

struct Params {
    // By part, then row.
    sums: Place,
    factors: Place,
    out: Place,
    rows: u32,
    cols: u32,
    parts: u32,
    activation: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> sums: array<f32>;
@group(0) @binding(1) var<storage> factors: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    var value = 0.0;
    for (var part = 0u; part < p.parts; part++) {
        value += sums[row_start(p.sums, part * p.rows + id.y) + id.x];
    }
    if p.factors.x != NONE {
        value = activate(p.activation, value) * factors[row_start(p.factors, id.y) + id.x];
    }
    out[row_start(p.out, id.y) + id.x] = value;
}
