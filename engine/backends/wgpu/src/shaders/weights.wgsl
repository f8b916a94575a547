// Decodes the weights that `weight/format.rs` packs, for the operands of `product.wgsl`.
//
// A quad is four outputs, one in each lane of a word. An octet is eight inputs of a quad.

const F32 = 0u;
const F16 = 1u;
const BF16 = 2u;
const CENTERED = 3u;
const AFFINE = 4u;
const CODEBOOK = 5u;

// Always a constant, so that only one format's code is left in a compiled kernel.
struct Format {
    levels: u32,
    bits: u32,
    half_factors: bool,
    in_second: bool,
    // Its sixteen levels plus 128, a byte each.
    codebook: vec4<u32>,
}

// The weights are `scale · level + bias`. A column holds one input's levels.
struct Octet {
    low: mat4x4<f32>,
    high: mat4x4<f32>,
    scale: vec4<f32>,
    bias: vec4<f32>,
}

// An octet's codes, a byte each.
struct Codes {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn word(format: Format, at: u32) -> vec4<u32> {
    if format.in_second {
        return second[at];
    }
    return first[at];
}

fn halves(bits: vec4<u32>) -> mat2x4<f32> {
    let a = unpack2x16float(bits.x);
    let b = unpack2x16float(bits.y);
    let c = unpack2x16float(bits.z);
    let d = unpack2x16float(bits.w);
    return mat2x4(vec4(a.x, b.x, c.x, d.x), vec4(a.y, b.y, c.y, d.y));
}

// The four floats from the `chunk`th of a quad.
fn floats(format: Format, start: u32, chunk: u32) -> mat4x4<f32> {
    if format.levels == F32 {
        let at = start + 4u * chunk;
        return mat4x4(
            bitcast<vec4<f32>>(word(format, at)),
            bitcast<vec4<f32>>(word(format, at + 1u)),
            bitcast<vec4<f32>>(word(format, at + 2u)),
            bitcast<vec4<f32>>(word(format, at + 3u)),
        );
    }
    let a = word(format, start + 2u * chunk);
    let b = word(format, start + 2u * chunk + 1u);
    if format.levels == F16 {
        let low = halves(a);
        let high = halves(b);
        return mat4x4(low[0], low[1], high[0], high[1]);
    }
    return mat4x4(
        bitcast<vec4<f32>>(a << vec4(16u)),
        bitcast<vec4<f32>>(a & vec4(0xffff0000u)),
        bitcast<vec4<f32>>(b << vec4(16u)),
        bitcast<vec4<f32>>(b & vec4(0xffff0000u)),
    );
}

// The blocks of 32 inputs in a row. A quad has this many words for each bit of its codes.
fn blocks() -> u32 {
    return (p.chunks + 7u) / 8u;
}

// Adds the plane of `width` bits, if the format has one, above the wider planes.
fn add_plane(codes: Codes, format: Format, width: u32, start: u32, octet: u32) -> Codes {
    if (format.bits & width) == 0u {
        return codes;
    }
    let below = format.bits & ~(2u * width - 1u);
    let octets = 4u / width;
    let bits = word(format, start + below * blocks() + octet / octets) >> vec4(octet % octets * 2u * width);
    let mask = vec4(0x01010101u * ((1u << width) - 1u));
    return Codes(
        codes.low | ((bits & mask) << vec4(below)),
        codes.high | (((bits >> vec4(width)) & mask) << vec4(below)),
    );
}

fn load_codes(format: Format, start: u32, octet: u32) -> Codes {
    if format.bits == 8u {
        return Codes(word(format, start + 2u * octet), word(format, start + 2u * octet + 1u));
    }
    let four = add_plane(Codes(vec4(0u), vec4(0u)), format, 4u, start, octet);
    return add_plane(add_plane(four, format, 2u, start, octet), format, 1u, start, octet);
}

// The byte at bit `at`, which is 0 or 8, less `zero`. It becomes the mantissa of a float in which
// that bit is worth 1, since many devices convert integers at a fraction of their full speed.
fn byte_less(bits: vec4<u32>, at: u32, zero: u32) -> vec4<f32> {
    let raised = (bits & vec4(255u << at)) | vec4((150u - at) << 23u);
    return bitcast<vec4<f32>>(raised) - f32((1u << (23u - at)) + zero);
}

fn level(format: Format, codes: vec4<u32>, at: u32) -> vec4<f32> {
    if format.levels == CODEBOOK {
        let code = codes >> vec4(at);
        let odd = (code & vec4(4u)) != vec4(0u);
        let low = select(vec4(format.codebook.x), vec4(format.codebook.y), odd);
        let high = select(vec4(format.codebook.z), vec4(format.codebook.w), odd);
        let entries = select(low, high, (code & vec4(8u)) != vec4(0u));
        return byte_less(entries >> ((code & vec4(3u)) << vec4(3u)), 0u, 128u);
    }
    return byte_less(codes, at, select(0u, 1u << (format.bits - 1u), format.levels == CENTERED));
}

fn levels(format: Format, codes: vec4<u32>) -> mat4x4<f32> {
    let upper = codes >> vec4(16u);
    return mat4x4(level(format, codes, 0u), level(format, codes, 8u), level(format, upper, 0u), level(format, upper, 8u));
}

// The scale and the bias of a group.
fn group_factors(format: Format, start: u32, group: u32) -> mat2x4<f32> {
    if format.levels == AFFINE {
        if format.half_factors {
            return halves(word(format, start + group));
        }
        let at = start + 2u * group;
        return mat2x4(bitcast<vec4<f32>>(word(format, at)), bitcast<vec4<f32>>(word(format, at + 1u)));
    }
    if format.half_factors {
        return mat2x4(halves(word(format, start + group / 2u) >> vec4(group % 2u * 16u))[0], vec4(0.0));
    }
    return mat2x4(bitcast<vec4<f32>>(word(format, start + group)), vec4(0.0));
}

fn load_octet(format: Format, quad: u32, octet: u32) -> Octet {
    let start = row_start(select(p.first, p.second, format.in_second), quad);
    if format.levels < CENTERED {
        let low = floats(format, start, 2u * octet);
        return Octet(low, floats(format, start, 2u * octet + 1u), vec4(1.0), vec4(0.0));
    }
    let group = octet >> select(p.group_shift.x, p.group_shift.y, format.in_second);
    let affine = group_factors(format, start + format.bits * blocks(), group);
    let codes = load_codes(format, start, octet);
    return Octet(levels(format, codes.low), levels(format, codes.high), affine[0], affine[1]);
}
