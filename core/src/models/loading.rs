//! Finding a model and loading it, in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use bezel_engine::{BackendChoice, Cancel, Draft, Engine, Hardware, LoadOptions};

use super::{CurrentModel, Loaded, LoadedModel, ModelState, Models};
use crate::error::{Error, Result};
use crate::settings::{DeviceChoice, ModelChoice, Speculation};

impl Models {
    /// Loads the chosen model afresh, with the present settings.
    pub fn load_chosen(self: &Arc<Self>) {
        let named = self.slot.lock().named.clone();
        if let Some(named) = named {
            self.load_named(&named);
        } else if let Some(ModelChoice { name, path }) = self.settings.get().model {
            let path = self.library.successor(&path).unwrap_or(path);
            self.start_loading(name.clone(), Some(path.clone()), |_, _| Ok(ModelChoice { name, path }));
        } else {
            self.replace(None);
        }
    }

    /// Loads what was named on the command line, and downloads it first if need be.
    pub fn load_named(self: &Arc<Self>, named: &str) {
        let named = named.to_owned();
        self.slot.lock().named = Some(named.clone());
        self.start_loading(last_part(named.as_ref()), None, move |models, retired| {
            models.locate(&named, retired)
        });
    }

    fn locate(&self, named: &str, retired: &Cancel) -> Result<ModelChoice> {
        let path = self.library.locate(named, retired, |download| {
            let percent = (100 * download.done_bytes / download.total_bytes.max(1)) as u8;
            self.update(retired, |model| model.state = ModelState::Downloading { percent });
        })?;
        let listed = self.library.models().unwrap_or_default().into_iter().find(|model| model.path == path);
        Ok(ModelChoice { name: listed.map_or_else(|| last_part(&path), |model| model.title), path })
    }

    fn start_loading(
        self: &Arc<Self>,
        name: String,
        path: Option<PathBuf>,
        find: impl FnOnce(&Self, &Cancel) -> Result<ModelChoice> + Send + 'static,
    ) {
        let retired =
            self.replace(Some(CurrentModel { name, path, state: ModelState::Loading { percent: 0 } }));
        let models = self.clone();
        thread::spawn(move || {
            let alone = models.loading.lock();
            let outcome = find(&models, &retired).and_then(|choice| models.load(choice, &retired));
            drop(alone);
            if let Err(Error { code, message }) = outcome {
                models.update(&retired, |model| model.state = ModelState::Failed { code, message });
            } else if let Some(on_ready) = models.on_ready.get() {
                on_ready();
            }
        });
    }

    fn load(&self, choice: ModelChoice, retired: &Cancel) -> Result<()> {
        self.update(retired, |model| {
            model.name.clone_from(&choice.name);
            model.path = Some(choice.path.clone());
        });
        if !retired.is_cancelled() {
            self.remember(Some(choice.clone()));
        }
        let load_with = |options: &LoadOptions| {
            Engine::load_with(&choice.path, options, retired, |fraction| {
                let percent = (fraction * 100.0) as u8;
                self.update(retired, |model| model.state = ModelState::Loading { percent });
            })
        };
        let mut options = self.load_options(&choice.path);
        let (engine, notice) = match load_with(&options) {
            // The user asked for the model, and a bad drafter must not cost them it.
            Err(error) if matches!(options.draft, Draft::Assistant(_)) => {
                options.draft = Draft::Lookup;
                (load_with(&options)?, Some(format!("the drafter is not used: {error}")))
            }
            engine => (engine?, None),
        };
        self.library.mark_used(&choice.path);
        let mut loaded = Loaded::from(&engine);
        loaded.notices.extend(notice);

        let (model, release) = LoadedModel::new(choice.name, engine, retired.clone());
        let mut slot = self.slot.lock();
        if !retired.is_cancelled() {
            slot.loaded = Some(model);
            slot.release = Some(release);
        }
        drop(slot);
        self.update(retired, |model| model.state = ModelState::Ready(loaded));
        Ok(())
    }

    fn load_options(&self, model: &Path) -> LoadOptions {
        let settings = self.settings.get().settings;
        let mut options = LoadOptions::default();
        options.context = settings.context;
        options.draft = match settings.speculation {
            Speculation::Auto => {
                self.library.drafter_for(model).ok().flatten().map_or(Draft::Lookup, Draft::Assistant)
            }
            Speculation::Lookup => Draft::Lookup,
            Speculation::Off => Draft::Off,
        };
        options.cache_dir = Some(self.cache.clone());
        // A chosen GPU whose driver crashes would otherwise end every start before the choice could be changed.
        let is_first_load = !self.has_tried_a_load.swap(true, Ordering::Relaxed);
        let is_avoided = |device: &DeviceChoice| {
            is_first_load
                && device.backend == BackendChoice::Wgpu
                && Hardware::new(&self.cache).has_crashed(&device.name)
        };
        if let Some(DeviceChoice { backend, name }) = settings.device.filter(|device| !is_avoided(device)) {
            options.backend = backend;
            options.adapter = (backend == BackendChoice::Wgpu).then_some(name);
        }
        options
    }
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
