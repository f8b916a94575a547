//! The app's models: the API answers with the one that the window has loaded.

use std::sync::Arc;

use super::{OnDisk, Source};
use crate::answers::Answers;
use crate::error::{Error, ErrorCode, Result};
use crate::library::Library;
use crate::models::{LoadedModel, Models};
use crate::settings::SettingsFile;

pub(in crate::api) struct WindowModels {
    pub settings: Arc<SettingsFile>,
    pub models: Arc<Models>,
    pub library: Library,
    pub answers: Arc<Answers>,
}

impl Source for WindowModels {
    fn loaded(&self) -> Result<Arc<LoadedModel>> {
        self.models.loaded()
    }

    fn on_disk(&self) -> Vec<OnDisk> {
        let loaded = self.models.loaded().ok().and_then(|_| self.models.current()?.path);
        OnDisk::all_in(&self.library, loaded.as_ref(), self.settings.get().settings.context)
    }

    fn may_load(&self) -> bool {
        self.settings.get().settings.api_loads_models
    }

    fn load(&self, model: &OnDisk) -> Result<()> {
        if !self.answers.is_idle() && !self.models.is_current(&model.path) {
            let message = "The window is answering with another model. Try again when it has finished.";
            return Err(Error::new(ErrorCode::Busy, message));
        }
        self.models.switch_to(&model.name)
    }
}
