// Rounds activations to int8 as the CPU does, one thread for each block of 32.
//
// A block becomes three vectors: the levels of each half, and a summary. That has the scale, and the
// sum of each half's values.

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if 12u * id.x >= p.out.y {
        return;
    }
    var chunks: array<vec4<f32>, 8>;
    var largest = 0u;
    for (var at = 0u; at < 8u; at++) {
        chunks[at] = input(id.y, 8u * id.x + at);
        largest = max(largest, largest_bits(chunks[at]));
    }
    let finest = bitcast<f32>(largest) * (1.0 / 127.0);
    let inverse = inverse_or_zero(finest);

    // The largest gets whichever of the top four levels loses least.
    var best = 1.0;
    var least = 32.0;
    for (var top = 127u; top > 123u; top--) {
        let shrink = f32(top) / 127.0;
        var squares = 0.0;
        for (var at = 0u; at < 8u; at++) {
            let shrunk = chunks[at] * inverse * shrink;
            let error = shrunk - round(shrunk);
            squares += dot(error, error);
        }
        let loss = squares / (shrink * shrink);
        if loss < least {
            best = shrink;
            least = loss;
        }
    }
    let scale = finest / best;

    var words: array<u32, 8>;
    var totals: array<f32, 2>;
    for (var at = 0u; at < 8u; at++) {
        words[at] = pack4xI8(vec4<i32>(round(chunks[at] * inverse * best)));
        totals[at / 4u] += dot(chunks[at], vec4(1.0));
    }
    let start = row_start(p.out, id.y) / 4u + 3u * id.x;
    out[start] = vec4(words[0], words[1], words[2], words[3]);
    out[start + 1u] = vec4(words[4], words[5], words[6], words[7]);
    out[start + 2u] = bitcast<vec4<u32>>(vec4(scale, totals[0], totals[1], 0.0));
}
