//! The files that a folder holds now.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bezel_engine::Cancel;
use ignore::WalkBuilder;

use crate::error::{Error, ErrorCode, Result};

/// A whole disk, chosen by mistake, is refused in seconds.
const MOST_FILES: usize = 200_000;

pub(super) struct Found {
    /// Within the folder, with forward slashes.
    pub name: String,
    pub bytes: i64,
    pub stamp: String,
    /// Why it could not be listed. It may then be a subfolder.
    pub problem: Option<String>,
    /// It may lead to a drive that is unplugged.
    pub is_dead_link: bool,
}

/// By name. Hidden and ignored files, and links that lead back into the folder, are left out.
pub(super) fn walk(folder: &Path, skipped_folders: &[PathBuf], cancel: &Cancel) -> Result<Vec<Found>> {
    let (root, skipped) = (folder.to_owned(), skipped_folders.to_vec());
    let entries = WalkBuilder::new(folder)
        .follow_links(true)
        // Only the folder's own rules count, and they do whether or not it is a repository.
        .parents(false)
        .git_global(false)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            let is_clutter = entry.file_name().to_str().is_some_and(is_clutter);
            let is_echo = entry.path_is_symlink() && leads_back(entry.path(), &root);
            !is_clutter && !is_echo && skipped.iter().all(|folder| folder != entry.path())
        })
        .build();

    let mut found = Vec::new();
    for entry in entries {
        cancel.check().map_err(|_| Error::cancelled())?;
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() => {
                let (name, bytes) = (name_within(folder, &path), metadata.len() as i64);
                let is_named = path.strip_prefix(folder).is_ok_and(|within| within.to_str().is_some());
                let problem =
                    (!is_named).then(|| format!("{name} has a name that is not Unicode. Rename it"));
                found.push(Found { name, bytes, stamp: stamp(&metadata), problem, is_dead_link: false });
            }
            Ok(_) => {}
            Err(error) => found.extend(unlisted(folder, &error)),
        }
        if found.len() > MOST_FILES {
            let message =
                format!("{} holds over {MOST_FILES} files. Choose a folder inside it.", folder.display());
            return Err(Error::new(ErrorCode::Refused, message));
        }
    }
    Ok(found)
}

/// What Office and Windows leave beside documents, where it has lost its hidden attribute.
fn is_clutter(name: &str) -> bool {
    name.starts_with("~$") || ["Thumbs.db", "desktop.ini", "__MACOSX"].contains(&name)
}

/// Its files are found by their own names, or it would take in all that lies around the folder.
fn leads_back(link: &Path, folder: &Path) -> bool {
    dunce::canonicalize(link).is_ok_and(|target| target.starts_with(folder) || folder.starts_with(target))
}

fn unlisted(folder: &Path, error: &ignore::Error) -> Option<Found> {
    let (path, cause) = match error {
        ignore::Error::WithDepth { err, .. } => return unlisted(folder, err),
        ignore::Error::WithPath { path, err } => (path, err.io_error()?.kind()),
        _ => return None,
    };
    let (name, is_dead_link) = (name_within(folder, path), path.is_symlink() && !path.exists());
    let problem = Some(format!("{name} cannot be read: {cause}"));
    let has_just_gone = cause == io::ErrorKind::NotFound && !is_dead_link;
    (!has_just_gone).then_some(Found { name, bytes: 0, stamp: String::new(), problem, is_dead_link })
}

fn name_within(folder: &Path, path: &Path) -> String {
    let steps = path.strip_prefix(folder).unwrap_or(path).iter().map(|step| step.to_string_lossy());
    steps.collect::<Vec<_>>().join("/")
}

fn stamp(metadata: &Metadata) -> String {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{} {} {}", metadata.len(), modified.unwrap_or_default().as_nanos(), changed(metadata))
}

/// Unlike the time of modification, no program can set this back.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{}", metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> String {
    String::new()
}

/// Which file system it is on.
#[cfg(unix)]
pub(super) fn device(metadata: &Metadata) -> i64 {
    std::os::unix::fs::MetadataExt::dev(metadata) as i64
}

/// Here a drive that is unplugged leaves no empty folder behind.
#[cfg(not(unix))]
pub(super) fn device(_: &Metadata) -> i64 {
    0
}

/// Whether reading it would have a cloud service download it.
#[cfg(windows)]
pub(super) fn is_placeholder(metadata: &Metadata) -> bool {
    const OFFLINE: u32 = 0x1000;
    const RECALL_ON_OPEN: u32 = 0x4_0000;
    const RECALL_ON_DATA_ACCESS: u32 = 0x40_0000;
    std::os::windows::fs::MetadataExt::file_attributes(metadata)
        & (OFFLINE | RECALL_ON_OPEN | RECALL_ON_DATA_ACCESS)
        != 0
}

#[cfg(target_os = "macos")]
pub(super) fn is_placeholder(metadata: &Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
}

#[cfg(not(any(windows, target_os = "macos")))]
pub(super) fn is_placeholder(_: &Metadata) -> bool {
    false
}
