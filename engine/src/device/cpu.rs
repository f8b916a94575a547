use bezel_backend::Precision;
use bezel_cpu::Cpu;
use sysinfo::System;

use super::{Candidate, Device, threads};
use crate::BackendChoice;

pub(super) fn find(threads: Option<usize>) -> Candidate {
    let name = Cpu::new(Precision::Fast, threads).description();
    Candidate {
        device: Device { backend: BackendChoice::Cpu, name, reason: "the processor".into() },
        memory: memory_budget(),
        host: None,
        packed_bits: bezel_cpu::packed_bits,
        is_software: false,
        open: Box::new(|loading| {
            loading.load_on(Cpu::with_threads(loading.precision(), threads::choose(loading.options)))
        }),
    }
}

/// Three quarters of the machine's memory. What is free just now would give a different model each time.
pub(super) fn memory_budget() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (total > 0).then_some(total / 4 * 3)
}
