//! How many threads are worth running.

use std::collections::HashSet;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::thread;

/// Each counts the calling thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Threads {
    pub prefill: usize,
    pub decode: usize,
}

impl From<usize> for Threads {
    fn from(threads: usize) -> Self {
        Self { prefill: threads, decode: threads }
    }
}

impl Threads {
    /// Prefill has every physical core: a second thread on one adds no arithmetic units. Decode has the
    /// performance cores, since its short operations would each wait for the share of an efficiency core.
    pub fn of_this_machine() -> Self {
        let physical = num_cpus::get_physical();
        let performance = if cfg!(target_os = "macos") {
            from_sysctl()
        } else if cfg!(windows) {
            from_hyperthreads(num_cpus::get(), physical)
        } else {
            from_sysfs(Path::new("/sys/devices"))
        };
        let performance = performance.unwrap_or(physical);
        let allowed = thread::available_parallelism().map_or(1, NonZero::get);
        Self { prefill: physical.max(performance).clamp(1, allowed), decode: performance.clamp(1, allowed) }
    }
}

/// Where only some of Intel's cores have two threads, those are the performance cores.
fn from_hyperthreads(logical: usize, physical: usize) -> Option<usize> {
    logical.checked_sub(physical).filter(|extra| (1..physical).contains(extra))
}

fn from_sysctl() -> Option<usize> {
    let output = Command::new("/usr/sbin/sysctl").args(["-n", "hw.perflevel0.physicalcpu"]).output().ok()?;
    str::from_utf8(&output.stdout).ok()?.trim().parse().ok()
}

/// Intel lists its performance cores. ARM rates each core's capacity.
fn from_sysfs(devices: &Path) -> Option<usize> {
    let read = |path: &str| Some(fs::read_to_string(devices.join(path)).ok()?.trim().to_owned());
    let cpus = parse_list(&read("cpu_core/cpus").or_else(|| read("system/cpu/online"))?)?;
    let describe = |cpu| {
        let capacity = read(&format!("system/cpu/cpu{cpu}/cpu_capacity")).and_then(|text| text.parse().ok());
        Some((read(&format!("system/cpu/cpu{cpu}/topology/thread_siblings_list"))?, capacity.unwrap_or(1)))
    };
    let cores: HashSet<(String, u32)> = cpus.into_iter().filter_map(describe).collect();
    let best = cores.iter().map(|(_, capacity)| capacity).max()?;
    Some(cores.iter().filter(|(_, capacity)| *capacity > best / 2).count())
}

/// A list such as `0-3,8`.
fn parse_list(list: &str) -> Option<Vec<u16>> {
    let mut cpus = Vec::new();
    for run in list.split(',') {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        cpus.extend(first.parse::<u16>().ok()?..=last.parse().ok()?);
    }
    Some(cpus)
}

#[test]
fn performance_cores_are_told_by_their_second_threads() {
    let found =
        [(12, 10), (16, 8), (8, 8), (4, 8)].map(|(logical, physical)| from_hyperthreads(logical, physical));
    assert_eq!(found, [Some(2), None, None, None]);
}
