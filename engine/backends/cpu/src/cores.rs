//! How many threads are worth running.

use std::collections::HashSet;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::thread;

/// Physical performance cores. A second thread on a core adds no arithmetic units, and every
/// operation would wait for the share of an efficiency core.
pub fn performance_cores() -> usize {
    let found = if cfg!(target_os = "macos") { from_sysctl() } else { from_sysfs(Path::new("/sys/devices")) };
    let allowed = thread::available_parallelism().map_or(1, NonZero::get);
    found.unwrap_or_else(num_cpus::get_physical).clamp(1, allowed)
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
