//! One model's files, pinned to a commit, and their places in a Hugging Face cache.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::library::error::{At, Result};
use crate::library::files::{create_parent, remove_if_present, size_of};
use crate::library::gguf_name::GgufName;
use crate::library::hub::{MAX_FILE_BYTES, RemoteFile, is_hash, is_portable};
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
    /// No file is trusted until it has been hashed again.
    #[serde(default)]
    pub repairing: bool,
    /// Other caches that hold some of its bytes, which are copied instead of fetched.
    #[serde(default)]
    pub former_roots: Vec<PathBuf>,
    /// Where the model was before it was updated or moved, for a choice that was saved then.
    #[serde(default)]
    pub former_paths: Vec<PathBuf>,
}

impl Plan {
    pub fn new(reference: Reference, commit: String, root: PathBuf, files: Vec<RemoteFile>) -> Self {
        let (former_roots, former_paths) = Default::default();
        Self { reference, commit, root, files, finished: false, repairing: false, former_roots, former_paths }
    }

    /// Whether a plan that was read from a file can be followed, and keeps within its cache.
    pub fn is_valid(&self) -> bool {
        let is_sound =
            |file: &RemoteFile| is_hash(&file.hash) && is_portable(&file.path) && file.size <= MAX_FILE_BYTES;
        Reference::from_name(&self.name()).is_some_and(|read| read.repo == self.reference.repo)
            && is_hash(&self.commit)
            && self.former_roots.iter().chain([&self.root]).all(|root| root.is_absolute())
            && !self.files.is_empty()
            && self.files.iter().all(is_sound)
    }

    /// Whether the two are records of one download, at whatever stage.
    pub fn is(&self, other: &Self) -> bool {
        self.reference == other.reference && self.commit == other.commit
    }

    pub fn name(&self) -> String {
        self.reference.to_string()
    }

    pub fn is_asked_by(&self, reference: &Reference) -> bool {
        reference.asks_for(&self.reference, Some(&self.commit), self.lead().name())
    }

    /// Whether it is a drafter from among a repo's models, which the repo's name alone does not mean.
    pub fn is_aside(&self) -> bool {
        GgufName::parse(&self.lead().path).is_some_and(|name| {
            name.is_aside_in(&self.reference.repo) && self.reference.variant.as_deref() == Some(name.stem)
        })
    }

    /// Sends it to another cache. What has arrived follows when it is carried out.
    pub fn move_to(&mut self, root: &Path) {
        if self.root != root {
            if self.repairing {
                self.former_paths.push(self.model_path());
            }
            self.former_roots.retain(|former| former != root);
            self.former_roots.push(std::mem::replace(&mut self.root, root.to_owned()));
        }
    }

    /// The same files in each of the former caches.
    pub fn former_copies(&self) -> impl Iterator<Item = Self> {
        let copy = |root: &PathBuf| Self { root: root.clone(), former_roots: Vec::new(), ..self.clone() };
        self.former_roots.iter().map(copy)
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
        self.finished && self.damage().is_none()
    }

    /// What is wrong with the files, as far as their sizes show.
    pub fn damage(&self) -> Option<String> {
        self.files.iter().find_map(|file| match size_of(&self.link(file)) {
            None => Some(format!("Its file {} is missing.", file.name())),
            Some(size) if size == file.size => None,
            Some(size) => {
                Some(format!("Its file {} has {size} bytes instead of {}.", file.name(), file.size))
            }
        })
    }

    /// What its files take on disk, sound or not.
    pub fn bytes_taken(&self) -> u64 {
        let places = |file| [self.blob(file), self.link(file), self.part(file)];
        self.files.iter().filter_map(|file| places(file).iter().find_map(|path| size_of(path))).sum()
    }

    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    /// The disk is the only record of progress, so a kill at any moment leaves it true.
    pub fn bytes_on_disk(&self) -> u64 {
        let former: Vec<_> = self.former_copies().collect();
        let most = |file| former.iter().chain([self]).map(|copy| copy.bytes_of(file)).max();
        self.files.iter().filter_map(most).sum()
    }

    /// What has yet to be written into its own cache.
    pub fn bytes_missing(&self) -> u64 {
        self.files.iter().map(|file| file.size - self.bytes_of(file)).sum()
    }

    pub fn bytes_of(&self, file: &RemoteFile) -> u64 {
        match self.whole(file) {
            Some(_) => file.size,
            None => size_of(&self.part(file)).unwrap_or(0).min(file.size),
        }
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

    pub fn link(&self, file: &RemoteFile) -> PathBuf {
        let mut link = self.snapshot();
        link.extend(self.place(file));
        link
    }

    /// The parts of a file's path in the snapshot. A projector that the repo keeps at its top goes beside the
    /// model, where the engine looks for it.
    fn place<'a>(&'a self, file: &'a RemoteFile) -> Vec<&'a str> {
        let folder = if GgufName::parse(&file.path).is_some() { self.lead().folder() } else { file.folder() };
        folder.split('/').filter(|part| !part.is_empty()).chain([file.name()]).collect()
    }

    /// Shows the verified blobs under their names, the model's own last.
    pub fn publish(&self, makes_symlinks: bool) -> Result<()> {
        for file in self.files.iter().rev() {
            let (blob, link) = (self.blob(file), self.link(file));
            let depth = 1 + self.place(file).len();
            let target: PathBuf = std::iter::repeat_n("..", depth).chain(["blobs", &file.hash]).collect();
            if size_of(&blob) != Some(file.size) || fs::read_link(&link).is_ok_and(|old| old == target) {
                continue;
            }
            create_parent(&link)?;
            remove_if_present(&link)?;
            // Windows allows symbolic links only in developer mode, and exFAT has no links at all. On a network
            // share one may be made that cannot be followed, and Wine reports success and makes none.
            if !makes_symlinks || symlink(&target, &link).is_err() || size_of(&link) != Some(file.size) {
                remove_if_present(&link)?;
                fs::hard_link(&blob, &link).or_else(|_| crate::files::rename(&blob, &link)).at(&link)?;
            }
        }
        self.name_commit()
    }

    /// An existing ref stays: another program may rely on files in its snapshot that Bezel does not fetch.
    pub fn name_commit(&self) -> Result<()> {
        let ref_path = self.ref_path();
        if self.reference.revision() != self.commit && size_of(&ref_path).unwrap_or(0) == 0 {
            create_parent(&ref_path)?;
            fs::write(&ref_path, &self.commit).at(&ref_path)?;
        }
        Ok(())
    }

    pub fn lead(&self) -> &RemoteFile {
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
