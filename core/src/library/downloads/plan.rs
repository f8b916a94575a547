//! One model's files, pinned to a commit, and their places in a Hugging Face cache.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::library::error::{At, Result};
use crate::library::files::{create_parent, remove_if_present, size_of};
use crate::library::gguf_name::GgufName;
use crate::library::hub::RemoteFile;
use crate::library::reference::Reference;

#[derive(Clone, Deserialize, Serialize)]
pub(in crate::library) struct Plan {
    pub reference: Reference,
    pub commit: String,
    /// The cache that it goes into.
    pub root: PathBuf,
    /// The file that opens the model comes first.
    pub files: Vec<RemoteFile>,
    pub finished: bool,
}

impl Plan {
    pub fn name(&self) -> String {
        self.reference.to_string()
    }

    pub fn is_asked_by(&self, reference: &Reference) -> bool {
        reference.asks_for(&self.reference, Some(&self.commit), self.lead().name())
    }

    /// What the engine is given.
    pub fn model_path(&self) -> PathBuf {
        match GgufName::parse(&self.lead().path) {
            Some(_) => self.link(self.lead()),
            None => self.snapshot(),
        }
    }

    /// False too when someone has since cleared the cache, or unplugged its drive.
    pub fn is_ready(&self) -> bool {
        self.finished && self.files.iter().all(|file| size_of(&self.link(file)) == Some(file.size))
    }

    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    /// The disk is the only record of progress, so a kill at any moment leaves it true.
    pub fn bytes_on_disk(&self) -> u64 {
        let bytes = |file: &RemoteFile| match self.whole(file) {
            Some(_) => file.size,
            None => size_of(&self.part(file)).unwrap_or(0).min(file.size),
        };
        self.files.iter().map(bytes).sum()
    }

    /// Where a copy of the right size already is. Without links, that is in the snapshot.
    pub fn whole(&self, file: &RemoteFile) -> Option<PathBuf> {
        [self.blob(file), self.link(file)].into_iter().find(|path| size_of(path) == Some(file.size))
    }

    pub fn repo_folder(&self) -> PathBuf {
        self.root.join(self.folder_name())
    }

    pub fn snapshot(&self) -> PathBuf {
        self.repo_folder().join("snapshots").join(&self.commit)
    }

    /// The file that says which commit the revision stands for.
    pub fn ref_path(&self) -> PathBuf {
        self.repo_folder().join("refs").join(self.reference.revision())
    }

    pub fn blob(&self, file: &RemoteFile) -> PathBuf {
        self.repo_folder().join("blobs").join(&file.hash)
    }

    pub fn part(&self, file: &RemoteFile) -> PathBuf {
        self.blob(file).with_extension("incomplete")
    }

    /// The lock that Python's client also takes, so that the two never write one blob at once.
    pub fn blob_lock(&self, file: &RemoteFile) -> PathBuf {
        self.root.join(".locks").join(self.folder_name()).join(&file.hash).with_extension("lock")
    }

    /// Always beside the model, where the engine looks for a projector that the repo keeps at its top.
    pub fn link(&self, file: &RemoteFile) -> PathBuf {
        self.snapshot().join(self.lead().folder()).join(file.name())
    }

    /// Shows the verified blobs under their names, the model's own last.
    pub fn publish(&self) -> Result<()> {
        for file in self.files.iter().rev() {
            let (blob, link) = (self.blob(file), self.link(file));
            if !blob.exists() || (link.is_symlink() && size_of(&link) == Some(file.size)) {
                continue;
            }
            create_parent(&link)?;
            remove_if_present(&link)?;
            let depth = 2 + Path::new(self.lead().folder()).components().count();
            let target: PathBuf = std::iter::repeat_n("..", depth).chain(["blobs", &file.hash]).collect();
            // Windows allows symbolic links only in developer mode, and exFAT has no links at all.
            (symlink(&target, &link).or_else(|_| fs::hard_link(&blob, &link)))
                .or_else(|_| fs::rename(&blob, &link))
                .at(&link)?;
        }
        // An existing ref stays: another program may rely on files in its snapshot that Bezel does not fetch.
        let ref_path = self.ref_path();
        if self.reference.revision() != self.commit && size_of(&ref_path).unwrap_or(0) == 0 {
            create_parent(&ref_path)?;
            fs::write(&ref_path, &self.commit).at(&ref_path)?;
        }
        Ok(())
    }

    fn lead(&self) -> &RemoteFile {
        &self.files[0]
    }

    fn folder_name(&self) -> String {
        hf_hub::Repo::model(self.reference.repo.clone()).folder_name()
    }
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(target, link);
}
