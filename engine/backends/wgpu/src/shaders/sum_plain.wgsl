// The sums of `sum.wgsl`, through workgroup memory alone.

struct Thread {
    @builtin(local_invocation_index) index: u32,
}

var<workgroup> terms: array<Term, THREADS>;
var<workgroup> subtotals: array<Term, 8u * SUMS>;

fn contribute(thread: Thread, sum: u32, term: Term) {
    terms[thread.index] = term;
    workgroupBarrier();
    if thread.index < 8u {
        var subtotal = Term();
        for (var at = 0u; at < THREADS; at += 8u) {
            subtotal += terms[at + thread.index];
        }
        subtotals[8u * sum + thread.index] = subtotal;
    }
    workgroupBarrier();
}

fn total(thread: Thread, sum: u32) -> Term {
    var all_terms = Term();
    for (var at = 0u; at < 8u; at++) {
        all_terms += subtotals[8u * sum + at];
    }
    return all_terms;
}
