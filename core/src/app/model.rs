//! The one model in memory: choosing it, loading it, and saying how that is going.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use bezel_engine::{BackendChoice, Cancel, Draft, Engine, Hardware, LoadOptions};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::App;
use super::event::Event;
use crate::api::Served;
use crate::error::{Error, ErrorCode, Result};
use crate::settings::{DeviceChoice, ModelChoice, Sampling, Speculation};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct CurrentModel {
    pub name: String,
    /// Unknown until the model has been found.
    pub path: Option<PathBuf>,
    pub state: ModelState,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum ModelState {
    Downloading {
        percent: u8,
    },
    Loading {
        percent: u8,
    },
    Ready(Loaded),
    /// The user stopped the load, or freed the memory.
    Unloaded,
    Failed {
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Loaded {
    pub sees: bool,
    pub hears: bool,
    pub thinks: bool,
    pub context: usize,
    pub sampling: Sampling,
    pub device: Device,
    /// What went where, as a phrase, if the GPU and the CPU share the model.
    pub split: Option<String>,
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Device {
    pub choice: DeviceChoice,
    pub reason: String,
}

#[derive(Default)]
pub(super) struct ModelSlot {
    held: Mutex<Held>,
    /// Held throughout a load, so that two models are never in memory together.
    loading: Mutex<()>,
    /// What the command line named, until it has been found or another is chosen.
    named: Mutex<Option<String>>,
    has_tried_a_load: AtomicBool,
}

#[derive(Default)]
struct Held {
    model: Option<CurrentModel>,
    engine: Option<Arc<Engine>>,
    /// Cancelled once this model is no longer wanted.
    cancel: Cancel,
}

/// A model that can answer now.
#[derive(Clone)]
pub(super) struct Ready {
    pub name: String,
    pub engine: Arc<Engine>,
}

impl App {
    pub(super) fn current_model(&self) -> Option<CurrentModel> {
        self.model.held.lock().model.clone()
    }

    pub(super) fn ready(&self) -> Result<Ready> {
        match &*self.model.held.lock() {
            Held { model: Some(model), engine: Some(engine), .. } => {
                Ok(Ready { name: model.name.clone(), engine: engine.clone() })
            }
            Held { model: Some(model), .. } => {
                Err(Error::new(ErrorCode::NoModel, format!("{} is not loaded yet.", model.name)))
            }
            _ => Err(Error::new(ErrorCode::NoModel, "Choose a model first.")),
        }
    }

    pub(super) fn served(&self) -> Result<Served> {
        // Taken first: if the model changes in between, the request is cancelled and keeps neither alive.
        let retired = self.model.held.lock().cancel.clone();
        self.ready().map(|Ready { name, engine }| Served { name, engine, retired })
    }

    /// The page can choose only among the library's models, never any path.
    pub(super) fn choose_model(self: &Arc<Self>, name: String) -> Result<()> {
        let Some(model) = self.library.models()?.into_iter().find(|model| model.name == name) else {
            return Err(Error::new(ErrorCode::NotFound, format!("{name} is no longer on this machine.")));
        };
        let choice = ModelChoice { name: model.title, path: model.path };
        self.settings.update(|saved| saved.model = Some(choice))?;
        *self.model.named.lock() = None;
        self.load_model()
    }

    pub(super) fn load_model(self: &Arc<Self>) -> Result<()> {
        self.load_chosen();
        Ok(())
    }

    /// Loads the chosen model afresh, with the present settings.
    pub(super) fn load_chosen(self: &Arc<Self>) {
        let named = self.model.named.lock().clone();
        match (named, self.settings.get().model) {
            (Some(named), _) => self.load_named(&named),
            (_, Some(mut choice)) => {
                choice.path = self.library.successor(&choice.path).unwrap_or(choice.path);
                self.load(choice.name.clone(), Some(choice.path.clone()), |_, _| Ok(choice));
            }
            (None, None) => drop(self.replace_model(None)),
        }
    }

    /// Loads what was named on the command line, and downloads it first if need be.
    pub(super) fn load_named(self: &Arc<Self>, model: &str) {
        let model = self.model.named.lock().insert(model.to_owned()).clone();
        self.load(last_part(model.as_ref()), None, move |app, cancel| {
            let path = app.library.locate(&model, cancel, |download| {
                let percent = (100 * download.done_bytes / download.total_bytes.max(1)) as u8;
                app.update_model(cancel, |model| model.state = ModelState::Downloading { percent });
            })?;
            let listed = app.library.models().unwrap_or_default().into_iter().find(|it| it.path == path);
            Ok(ModelChoice { name: listed.map_or_else(|| last_part(&path), |it| it.title), path })
        });
    }

    /// Stops a load, or frees the model's memory. It stays chosen.
    pub(super) fn unload_model(&self) -> Result<()> {
        self.replace_model(self.current_model().map(|it| CurrentModel { state: ModelState::Unloaded, ..it }));
        Ok(())
    }

    /// Lets go of a model whose files are about to be deleted.
    pub(super) fn release_model(&self, path: &Path) {
        if self.current_model().is_some_and(|model| model.path.as_deref() == Some(path)) {
            self.replace_model(None);
            drop(self.model.loading.lock());
            self.settings.update(|saved| saved.model = None).unwrap_or_else(|error| self.report(error));
        }
    }

    pub(super) fn devices(&self) -> Result<Vec<Device>> {
        Ok(Hardware::new(self.home.cache()).devices().into_iter().map(Device::from).collect())
    }

    /// Shows where the model is now, as a device may have failed, with what the engine said of that.
    pub(super) fn follow_engine(&self, engine: &Engine, notice: Option<String>) {
        let cancel = match &*self.model.held.lock() {
            Held { engine: Some(held), cancel, .. } if std::ptr::eq(&**held, engine) => cancel.clone(),
            _ => return,
        };
        self.update_model(&cancel, |model| {
            if let ModelState::Ready(loaded) = &mut model.state {
                let mut notices = std::mem::take(&mut loaded.notices);
                notices.extend(notice.filter(|notice| !notices.contains(notice)));
                *loaded = Loaded { notices, ..Loaded::from(engine) };
            }
        });
    }

    fn load(
        self: &Arc<Self>,
        name: String,
        path: Option<PathBuf>,
        find: impl FnOnce(&Self, &Cancel) -> Result<ModelChoice> + Send + 'static,
    ) {
        let state = ModelState::Loading { percent: 0 };
        let cancel = self.replace_model(Some(CurrentModel { name, path, state }));
        let app = self.clone();
        thread::spawn(move || {
            let _alone = app.model.loading.lock();
            match find(&app, &cancel).and_then(|choice| app.bring_up(choice, &cancel)) {
                Ok(()) => app.read_draft_ahead(),
                Err(Error { message, .. }) => {
                    app.update_model(&cancel, |model| model.state = ModelState::Failed { message });
                }
            }
        });
    }

    fn bring_up(&self, choice: ModelChoice, cancel: &Cancel) -> Result<()> {
        self.update_model(cancel, |model| {
            (model.name, model.path) = (choice.name.clone(), Some(choice.path.clone()));
        });
        if !cancel.is_cancelled() {
            self.settings.update(|saved| saved.model = Some(choice.clone()))?;
            *self.model.named.lock() = None;
        }
        let load = |options: &LoadOptions| {
            Engine::load_with(&choice.path, options, cancel, |fraction| {
                let percent = (fraction * 100.0) as u8;
                self.update_model(cancel, |model| model.state = ModelState::Loading { percent });
            })
        };
        let mut options = self.load_options(&choice.path);
        let (engine, notice) = match load(&options) {
            // The user asked for the model, and a bad drafter must not cost them it.
            Err(error) if matches!(options.draft, Draft::Assistant(_)) => {
                options.draft = Draft::Lookup;
                (load(&options)?, Some(format!("the drafter is not used: {error}")))
            }
            engine => (engine?, None),
        };
        let mut loaded = Loaded::from(&engine);
        loaded.notices.extend(notice);
        let state = ModelState::Ready(loaded);
        let mut held = self.model.held.lock();
        if !cancel.is_cancelled() {
            held.engine = Some(Arc::new(engine));
            drop(held);
            self.update_model(cancel, |model| model.state = state);
        }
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
        options.cache_dir = Some(self.home.cache().to_owned());
        // A chosen GPU whose driver crashes would otherwise end every start before the choice could be changed.
        let is_first_load = !self.model.has_tried_a_load.swap(true, Ordering::Relaxed);
        let is_spared = |device: &DeviceChoice| {
            is_first_load
                && device.backend == BackendChoice::Wgpu
                && Hardware::new(self.home.cache()).has_crashed(&device.name)
        };
        if let Some(DeviceChoice { backend, name }) = settings.device.filter(|device| !is_spared(device)) {
            options.backend = backend;
            options.adapter = (backend == BackendChoice::Wgpu).then_some(name);
        }
        options
    }

    /// Ends all that the old model was doing, and gives the flag that will end the new one.
    fn replace_model(&self, model: Option<CurrentModel>) -> Cancel {
        let cancel = Cancel::new();
        let mut held = self.model.held.lock();
        let old = std::mem::replace(
            &mut *held,
            Held { model: model.clone(), engine: None, cancel: cancel.clone() },
        );
        old.cancel.cancel();
        self.emit(Event::Model { model });
        drop(held);
        self.stop_reading_ahead();
        self.stop_all();
        cancel
    }

    /// Does nothing once the load that `cancel` belongs to has been replaced.
    fn update_model(&self, cancel: &Cancel, change: impl FnOnce(&mut CurrentModel)) {
        let mut held = self.model.held.lock();
        let Some(model) = held.model.as_mut().filter(|_| !cancel.is_cancelled()) else { return };
        let before = model.clone();
        change(model);
        if *model != before {
            self.emit(Event::Model { model: Some(model.clone()) });
        }
    }
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl From<&Engine> for Loaded {
    fn from(engine: &Engine) -> Self {
        let info = engine.info();
        Self {
            sees: info.sees,
            hears: info.hears,
            thinks: info.thinks,
            context: info.context,
            sampling: info.sampling.into(),
            device: info.device.into(),
            split: info.placement.is_split().then(|| info.placement.to_string()),
            notices: info.notices,
        }
    }
}

impl From<bezel_engine::Device> for Device {
    fn from(device: bezel_engine::Device) -> Self {
        Self { choice: DeviceChoice { backend: device.backend, name: device.name }, reason: device.reason }
    }
}
