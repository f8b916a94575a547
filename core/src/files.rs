//! Writing files so that a crash leaves the old content or the new, never a mixture.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// Creates or replaces `path` with what `fill` writes.
pub(crate) fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(Error::file("write", path))?;
    fill(file.as_file_mut())?;
    file.as_file().sync_all().map_err(Error::file("write", path))?;
    persist(file.into_temp_path(), path)
}

/// Gives a temporary file its lasting name.
pub(crate) fn persist(temporary: TempPath, path: &Path) -> Result<()> {
    // `TempPath::persist` cannot replace an open file on Windows.
    let kept = temporary.keep().map_err(|failed| Error::file("write", path)(failed.error))?;
    rename(&kept, path).map_err(|cause| {
        fs::remove_file(&kept).ok();
        Error::file("write", path)(cause)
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
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", path)(error)),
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
