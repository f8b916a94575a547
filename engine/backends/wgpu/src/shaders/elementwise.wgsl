// One thread for each value of `out`.

struct Params {
    x: Place,
    y: Place,
    out: Place,
    cols: u32,
    // Columns from here on are filled with zeros.
    x_cols: u32,
    operation: u32,
    activation: u32,
    a: f32,
    b: f32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> y: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    var value = 0.0;
    if id.x < p.x_cols {
        value = x[row_start(p.x, id.y) + id.x];
    }
    // Numbered as in `ops/elementwise.rs`.
    switch p.operation {
        case 0u: { value += y[row_start(p.y, id.y) + id.x]; }
        case 1u: { value *= y[row_start(p.y, id.y) + id.x]; }
        case 2u: { value *= p.a; }
        case 3u: { value = bound(value, p.a, p.b); }
        default: { value = activate(p.activation, value); }
    }
    out[row_start(p.out, id.y) + id.x] = value;
}
