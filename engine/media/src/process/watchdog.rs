//! Ends a child process that goes over its allowance.
//!
//! It measures and sets no system limit: macOS enforces none on memory, and Linux's counts address space that
//! is never used. Time is the processor's, so a busy machine refuses nothing.

use std::collections::HashMap;
use std::time::Duration;
use std::{process, thread};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::protocol::{OVER_MEMORY, OVER_TIME, STALLED};
use crate::allowance;
use crate::helpers::{self, kill_all_and_exit};

const INTERVAL: Duration = Duration::from_millis(40);

/// How many times its processor time a decoder may last, which ends one that waits for ever.
const MAX_WAIT_FACTOR: u32 = 20;

pub(super) fn watch() {
    let mut system = System::new();
    // By process. A helper's time still counts after it has ended.
    let mut times: HashMap<Pid, Duration> = HashMap::new();
    // Counted and not read from a clock, so that time asleep or suspended is left out.
    let mut lasted = Duration::ZERO;
    loop {
        thread::sleep(INTERVAL);
        lasted += INTERVAL;
        let ids: Vec<_> = helpers::running().into_iter().chain([process::id()]).map(Pid::from_u32).collect();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, wanted);
        let mut memory = 0;
        for process in ids.iter().filter_map(|&id| system.process(id)) {
            memory += process.memory();
            times.insert(process.pid(), Duration::from_millis(process.accumulated_cpu_time()));
        }

        if memory > allowance::memory_bytes() {
            kill_all_and_exit(OVER_MEMORY);
        } else if times.values().sum::<Duration>() > allowance::processor_time() {
            kill_all_and_exit(OVER_TIME);
        } else if lasted > allowance::processor_time() * MAX_WAIT_FACTOR {
            kill_all_and_exit(STALLED);
        }
    }
}
