//! Notices a driver that took the process down, which no error can report.
//!
//! A marker is a file that is there while a driver is at risky work, with a byte for each try that never ended.
//! Its writer holds a lock on it, so one that is not locked has outlived its process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::disk;

/// A process that was only killed leaves a marker too, so the first counts for less than the second in a row.
const FIRST_COUNTS_FOR: Duration = Duration::from_secs(60 * 60);
const LATER_COUNT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// With no cache folder, it marks nothing.
pub(super) struct CrashMarker(Option<PathBuf>);

impl CrashMarker {
    /// `task` tells the work from any other.
    pub fn new(cache_dir: Option<&Path>, task: &str) -> Self {
        Self(cache_dir.map(|folder| super::record_path(folder, task, "crash")))
    }

    pub fn has_crashed(&self) -> bool {
        let read = |path: &PathBuf| -> io::Result<bool> {
            let file = File::open(path)?;
            file.try_lock_shared()?;
            let metadata = file.metadata()?;
            let age = metadata.modified()?.elapsed().unwrap_or_default();
            Ok(match metadata.len() {
                0 => false,
                1 => age < FIRST_COUNTS_FOR,
                _ => age < LATER_COUNT_FOR,
            })
        };
        self.0.as_ref().is_some_and(|path| read(path).unwrap_or(false))
    }

    /// Runs `work`, and leaves the marker only if the process ends meanwhile.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> T {
        // A folder that cannot be written, or another process at the same work, costs only the protection.
        let _held = self.0.as_deref().and_then(|path| Held::set(path).ok());
        work()
    }
}

struct Held<'a> {
    path: &'a Path,
    _lock: File,
}

impl<'a> Held<'a> {
    fn set(path: &'a Path) -> io::Result<Self> {
        disk::create_folder(path.parent().unwrap_or(path))?;
        // Windows locks a file only if it may be read or overwritten.
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        file.try_lock()?;
        file.write_all(b"!")?;
        Ok(Self { path, _lock: file })
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path);
    }
}

#[cfg(test)]
impl CrashMarker {
    /// As a process would that died this long ago: its lock goes, and the file stays.
    pub fn crash(&self, ago: Duration) {
        let path = self.0.as_ref().unwrap();
        let left = self.guard(|| fs::read(path).unwrap());
        fs::write(path, left).unwrap();
        let file = File::options().write(true).open(path).unwrap();
        file.set_modified(std::time::SystemTime::now() - ago).unwrap();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_ends_or_is_under_way_is_no_crash() {
        let folder = tempfile::tempdir().unwrap();
        let marker = CrashMarker::new(Some(folder.path()), "open");
        assert!(!marker.guard(|| marker.has_crashed()) && !marker.has_crashed());

        marker.crash(Duration::ZERO);
        assert!(marker.has_crashed() && !CrashMarker::new(Some(folder.path()), "list").has_crashed());
        marker.guard(|| ());
        assert!(!marker.has_crashed());
    }

    #[test]
    fn work_goes_on_where_no_marker_can_be_written() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let marker = CrashMarker::new(Some(file.path()), "open");
        assert_eq!((marker.guard(|| 7), marker.has_crashed()), (7, false));
    }

    #[test]
    fn a_second_crash_in_a_row_counts_for_longer() {
        let folder = tempfile::tempdir().unwrap();
        let marker = CrashMarker::new(Some(folder.path()), "open");
        let survives_after = |time| {
            marker.crash(2 * time);
            marker.has_crashed()
        };
        assert_eq!(
            [FIRST_COUNTS_FOR, FIRST_COUNTS_FOR, LATER_COUNT_FOR].map(survives_after),
            [false, true, false]
        );
    }
}
