// The product for many rows, whose time goes into arithmetic.
//
// A workgroup takes 64 rows and 64 outputs, 32 inputs at a time, and decodes each weight once into
// workgroup memory. A thread keeps eight rows of one quad in registers. With experts, `routes` has a
// list for each: a count, then the rows of `out` that chose it.

// By input, then quad.
var<workgroup> weights: array<vec4<TileFloat>, 512>;
// By row, then chunk.
var<workgroup> inputs: array<vec4<f32>, 512>;

fn listed_row(expert: u32, at: u32) -> u32 {
    if p.routes.x == NONE {
        return at;
    }
    return routes[row_start(p.routes, expert) + 1u + at];
}

fn stage_weights(at: u32, levels: mat4x4<f32>, octet: Octet) {
    weights[at] = vec4<TileFloat>(levels[0] * octet.scale + octet.bias);
    weights[at + 16u] = vec4<TileFloat>(levels[1] * octet.scale + octet.bias);
    weights[at + 32u] = vec4<TileFloat>(levels[2] * octet.scale + octet.bias);
    weights[at + 48u] = vec4<TileFloat>(levels[3] * octet.scale + octet.bias);
}

fn add_four_rows(sums: mat4x4<f32>, tile: mat4x4<f32>, at: u32) -> mat4x4<f32> {
    return mat4x4(
        add_product(sums[0], tile, inputs[at]),
        add_product(sums[1], tile, inputs[at + 8u]),
        add_product(sums[2], tile, inputs[at + 16u]),
        add_product(sums[3], tile, inputs[at + 24u]),
    );
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let expert = p.first_expert + group.z;
    var rows = p.rows;
    if p.routes.x != NONE {
        rows = routes[row_start(p.routes, expert)];
    }
    let first_row = group.x * 64u;
    if first_row >= rows {
        return;
    }
    let column = thread % 16u;
    let team = thread / 16u;
    let quad = held_quad(expert, group.y * 16u + column);
    let own_row = first_row + team * 8u;

    var starts: array<u32, 4>;
    for (var at = 0u; at < 4u; at++) {
        starts[at] = input_start(listed_row(expert, min(first_row + at * 16u + thread / 8u, rows - 1u)));
    }
    var upper = mat4x4<f32>();
    var lower = mat4x4<f32>();
    for (var first_chunk = 0u; first_chunk < p.chunks; first_chunk += 8u) {
        if team < 4u {
            let octet = load_octet(FIRST, quad, first_chunk / 2u + team);
            stage_weights(team * 128u + column, octet.low, octet);
            stage_weights(team * 128u + 64u + column, octet.high, octet);
        }
        for (var at = 0u; at < 4u; at++) {
            inputs[at * 128u + thread] = input(starts[at], first_chunk + thread % 8u);
        }
        workgroupBarrier();
        if own_row < rows {
            for (var chunk = 0u; chunk < 8u; chunk++) {
                let at = chunk * 64u + column;
                let tile = mat4x4(
                    vec4<f32>(weights[at]),
                    vec4<f32>(weights[at + 16u]),
                    vec4<f32>(weights[at + 32u]),
                    vec4<f32>(weights[at + 48u]),
                );
                upper = add_four_rows(upper, tile, team * 64u + chunk);
                lower = add_four_rows(lower, tile, team * 64u + 32u + chunk);
            }
        }
        workgroupBarrier();
    }

    // Through workgroup memory, so that neighbouring threads store neighbouring values.
    for (var part = 0u; part < 2u; part++) {
        for (var at = 0u; at < 4u; at++) {
            inputs[(team * 4u + at) * 16u + column] = select(upper[at], lower[at], part == 1u);
        }
        workgroupBarrier();
        let col = thread % 64u;
        for (var staged = thread / 64u; staged < 32u; staged += 2u) {
            let row = first_row + staged / 4u * 8u + part * 4u + staged % 4u;
            if row < rows {
                store(listed_row(expert, row), group.y * 64u + col, inputs[staged * 16u + col / 4u][col % 4u]);
            }
        }
        workgroupBarrier();
    }
}
