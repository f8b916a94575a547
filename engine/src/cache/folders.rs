//! The folders in which chats' caches and transcripts are kept, and their removal.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::disk::FolderLock;
use crate::file_names::name_for;

const CHATS: &str = "chats";

pub(crate) fn chat_folder(cache_dir: &Path, chat: &str) -> PathBuf {
    cache_dir.join(CHATS).join(name_for(chat))
}

/// Removes what has been kept on disk of a [chat](crate::Request::chat), for every model.
/// What cannot be removed now is left to [`sweep_chats`].
pub fn forget_chat(cache_dir: impl AsRef<Path>, chat: &str) {
    let _ = fs::remove_dir_all(chat_folder(cache_dir.as_ref(), chat));
}

/// Removes what has been kept on disk of every [chat](crate::Request::chat) but the `living`, and those that
/// another process is saving just now.
pub fn sweep_chats(cache_dir: impl AsRef<Path>, living: impl IntoIterator<Item = impl AsRef<str>>) {
    let cache_dir = cache_dir.as_ref();
    let living: HashSet<_> = living.into_iter().map(|chat| chat_folder(cache_dir, chat.as_ref())).collect();
    for folder in entries(&cache_dir.join(CHATS)) {
        if !living.contains(&folder)
            && let Some(_lock) = FolderLock::exclusive(&folder)
        {
            let _ = fs::remove_dir_all(&folder);
        }
    }
}

/// Removes those of a [chat](crate::Request::chat)'s files that were last saved longer ago than `max_age`.
pub fn expire_chat(cache_dir: impl AsRef<Path>, chat: &str, max_age: Duration) {
    for (file, metadata) in files(&chat_folder(cache_dir.as_ref(), chat)) {
        // A time in the future, after a change of the clock, must not keep a file for ever.
        let age =
            metadata.modified().ok().map(|time| time.elapsed().unwrap_or_else(|early| early.duration()));
        if age.is_none_or(|age| age > max_age) {
            remove_unless_in_use(&file, &metadata);
        }
    }
}

/// Removes the least recently saved files of all chats, down to `max_bytes`.
pub(super) fn evict(cache_dir: &Path, max_bytes: u64) {
    let mut all: Vec<_> = entries(&cache_dir.join(CHATS)).flat_map(|folder| files(&folder)).collect();
    all.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
    let mut kept = 0;
    for (file, metadata) in all {
        if kept + metadata.len() <= max_bytes || !remove_unless_in_use(&file, &metadata) {
            kept += metadata.len();
        }
    }
}

/// Gives whether the file is gone. One that has been saved again since it was `listed` stays.
fn remove_unless_in_use(file: &Path, listed: &Metadata) -> bool {
    let Some(folder) = file.parent() else { return false };
    let Some(_lock) = FolderLock::exclusive(folder) else { return false };
    if file.metadata().is_ok_and(|now| now.modified().ok() == listed.modified().ok()) {
        let _ = fs::remove_file(file);
        // Fails unless that was the chat's last file.
        let _ = fs::remove_dir(folder);
    }
    !file.exists()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    entries(folder).filter_map(|file| file.metadata().ok().map(|metadata| (file, metadata)))
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn save(cache_dir: &Path, chat: &str, name: &str, time: SystemTime) -> PathBuf {
        let file = chat_folder(cache_dir, chat).join(name);
        crate::disk::replace(&file, |file| file.write_all(b"0123456789")).unwrap();
        File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
        file
    }

    #[test]
    fn a_sweep_leaves_only_the_living_and_those_in_use() {
        let cache = tempfile::tempdir().unwrap();
        let files =
            ["living", "deleted", "busy"].map(|chat| save(cache.path(), chat, "file", SystemTime::now()));
        let lock = FolderLock::shared(&chat_folder(cache.path(), "busy"));
        sweep_chats(cache.path(), ["living"]);
        assert_eq!(files.each_ref().map(|file| file.exists()), [true, false, true]);
        drop(lock);
        sweep_chats(cache.path(), ["living"]);
        assert_eq!(files.map(|file| file.parent().unwrap().exists()), [true, false, false]);
    }

    #[test]
    fn only_the_old_files_of_the_named_chat_expire() {
        let (cache, now) = (tempfile::tempdir().unwrap(), SystemTime::now());
        let files = [
            save(cache.path(), "chat", "new", now),
            save(cache.path(), "chat", "old", now - 2 * HOUR),
            save(cache.path(), "chat", "future", now + 100 * HOUR),
            save(cache.path(), "other", "old", now - 2 * HOUR),
        ];
        expire_chat(cache.path(), "chat", HOUR);
        assert_eq!(files.map(|file| file.exists()), [true, false, false, true]);
    }

    #[test]
    fn an_eviction_spares_a_file_that_is_being_written() {
        let cache = tempfile::tempdir().unwrap();
        let idle = save(cache.path(), "idle", "file", SystemTime::now());
        let folder = chat_folder(cache.path(), "busy");
        let _lock = FolderLock::shared(&folder);
        let written = crate::disk::replace(&folder.join("file"), |file| {
            file.write_all(&[0; 100_000])?;
            evict(cache.path(), 0);
            Ok(())
        });
        assert!(written.is_ok() && folder.join("file").exists() && !idle.exists());
    }
}
