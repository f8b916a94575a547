//! The user's choices: where models are kept and looked for, and the token.

use std::fs;
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use super::Library;
use super::discovery::{Source, examine, is_drafter, search};
use super::error::{At, LibraryError, Result};
use super::hub::TokenSource;
use super::ledger::Records;

/// Where models go and come from, and what room there is for them.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Storage {
    pub download_folder: PathBuf,
    /// False once the user has chosen another than the Hugging Face cache.
    pub is_default: bool,
    pub added_folders: Vec<PathBuf>,
    pub free_bytes: Option<u64>,
    pub token: Option<TokenSource>,
}

impl Library {
    pub fn storage(&self) -> Result<Storage> {
        let records = self.context.ledger.read()?;
        let download_folder = self.download_folder(&records);
        Ok(Storage {
            free_bytes: (self.context.free_bytes)(&download_folder),
            download_folder,
            is_default: records.download_folder.is_none(),
            token: self.context.tokens.source(&records),
            added_folders: records.added_folders,
        })
    }

    /// Where new downloads go; `None` is the Hugging Face cache. Earlier ones stay where they are, and listed.
    pub fn set_download_folder(&self, folder: Option<&Path>) -> Result<()> {
        let folder = folder.map(|folder| path::absolute(folder).at(folder)).transpose()?;
        if let Some(folder) = &folder {
            fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).at(folder)?;
        }
        self.context.ledger.update(|records| {
            records.download_folder = folder;
            Ok(())
        })
    }

    /// Lists the models in a folder from now on, and returns their paths. A `.gguf` file will do too.
    pub fn add_folder(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let folder = fs::metadata(folder).and_then(|_| path::absolute(folder)).at(folder)?;
        let (mut usable, mut problem) = (Vec::new(), None);
        for found in search(&folder, Source::Folder) {
            match examine(&found.path) {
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
