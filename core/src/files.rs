//! Writing files so that a crash leaves the old content or the new, never a mixture.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use bezel_engine::Cancel;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, ErrorCode, Result};

/// How often a write that the disk refused is tried again.
pub(crate) const RETRY_EVERY: Duration = Duration::from_secs(1);

/// Creates or replaces `path` with what `fill` writes.
pub(crate) fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = temporary_in(folder).map_err(write_error(path))?;
    fill(file.as_file_mut())?;
    file.as_file().sync_all().map_err(write_error(path))?;
    persist(file.into_temp_path(), path)
}

/// A new file in `folder`, which is created if need be, and then closed to other users.
pub(crate) fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(refused_write)?;
    // Its error would name the temporary file, and so differ each time.
    NamedTempFile::new_in(folder).map_err(|cause| refused_write(cause.kind().into()))
}

/// Finds out whether `folder` takes a new file, by writing one.
pub(crate) fn try_writing_in(folder: &Path) -> io::Result<()> {
    // More than a file system keeps inside a file's own entry.
    temporary_in(folder)?.write_all(&[0; 4096])
}

/// Whether the disk is full or read-only, so that the same write may succeed later.
pub(crate) fn is_unwritable(error: &Error) -> bool {
    matches!(error.code, ErrorCode::DiskFull | ErrorCode::ReadOnly)
}

/// Calls `is_saved` on a thread of its own, until it is true or `owner` has been dropped.
pub(crate) fn retry_until<T: Send + Sync + 'static>(owner: &Arc<T>, is_saved: fn(&T) -> bool) {
    let owner = Arc::downgrade(owner);
    thread::spawn(move || {
        loop {
            thread::sleep(RETRY_EVERY);
            if owner.upgrade().is_none_or(|owner| is_saved(&owner)) {
                return;
            }
        }
    });
}

/// Gives the SHA-256 of what was copied, in hexadecimal.
pub(crate) fn copy_and_hash(
    mut source: impl Read,
    mut destination: impl Write,
    cancel: &Cancel,
) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while !cancel.is_cancelled() {
        let count = source.read(&mut buffer)?;
        if count == 0 {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(&buffer[..count]);
        destination.write_all(&buffer[..count])?;
    }
    Err(io::ErrorKind::Interrupted.into())
}

/// For `map_err`.
pub(crate) fn write_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::file("write", path)(refused_write(cause))
}

/// To the user, a folder without permission to write is read-only.
fn refused_write(cause: io::Error) -> io::Error {
    match cause.kind() {
        io::ErrorKind::PermissionDenied => io::Error::new(io::ErrorKind::ReadOnlyFilesystem, cause),
        _ => cause,
    }
}

/// Gives a temporary file its lasting name.
pub(crate) fn persist(temporary: TempPath, path: &Path) -> Result<()> {
    // `TempPath::persist` cannot replace an open file on Windows.
    let kept = temporary.keep().map_err(|failed| write_error(path)(failed.error))?;
    rename(&kept, path).map_err(|cause| {
        fs::remove_file(&kept).ok();
        write_error(path)(cause)
    })
}

/// Windows can refuse while either file is open elsewhere, as it briefly is in a virus scanner or another Bezel.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    const PATIENCE: Duration = Duration::from_secs(5);
    const PAUSE: Duration = Duration::from_millis(20);

    let is_in_use = |error: &io::Error| {
        cfg!(windows) && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
    };
    let started = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) && started.elapsed() < PATIENCE => thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |file| file.write_all(bytes).map_err(Error::file("write", path)))
}

/// Deletes a file or a folder that may be gone already.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::file("delete", path)(refused_write(error)))
        }
        _ => Ok(()),
    }
}

#[test]
fn a_file_is_replaced_although_a_reader_has_it_open() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    replace(&path, b"old").unwrap();
    let reader = File::open(&path).unwrap();
    let replaced = replace_with(&path, |file| {
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(300));
            drop(reader);
        });
        file.write_all(b"new").map_err(Error::file("write", &path))
    });
    assert_eq!((replaced, fs::read(&path).unwrap()), (Ok(()), b"new".to_vec()));
}

#[test]
fn a_file_that_cannot_take_its_place_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let taken = folder.path().join("taken");
    fs::create_dir_all(taken.join("by a folder")).unwrap();
    assert!(replace(&taken, b"new").unwrap_err().message.contains("taken"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
