// A tile in floats. It takes 32 inputs at a time, and decodes each weight once into workgroup memory.

const ROW_VECTORS = 8u;

// By input, then quad.
var<workgroup> weights: array<vec4<TileFloat>, 512>;

fn stage_weights(at: u32, levels: mat4x4<f32>, octet: Octet) {
    weights[at] = vec4<TileFloat>(levels[0] * octet.scale + octet.bias);
    weights[at + 16u] = vec4<TileFloat>(levels[1] * octet.scale + octet.bias);
    weights[at + 32u] = vec4<TileFloat>(levels[2] * octet.scale + octet.bias);
    weights[at + 48u] = vec4<TileFloat>(levels[3] * octet.scale + octet.bias);
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    if tile.first_row >= tile.rows {
        return;
    }
    let column = thread % 16u;
    let team = thread / 16u;
    let quad = held_quad(tile.expert, tile.first_col / 4u + column);
    var starts = staged_starts(tile, thread);

    var sums = Sums();
    for (var block = tile.first_block; block < tile.end_block; block++) {
        if team < 4u {
            let octet = load_octet(FIRST, quad, 4u * block + team);
            stage_weights(team * 128u + column, octet.low, octet);
            stage_weights(team * 128u + 64u + column, octet.high, octet);
        }
        for (var at = 0u; at < STAGED_ROWS; at++) {
            inputs[at * 128u + thread] = bitcast<vec4<u32>>(input(starts[at], 8u * block + thread % 8u));
        }
        workgroupBarrier();
        if tile.first_row + team * OWN_ROWS < tile.rows {
            for (var chunk = 0u; chunk < 8u; chunk++) {
                let at = chunk * 64u + column;
                let by_input = mat4x4(
                    vec4<f32>(weights[at]),
                    vec4<f32>(weights[at + 16u]),
                    vec4<f32>(weights[at + 32u]),
                    vec4<f32>(weights[at + 48u]),
                );
                for (var own = 0u; own < OWN_ROWS; own++) {
                    let values = bitcast<vec4<f32>>(inputs[(team * OWN_ROWS + own) * ROW_VECTORS + chunk]);
                    sums[own] = add_product(sums[own], by_input, values);
                }
            }
        }
        workgroupBarrier();
    }
    store_sums(tile, thread, sums);
}
