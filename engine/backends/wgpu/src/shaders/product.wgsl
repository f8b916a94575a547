// The operands of a product with one piece of a weight.

struct Params {
    x: Place,
    // A row of these two is a quad.
    first: Place,
    second: Place,
    factors: Place,
    routes: Place,
    out: Place,
    // For `first` and `second`, log2 of the octets that share a scale.
    group_shift: vec2<u32>,
    rows: u32,
    // The inputs, in fours.
    chunks: u32,
    outputs: u32,
    first_expert: u32,
    experts: u32,
    // With experts, a row of `out` is one choice of one row, and this many share a row of `x`.
    choices_a_row: u32,
    activation: u32,
    // For `tile.wgsl`.
    part_blocks: u32,
}

var<immediate> p: Params;
// Floats, unless they have been rounded for the kernel.
@group(0) @binding(0) var<storage> x: array<vec4<u32>>;
@group(0) @binding(1) var<storage> first: array<vec4<u32>>;
@group(0) @binding(2) var<storage> second: array<vec4<u32>>;
@group(0) @binding(3) var<storage> factors: array<f32>;
@group(0) @binding(4) var<storage> routes: array<u32>;
@group(0) @binding(5) var<storage, read_write> out: array<f32>;

// Where the piece keeps a quad of an expert. The last stands in for those past the end.
fn held_quad(expert: u32, quad: u32) -> u32 {
    let quads = (p.outputs + 3u) / 4u;
    return (expert - p.first_expert) * quads + min(quad, quads - 1u);
}

// The first chunk of the row of `x` that a row of `out` is made from.
fn input_start(row: u32) -> u32 {
    return row_start(p.x, row / p.choices_a_row) / 4u;
}

fn input(start: u32, chunk: u32) -> vec4<f32> {
    return select(vec4(0.0), bitcast<vec4<f32>>(x[start + min(chunk, p.chunks - 1u)]), chunk < p.chunks);
}

// Stores a sum, or `activation(sum) · factor` if there are factors.
fn store(row: u32, col: u32, sum: f32) {
    if col < p.outputs {
        var value = sum;
        if p.factors.x != NONE {
            value = activate(p.activation, sum) * factors[row_start(p.factors, row) + col];
        }
        out[row_start(p.out, row) + col] = value;
    }
}
