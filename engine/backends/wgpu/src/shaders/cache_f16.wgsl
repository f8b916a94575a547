// A chunk of a 16-bit cache, which needs no support for f16 arithmetic.

alias Cached = vec2<u32>;

const LARGEST_HALF = 65504.0;

fn to_cached(values: vec4<f32>) -> Cached {
    // What packing makes of a larger value is up to the device.
    let held = select(values, sign(values) * LARGEST_HALF, abs(values) > vec4(LARGEST_HALF));
    return vec2(pack2x16float(held.xy), pack2x16float(held.zw));
}

fn from_cached(chunk: Cached) -> vec4<f32> {
    return vec4(unpack2x16float(chunk.x), unpack2x16float(chunk.y));
}
