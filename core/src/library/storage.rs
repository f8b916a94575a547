//! The user's choices: where models are kept and looked for, and the token.

use std::fs;
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use super::discovery::examine;
use super::drafters::is_drafter;
use super::error::{At, LibraryError, Result};
use super::files::entries;
use super::hub::TokenSource;
use super::ledger::Records;
use super::model::Source;
use super::walk::search;
use super::{Context, Library};

/// Where models go and come from, and what room there is for them.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Storage {
    pub download_folder: PathBuf,
    /// False once the user has chosen another than the Hugging Face cache.
    pub is_default: bool,
    /// False while the download folder is gone, as when its drive is unplugged.
    pub is_available: bool,
    pub added_folders: Vec<PathBuf>,
    pub free_bytes: Option<u64>,
    pub token: Option<TokenSource>,
}

impl Library {
    pub fn storage(&self) -> Result<Storage> {
        let records = self.context.ledger.read()?;
        let download_folder = self.download_folder(&records);
        let is_available = self.context.require_folder(&download_folder, &records).is_ok();
        Ok(Storage {
            free_bytes: (self.context.free_bytes)(&download_folder).filter(|_| is_available),
            is_available,
            download_folder,
            is_default: records.download_folder.is_none(),
            token: self.context.tokens.source(&records),
            added_folders: records.added_folders,
        })
    }

    /// Where downloads go; `None` is the Hugging Face cache. Finished ones stay where they are, and listed.
    /// Unfinished ones move when they resume.
    pub fn set_download_folder(&self, folder: Option<&Path>) -> Result<()> {
        let folder = folder.map(|folder| path::absolute(folder).at(folder)).transpose()?;
        if let Some(folder) = &folder {
            fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).at(folder)?;
            mark(folder)?;
        }
        self.change_downloads(|records| {
            records.download_folder = folder;
            let root = self.download_folder(records);
            for plan in records.plans.iter_mut().filter(|plan| !plan.finished) {
                plan.move_to(&root);
            }
        })
    }

    /// Lists the models in a folder from now on, and returns their paths. A `.gguf` file will do too.
    pub fn add_folder(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let folder = fs::metadata(folder).and_then(|_| path::absolute(folder)).at(folder)?;
        let (mut usable, mut problem) = (Vec::new(), None);
        for found in search(&folder, Source::Folder) {
            match found.fault.map_or_else(|| examine(&found.path), |fault| Err(fault.message)) {
                Ok(_) => usable.push(found.path),
                Err(_) if is_drafter(&found.path) => usable.push(found.path),
                Err(error) => problem = problem.or(Some(error)),
            }
        }
        if usable.is_empty() {
            let cause = problem.unwrap_or_else(|| {
                "Bezel looks for .gguf files, and for safetensors with a config.json.".into()
            });
            return Err(LibraryError::invalid(cause)
                .about(format_args!("No usable model is in {}", folder.display())));
        }
        self.context.ledger.update(|records| {
            if !records.added_folders.contains(&folder) {
                records.added_folders.push(folder);
            }
            Ok(usable)
        })
    }

    /// Stops listing a folder. Nothing in it is touched.
    pub fn forget_folder(&self, folder: &Path) -> Result<()> {
        let folder = path::absolute(folder).at(folder)?;
        self.context.ledger.update(|records| {
            match records.added_folders.extract_if(.., |added| *added == folder).count() {
                0 => Err(LibraryError::invalid(format!(
                    "{} is not among the added folders.",
                    folder.display()
                ))),
                _ => Ok(()),
            }
        })
    }

    /// Keeps a token in the system's keychain, or in memory where there is none. `None` forgets it.
    pub(crate) fn set_token(&self, token: Option<&str>) -> Result<()> {
        match token {
            Some(token) => self.context.tokens.save(token, &self.context.ledger),
            None => self.context.tokens.forget(&self.context.ledger),
        }
    }

    pub(super) fn download_folder(&self, records: &Records) -> PathBuf {
        records.download_folder.clone().unwrap_or_else(|| self.home.models().to_owned())
    }
}

impl Context {
    /// Refuses a folder for downloads that is gone. To make it again would fill the disk under its mount point.
    pub(super) fn require_folder(&self, root: &Path, records: &Records) -> Result<()> {
        // A mount point outlasts its drive, but is then empty.
        let is_emptied = || records.plans.iter().any(|plan| plan.root == root) && entries(root).is_empty();
        let is_gone = match root == self.cache {
            // An absent cache has been cleared, unless it is a link to another drive.
            true => root.ancestors().any(|folder| folder.is_symlink() && !folder.exists()),
            false => !root.is_dir() || is_emptied(),
        };
        if is_gone { Err(LibraryError::folder_is_gone(root)) } else { Ok(()) }
    }
}

/// Keeps a folder for downloads from being empty, with what a download would make there anyway.
pub(super) fn mark(folder: &Path) -> Result<()> {
    let locks = folder.join(".locks");
    fs::create_dir_all(&locks).at(&locks)
}
