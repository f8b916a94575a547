//! The model to take when none is named.

use std::fs;
use std::path::{self, Path, PathBuf};

use super::error::{LibraryError, Reason, Result};
use super::{Condition, Library};
use crate::files;

impl Library {
    /// The one that the window or the command line used last, or else the only one on disk.
    pub fn default_model(&self) -> Result<PathBuf> {
        let last = self.last_used().map(|path| self.successor(&path).unwrap_or(path));
        if let Some(path) = last.filter(|path| path.exists()) {
            return Ok(path);
        }
        let mut models = self.models()?;
        models.retain(|model| model.condition == Condition::Ready && !model.drafter);
        let cause = match &models[..] {
            [only] => return Ok(only.path.clone()),
            [] => "there is none on this machine".into(),
            several => format!("there are {} on this machine", several.len()),
        };
        Err(LibraryError::new(Reason::NotFound, format!("No model was named, and {cause}.")))
    }

    /// Makes it the [default](Self::default_model), if the disk allows.
    pub fn mark_used(&self, model: &Path) {
        if let Ok(model) = path::absolute(model)
            && self.last_used().as_ref() != Some(&model)
            && let Ok(json) = serde_json::to_vec(&model)
        {
            files::replace(&self.last_used_file(), &json).ok();
        }
    }

    fn last_used(&self) -> Option<PathBuf> {
        serde_json::from_slice(&fs::read(self.last_used_file()).ok()?).ok()
    }

    fn last_used_file(&self) -> PathBuf {
        self.home.data().join("last-model.json")
    }
}
