// A workgroup sorts one run of a row's candidates, and keeps the best `count`.
//
// A candidate is a value and its column. The first round takes them from a matrix, and each later
// one from what the last kept. The order is that of `bezel_backend::shortlist`.

const THREADS = 256u;

struct Params {
    x: Place,
    out: Place,
    // Of a row.
    candidates: u32,
    // A power of two.
    run: u32,
    count: u32,
    is_first: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> out: array<u32>;

// Ranks, with their columns.
var<workgroup> sorted: array<vec2<u32>, 2048>;

const SIGN = 0x80000000u;
const EXPONENT = 0x7f800000u;
// The rank of all that is not finite, which turns back into a NaN.
const HIGHEST = 0xffffffffu;

fn to_rank(bits: u32) -> u32 {
    return select(select(bits | SIGN, ~bits, bits > SIGN), HIGHEST, (bits & EXPONENT) == EXPONENT);
}

fn from_rank(rank: u32) -> u32 {
    return select(~rank, rank & ~SIGN, rank >= SIGN);
}

fn candidate(row: u32, at: u32) -> vec2<u32> {
    let start = row_start(p.x, row);
    if at >= p.candidates {
        return vec2(0u, NONE);
    }
    if p.is_first != 0u {
        return vec2(to_rank(x[start + at]), at);
    }
    return vec2(to_rank(x[start + 2u * at]), x[start + 2u * at + 1u]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = group.x * p.run;
    for (var at = thread; at < p.run; at += THREADS) {
        sorted[at] = candidate(group.y, first + at);
    }
    workgroupBarrier();

    // A bitonic sort.
    for (var size = 2u; size <= p.run; size *= 2u) {
        for (var gap = size / 2u; gap > 0u; gap /= 2u) {
            for (var pair = thread; pair < p.run / 2u; pair += THREADS) {
                let at = 2u * pair - (pair & (gap - 1u));
                let a = sorted[at];
                let b = sorted[at + gap];
                let is_b_better = b.x > a.x || (b.x == a.x && b.y < a.y);
                if is_b_better == ((at & size) == 0u) {
                    sorted[at] = b;
                    sorted[at + gap] = a;
                }
            }
            workgroupBarrier();
        }
    }

    let start = row_start(p.out, group.y) + 2u * group.x * p.count;
    for (var at = thread; at < min(p.count, p.candidates - first); at += THREADS) {
        out[start + 2u * at] = from_rank(sorted[at].x);
        out[start + 2u * at + 1u] = sorted[at].y;
    }
}
