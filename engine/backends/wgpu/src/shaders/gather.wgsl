// Copies those of the listed rows that lie in one band of `x`, and zeroes those listed as `NONE`.

struct Params {
    x: Place,
    list: Place,
    out: Place,
    cols: u32,
    first_row: u32,
    end_row: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> list: array<u32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.cols {
        return;
    }
    let row = list[row_start(p.list, id.y)];
    let at = row_start(p.out, id.y) + id.x;
    if row == NONE {
        out[at] = 0.0;
    } else if row >= p.first_row && row < p.end_row {
        out[at] = x[row_start(p.x, row - p.first_row) + id.x];
    }
}
