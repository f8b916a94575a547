//! Ends a child process that goes over its allowance.
//!
//! It measures, since no system's own limits would do: macOS enforces none on memory, and the others count
//! address space that is never used. Time is the processor's, so a busy machine refuses nothing.

use std::collections::HashMap;
use std::time::Duration;
use std::{process, thread};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::protocol::{OVER_MEMORY, OVER_TIME, STALLED};
use crate::allowance::{self, HELPERS};

const INTERVAL: Duration = Duration::from_millis(25);

/// A minute. They are counted and not timed, so that a machine that was asleep does not seem to have stalled.
const STALL_INTERVALS: u32 = 2400;

/// The least processor time that counts as work in that minute, which is more than this thread takes.
const MIN_PROGRESS: Duration = Duration::from_secs(2);

pub(super) fn watch() {
    let mut system = System::new();
    // By process. A helper's time still counts after it has ended.
    let mut times: HashMap<Pid, Duration> = HashMap::new();
    let (mut time_at_progress, mut idle_intervals) = (Duration::ZERO, 0);
    loop {
        thread::sleep(INTERVAL);
        let mut ids = vec![Pid::from_u32(process::id())];
        let helpers = HELPERS.lock();
        ids.extend(helpers.iter().filter(|(_, it)| it.strong_count() > 0).map(|&(id, _)| Pid::from_u32(id)));
        drop(helpers);

        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, wanted);
        let mut memory = 0;
        for process in ids.iter().filter_map(|&id| system.process(id)) {
            memory += process.memory();
            times.insert(process.pid(), Duration::from_millis(process.accumulated_cpu_time()));
        }
        let time: Duration = times.values().sum();

        idle_intervals += 1;
        if time >= time_at_progress + MIN_PROGRESS {
            (time_at_progress, idle_intervals) = (time, 0);
        }
        if memory > allowance::memory_bytes() {
            exit(OVER_MEMORY);
        } else if time > allowance::processor_time() {
            exit(OVER_TIME);
        } else if idle_intervals > STALL_INTERVALS {
            exit(STALLED);
        }
    }
}

/// Ends this process and its helpers.
pub(super) fn exit(code: i32) -> ! {
    // Held to the end, so that no helper starts now and no second thread exits with another code.
    let helpers = HELPERS.lock();
    for helper in helpers.iter().filter_map(|(_, helper)| helper.upgrade()) {
        // One that is locked has closed its output, and is being waited for.
        if let Some(mut helper) = helper.try_lock() {
            let _ = helper.kill();
        }
    }
    process::exit(code)
}
