//! Keeps one process from evicting a folder that another is using.
//!
//! The lock of `chats/NAME` is the file `chats.locks/NAME`, which exists while it is held. Where no lock can be made,
//! as on a read-only disk, the work goes on without one.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

#[must_use]
pub(crate) struct FolderLock(Option<(PathBuf, Handle)>);

impl FolderLock {
    /// For using `folder`, as any number of processes may at once. It waits for an eviction that is under way.
    pub fn shared(folder: &Path) -> Self {
        Self(acquire(folder, |file| file.lock_shared().map_err(TryLockError::Error)).ok())
    }

    /// For deleting from `folder`. `None` if it is in use.
    pub fn exclusive(folder: &Path) -> Option<Self> {
        match acquire(folder, File::try_lock) {
            Err(TryLockError::WouldBlock) => None,
            held => Some(Self(held.ok())),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let Some((path, handle)) = &self.0 else { return };
        let file = handle.as_file();
        // The last holder removes the file.
        let _ = file.unlock();
        if file.try_lock().is_ok() {
            if is_at(handle, path).unwrap_or(false) {
                let _ = fs::remove_file(path);
            }
            // Closing would not release it while a child that is being started has a copy of the descriptor.
            let _ = file.unlock();
        }
    }
}

fn acquire(
    folder: &Path,
    lock: fn(&File) -> Result<(), TryLockError>,
) -> Result<(PathBuf, Handle), TryLockError> {
    let path = lock_path(folder).map_err(TryLockError::Error)?;
    loop {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let handle = file.and_then(Handle::from_file).map_err(TryLockError::Error)?;
        lock(handle.as_file())?;
        // Its last holder may have removed it between the opening and the lock.
        if is_at(&handle, &path).map_err(TryLockError::Error)? {
            return Ok((path, handle));
        }
    }
}

fn lock_path(folder: &Path) -> io::Result<PathBuf> {
    let (parent, name) = folder.parent().zip(folder.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let locks = parent.with_extension("locks");
    super::create_folder(&locks)?;
    Ok(locks.join(name))
}

fn is_at(handle: &Handle, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        found => Ok(found? == *handle),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_in_use_until_its_last_user_lets_go_and_no_lock_is_left() {
        let cache = tempfile::tempdir().unwrap();
        let folder = cache.path().join("chats/a");
        let (first, second) = (FolderLock::shared(&folder), FolderLock::shared(&folder));
        drop(first);
        assert!(FolderLock::exclusive(&folder).is_none());
        assert!(FolderLock::exclusive(&cache.path().join("chats/b")).is_some());
        drop(second);
        assert!(FolderLock::exclusive(&folder).is_some());
        assert_eq!(fs::read_dir(cache.path().join("chats.locks")).unwrap().count(), 0);
    }

    /// Windows may refuse to open a lock that is being removed, which costs only the protection.
    #[cfg(unix)]
    #[test]
    fn nobody_uses_a_folder_while_it_is_evicted() {
        use std::sync::atomic::{AtomicUsize, Ordering};
        use std::thread;

        let cache = tempfile::tempdir().unwrap();
        let (folder, users) = (cache.path().join("chats/a"), AtomicUsize::new(0));
        let work = || {
            for _ in 0..300 {
                let lock = FolderLock::shared(&folder);
                users.fetch_add(1, Ordering::SeqCst);
                thread::yield_now();
                users.fetch_sub(1, Ordering::SeqCst);
                drop(lock);
                if let Some(_lock) = FolderLock::exclusive(&folder) {
                    assert_eq!(users.load(Ordering::SeqCst), 0);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(work);
            }
        });
    }
}
