//! The models of a server that has no window.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use bezel_engine::{Cancel, Draft, Engine, LoadOptions};
use parking_lot::Mutex;

use super::{OnDisk, Source};
use crate::error::{Error, ErrorCode, Result};
use crate::library::Library;
use crate::models::{LoadedModel, Release};

pub(in crate::api) struct Standalone {
    library: Library,
    /// The one that it started with, which keeps its name and need not be in the library.
    first: OnDisk,
    /// Without them, no other model is loaded.
    options: Option<LoadOptions>,
    /// `None` during a load, and after one that failed.
    current: Mutex<Option<Current>>,
}

struct Current {
    path: PathBuf,
    model: Arc<LoadedModel>,
    release: Release,
}

impl Current {
    fn new(model: &OnDisk, engine: Engine) -> Self {
        let (loaded, release) = LoadedModel::new(model.id.clone(), engine, Cancel::new());
        Self { path: model.path.clone(), model: loaded, release }
    }
}

impl Standalone {
    pub fn new(
        name: &str,
        path: &Path,
        engine: Engine,
        library: Library,
        options: Option<LoadOptions>,
    ) -> Self {
        let path = path::absolute(path).unwrap_or_else(|_| path.into());
        let context = engine.info().context;
        let first = OnDisk { id: name.into(), name: name.into(), path, context, is_loaded: true };
        Self { library, current: Some(Current::new(&first, engine)).into(), first, options }
    }

    fn loaded_path(&self) -> Option<PathBuf> {
        self.current.lock().as_ref().map(|current| current.path.clone())
    }

    /// Frees the model in memory first.
    fn replace_with(&self, model: &OnDisk) -> Result<()> {
        let old = self.current.lock().take();
        if let Some(Current { model, release, .. }) = old {
            drop(model);
            release.wait();
            bezel_engine::release_memory();
        }
        let mut options = self.options.clone().unwrap_or_default();
        // An assistant is made for one model.
        if model.path != self.first.path && matches!(options.draft, Draft::Assistant(_)) {
            options.draft = Draft::Lookup;
        }
        tracing::info!("loading {}", model.id);
        let engine = Engine::load(&model.path, &options)?;
        *self.current.lock() = Some(Current::new(model, engine));
        Ok(())
    }
}

impl Source for Standalone {
    fn loaded(&self) -> Result<Arc<LoadedModel>> {
        let model = self.current.lock().as_ref().map(|current| current.model.clone());
        model.ok_or_else(|| Error::new(ErrorCode::NoModel, "No model is loaded. Name one from /v1/models."))
    }

    fn on_disk(&self) -> Vec<OnDisk> {
        let loaded = self.loaded_path();
        let mut first = OnDisk { is_loaded: loaded.as_ref() == Some(&self.first.path), ..self.first.clone() };
        let (mut models, context) = (Vec::new(), self.options.as_ref().and_then(|it| it.context));
        for model in OnDisk::all_in(&self.library, loaded.as_ref(), context) {
            if model.path == first.path {
                first.name = model.name;
            } else if model.id != first.id {
                models.push(model);
            }
        }
        models.insert(0, first);
        models
    }

    fn may_load(&self) -> bool {
        self.options.is_some()
    }

    fn load(&self, model: &OnDisk) -> Result<()> {
        // Another request may have waited for the same one.
        if self.loaded_path().as_ref() == Some(&model.path) {
            return Ok(());
        }
        let outcome = self.replace_with(model);
        // One caller's bad choice must not leave the others without a model.
        if outcome.is_err() && model.path != self.first.path {
            self.replace_with(&self.first).ok();
        }
        outcome
    }
}
