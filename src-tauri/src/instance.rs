//! One Bezel per data folder. A second one hands its arguments to the first and leaves.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericNamespaced, Listener, ListenerOptions, Stream};

use crate::launch::Launch;

/// A socket has no owner on some systems. This file does, so the request travels in it and the socket only rings.
const REQUEST: &str = "instance.request";

pub struct Instance {
    /// The system releases it however the process ends. `None` on a disk that has none and takes no new file.
    lock: Option<File>,
    bell: Option<Listener>,
    request: PathBuf,
}

/// `None` when a running Bezel has been told instead.
pub fn claim(folder: &Path, launch: &Launch) -> io::Result<Option<Instance>> {
    let naming = |cause: io::Error| io::Error::new(cause.kind(), format!("{}: {cause}", folder.display()));
    let request = folder.join(REQUEST);
    let Some(lock) = open_lock(folder).map_err(naming)? else {
        return Ok(Some(Instance { lock: None, bell: None, request }));
    };
    let mut hasher = DefaultHasher::new();
    folder.canonicalize().map_err(naming)?.hash(&mut hasher);
    let name = format!("bezel-{:016x}.sock", hasher.finish()).to_ns_name::<GenericNamespaced>()?;

    // The holder of the lock may be just starting, or just leaving.
    for _ in 0..50 {
        if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            let bell = ListenerOptions::new().name(name).try_overwrite(true).create_sync().ok();
            return Ok(Some(Instance { lock: Some(lock), bell, request }));
        }
        fs::write(&request, serde_json::to_vec(launch)?).map_err(naming)?;
        if Stream::connect(name.borrow()).is_ok() {
            return Ok(None);
        }
        thread::sleep(Duration::from_millis(100));
    }
    Err(naming(io::Error::other("another Bezel is using this folder, and does not answer")))
}

/// A full or read-only disk must not keep the chats from being read.
fn open_lock(folder: &Path) -> io::Result<Option<File>> {
    use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let path = folder.join("instance.lock");
    match fs::create_dir_all(folder).and_then(|()| File::create(&path)) {
        Err(error)
            if matches!(
                error.kind(),
                PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull
            ) =>
        {
            Ok(File::open(path).ok())
        }
        lock => lock.map(Some),
    }
}

impl Instance {
    /// Calls `on_launch` with the arguments of each later launch.
    pub fn listen(self, on_launch: impl Fn(Launch) + Send + 'static) {
        let Self { lock, bell, request } = self;
        std::mem::forget(lock);
        thread::spawn(move || {
            for _ring in bell.iter().flat_map(Listener::incoming) {
                if let Ok(launch) = fs::read(&request) {
                    fs::remove_file(&request).ok();
                    on_launch(serde_json::from_slice(&launch).unwrap_or_default());
                }
            }
        });
    }
}
