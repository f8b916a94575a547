// Rounds activations to f16, one workgroup for each row.
//
// Real activations pass what f16 can hold, so a row is scaled to fit. It becomes a vector that
// starts with its scale, and then a vector for each octet.

const LARGEST_LEVEL = 32768.0;

var<workgroup> largest: atomic<u32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group.y;
    if thread == 0u {
        atomicStore(&largest, 0u);
    }
    workgroupBarrier();
    var own_largest = 0u;
    for (var chunk = thread; chunk < p.chunks; chunk += COLUMNS) {
        own_largest = max(own_largest, largest_bits(input(row, chunk)));
    }
    atomicMax(&largest, own_largest);
    workgroupBarrier();

    let scale = bitcast<f32>(atomicLoad(&largest)) * (1.0 / LARGEST_LEVEL);
    let inverse = inverse_or_zero(scale);
    let start = row_start(p.out, row) / 4u;
    if thread == 0u {
        out[start] = vec4(bitcast<u32>(scale));
    }
    for (var octet = thread; octet + 1u < p.out.y / 4u; octet += COLUMNS) {
        let low = input(row, 2u * octet) * inverse;
        let high = input(row, 2u * octet + 1u) * inverse;
        out[start + 1u + octet] =
            vec4(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
    }
}
