// The operands of the kernels that round a product's activations.

struct Params {
    x: Place,
    out: Place,
    // The inputs, in fours.
    chunks: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<u32>>;

const SMALLEST_NORMAL = 1.17549435e-38;

fn input(row: u32, chunk: u32) -> vec4<f32> {
    return select(vec4(0.0), x[row_start(p.x, row) / 4u + min(chunk, p.chunks - 1u)], chunk < p.chunks);
}

// Magnitudes compare as integers, and a NaN wins, so that it reaches the scale.
fn largest_bits(values: vec4<f32>) -> u32 {
    let bits = bitcast<vec4<u32>>(values) & vec4(0x7fffffffu);
    return max(max(bits.x, bits.y), max(bits.z, bits.w));
}

fn inverse_or_zero(scale: f32) -> f32 {
    return select(0.0, 1.0 / scale, scale >= SMALLEST_NORMAL);
}
