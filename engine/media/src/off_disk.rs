//! Opening a file of which nothing may be written to a disk, not even to a temporary file with no name.

use std::cell::Cell;
use std::fs::File;
use std::path::PathBuf;

use crate::error::Cause;

thread_local! {
    /// All that is kept of a file, and of the files inside it, is collected on the thread that opens it.
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

/// Whatever `open` would put into a temporary file stays in memory.
pub(crate) fn run<T>(open: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ON.set(self.0);
        }
    }
    let _restore = Restore(IS_ON.replace(true));
    open()
}

pub(crate) fn is_on() -> bool {
    IS_ON.get()
}

/// A file in memory, and the path by which ffmpeg finds it for as long as it is open.
#[cfg(target_os = "linux")]
pub(crate) fn video_file(bytes: &[u8]) -> Result<(File, PathBuf), Cause> {
    use std::io::{self, Write};
    use std::os::fd::AsRawFd;

    use rustix::fs::{MemfdFlags, memfd_create};

    let mut file = File::from(memfd_create("video", MemfdFlags::CLOEXEC).map_err(io::Error::from)?);
    file.write_all(bytes)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file, path.into()))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn video_file(_: &[u8]) -> Result<(File, PathBuf), Cause> {
    let cause = "is a video, which on this system cannot be read without a copy on the disk";
    Err(Cause::FromChild(crate::MediaErrorKind::Unsupported, cause.into()))
}

#[test]
fn a_spool_stays_in_memory_only_meanwhile() {
    let bytes = vec![7; 100_000];
    let held = || crate::spool::Spool::copy_of(&bytes[..]).unwrap().memory_bytes();
    assert!(run(held) >= bytes.len());
    assert!(held() < 1000);
}
