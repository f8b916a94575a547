//! From what a user typed to a path that the engine can load.

use std::path::{self, Path, PathBuf};

use bezel_engine::Cancel;

use super::downloads::{Download, Plan};
use super::error::{At, LibraryError, Reason, Result};
use super::reference::{Reference, hub_path};
use super::{Library, catalogue};

impl Library {
    /// Finds a folder, a `.gguf` file or a hub model on disk, with no request. `None` is a hub model that has
    /// yet to be downloaded.
    pub(crate) fn find(&self, model: &str) -> Result<Option<PathBuf>> {
        let path = Path::new(model);
        if path.exists() {
            // Not canonical: in a cache, the links' names and neighbours are what makes the model.
            return path::absolute(path).map(Some).at(path);
        }
        let missing = || {
            let message = format!(
                "There is no file or folder named {model}. A model is a folder, a .gguf file, a repo on the hub \
                 (hf.co/owner/name) or one of: {}.",
                catalogue::ids()
            );
            LibraryError::new(Reason::NotFound, message)
        };
        if let Some(found) = self.in_other_app(model)? {
            return found
                .fault
                .map_or(Ok(Some(found.path)), |fault| Err(LibraryError::invalid(fault.message)));
        }
        let endpoint = self.context.endpoint()?;
        for reference in self.references(model).map_err(|_| missing())? {
            if let Some(found) = self.on_disk(&reference)? {
                return Ok(Some(found.path));
            }
        }
        if looks_local(model, &endpoint) { Err(missing()) } else { Ok(None) }
    }

    /// Where the model that was at `path` is now, if it has since been updated or moved.
    pub(crate) fn successor(&self, path: &Path) -> Option<PathBuf> {
        let plans = self.context.ledger.read().ok()?.plans;
        let is_current = plans.iter().any(|plan| plan.model_path() == path);
        let heir = plans.iter().find(|plan| plan.finished && plan.former_paths.iter().any(|it| it == path));
        heir.filter(|_| !is_current).map(Plan::model_path)
    }

    /// Like [`find`](Self::find), but downloads a hub model that is absent.
    pub fn locate(
        &self,
        model: &str,
        cancel: &Cancel,
        on_progress: impl FnMut(&Download),
    ) -> Result<PathBuf> {
        match self.find(model)? {
            Some(path) => Ok(path),
            None => self.pull(model, cancel, on_progress).map_err(|error| match model.matches('/').count() {
                1 => error
                    .about(format_args!("There is no file or folder named {model}, so the hub was asked")),
                _ => error,
            }),
        }
    }

    pub(super) fn reference(&self, model: &str) -> Result<Reference> {
        let name = catalogue::repo(model.trim(), &self.machine);
        Reference::parse(name.as_deref().unwrap_or(model), &self.context.endpoint()?).ok_or_else(|| {
            LibraryError::invalid(format!(
                "“{model}” names no model on the hub. Give owner/name, the address of its page, or one of: {}.",
                catalogue::ids()
            ))
        })
    }

    /// What `model` may mean on disk. A drafter's short name stands for either drafter of its size.
    pub(super) fn references(&self, model: &str) -> Result<Vec<Reference>> {
        let others = catalogue::drafter_repos(model.trim()).filter_map(Reference::from_name);
        Ok([self.reference(model)?].into_iter().chain(others).collect())
    }
}

/// Whether `models/x`, which has the form of a repo id, is more likely a mistyped path.
fn looks_local(model: &str, endpoint: &str) -> bool {
    let is_address = hub_path(model, endpoint).is_some();
    let names_a_file =
        !model.contains(':') && [".gguf", ".safetensors"].iter().any(|end| model.ends_with(end));
    !is_address && (names_a_file || Path::new(model).parent().is_some_and(Path::is_dir))
}
