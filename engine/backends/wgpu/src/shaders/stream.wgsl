// Only reads a buffer, to measure the device's bandwidth.

const THREADS = 256u;

struct Params {
    // A row of vectors for each workgroup.
    x: Place,
    out: Place,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> x: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var mixed = vec4(0u);
    for (var at = thread; at < p.x.y; at += THREADS) {
        mixed ^= x[row_start(p.x, group.x) + at];
    }
    // Too rare to take time, but the compiler must keep the reads.
    if all(mixed == vec4(NONE)) {
        out[0] = mixed;
    }
}
