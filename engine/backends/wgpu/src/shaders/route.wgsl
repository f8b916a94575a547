// Lists each row's best experts, best first. A thread finds the rank of one expert in one row.

struct Params {
    logits: Place,
    choices: Place,
    experts: u32,
    chosen: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> logits: array<u32>;
@group(0) @binding(1) var<storage, read_write> choices: array<u32>;

// Floats as integers in a total order, so that the ranks are distinct even among NaNs.
fn ordered(bits: u32) -> u32 {
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

@compute @workgroup_size(COLUMNS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= p.experts {
        return;
    }
    let start = row_start(p.logits, id.y);
    let own = ordered(logits[start + id.x]);
    var rank = 0u;
    for (var rival = 0u; rival < p.experts; rival++) {
        let logit = ordered(logits[start + rival]);
        rank += u32(logit > own || (logit == own && rival < id.x));
    }
    if rank < p.chosen {
        choices[row_start(p.choices, id.y) + rank] = id.x;
    }
}
