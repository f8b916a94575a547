// A workgroup lists the choices that fell on one expert, after their count. Their order is of no account.

struct Params {
    choices: Place,
    lists: Place,
    count: u32,
}

var<immediate> p: Params;
@group(0) @binding(0) var<storage> choices: array<u32>;
@group(0) @binding(1) var<storage, read_write> lists: array<u32>;

var<workgroup> listed: atomic<u32>;

@compute @workgroup_size(COLUMNS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let list = row_start(p.lists, group.x);
    if thread == 0u {
        atomicStore(&listed, 0u);
    }
    workgroupBarrier();
    for (var choice = thread; choice < p.count; choice += COLUMNS) {
        if choices[choice] == group.x {
            lists[list + 1u + atomicAdd(&listed, 1u)] = choice;
        }
    }
    workgroupBarrier();
    if thread == 0u {
        lists[list] = atomicLoad(&listed);
    }
}
