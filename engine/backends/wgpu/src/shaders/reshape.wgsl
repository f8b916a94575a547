// Copies a run of row-major values, which starts at column `first_col` of `x`, to consecutive places.

struct Params {
    x: Place,
    out: Place,
    x_cols: u32,
    first_col: u32,
    count: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < p.count {
        let at = p.first_col + id.x;
        out[p.out.x + id.x] = x[row_start(p.x, at / p.x_cols) + at % p.x_cols];
    }
}
