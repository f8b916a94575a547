// The product for one row or a few, whose time goes into reading the weights.
//
// A workgroup takes `ROWS` rows and two quads, and neighbouring threads read neighbouring words.
// The quads follow one another or, if `GATED`, are the same outputs of the gate and the up weights.
// With experts, `ROWS` is 1 and `routes` has each row's expert.

alias Term = vec4<f32>;
const SUMS = 2u * ROWS;

fn add_octet(sum: vec4<f32>, format: Format, octet: Octet, low: vec4<f32>, high: vec4<f32>) -> vec4<f32> {
    let scaled = sum + octet.scale * add_product(octet.low * low, octet.high, high);
    if format.levels == AFFINE {
        return scaled + octet.bias * dot(low + high, vec4(1.0));
    }
    return scaled;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, thread: Thread) {
    let first_row = group.x * ROWS;
    var expert = 0u;
    if p.routes.x != NONE {
        expert = routes[first_row];
    }
    if expert < p.first_expert || expert >= p.first_expert + p.experts {
        return;
    }
    let quads = select(2u * group.y + vec2(0u, 1u), vec2(group.y), GATED);
    let held = vec2(held_quad(expert, quads.x), held_quad(expert, quads.y));

    var starts: array<u32, ROWS>;
    for (var row = 0u; row < ROWS; row++) {
        starts[row] = input_start(min(first_row + row, p.rows - 1u));
    }
    var sums: array<vec4<f32>, SUMS>;
    for (var octet = thread.index; 2u * octet < p.chunks; octet += THREADS) {
        let a = load_octet(FIRST, held.x, octet);
        let b = load_octet(SECOND, held.y, octet);
        for (var row = 0u; row < ROWS; row++) {
            let low = bitcast<vec4<f32>>(x[starts[row] + 2u * octet]);
            let high = input(starts[row], 2u * octet + 1u);
            sums[2u * row] = add_octet(sums[2u * row], FIRST, a, low, high);
            sums[2u * row + 1u] = add_octet(sums[2u * row + 1u], SECOND, b, low, high);
        }
    }
    for (var sum = 0u; sum < SUMS; sum++) {
        contribute(thread, sum, sums[sum]);
    }
    workgroupBarrier();

    // A thread for each lane of each sum.
    let sum = thread.index / 4u;
    let lane = thread.index % 4u;
    let row = first_row + sum / 2u;
    if sum >= SUMS || row >= p.rows {
        return;
    }
    let own = total(thread, sum)[lane];
    if !GATED {
        store(row, 4u * quads[sum % 2u] + lane, own);
    } else if sum % 2u == 0u {
        store(row, 4u * quads.x + lane, activate(p.activation, own) * total(thread, sum + 1u)[lane]);
    }
}
