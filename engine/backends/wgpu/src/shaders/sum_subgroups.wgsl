// The sums of `sum.wgsl`, with subgroups of any size from 4 up.

struct Thread {
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
}

// By subgroup, then sum.
var<workgroup> subtotals: array<Term, THREADS / 4u * SUMS>;

fn contribute(thread: Thread, sum: u32, term: Term) {
    let subtotal = subgroupAdd(term);
    if thread.lane == 0u {
        subtotals[thread.subgroup * SUMS + sum] = subtotal;
    }
}

fn total(thread: Thread, sum: u32) -> Term {
    var all_terms = Term();
    for (var at = 0u; at < thread.subgroups; at++) {
        all_terms += subtotals[at * SUMS + sum];
    }
    return all_terms;
}
