// Sums of a `Term` over a workgroup of `THREADS`. A kernel has `SUMS` of them, and uses each once:
// all threads `contribute`, and after a barrier any may ask for the `total`.

fn workgroup_sum(thread: Thread, sum: u32, term: Term) -> Term {
    contribute(thread, sum, term);
    workgroupBarrier();
    return total(thread, sum);
}
