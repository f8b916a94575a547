//! The one model in memory: choosing it, replacing it, and saying how that is going.

mod loaded;
mod loading;
mod state;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use bezel_engine::{Cancel, Hardware};
use parking_lot::Mutex;

pub(crate) use loaded::{LoadedModel, Release};
use state::Loaded;
pub(crate) use state::{CurrentModel, Device, ModelState};

use crate::error::{Error, ErrorCode, Result};
use crate::library::{Library, Model};
use crate::settings::{ModelChoice, SettingsFile};
use crate::speeds::Speeds;

const LOOK_AT_A_LOAD_EVERY: Duration = Duration::from_millis(20);

type OnChange = dyn Fn(Option<CurrentModel>) + Send + Sync;
type OnReady = dyn Fn() + Send + Sync;

pub(crate) struct Models {
    library: Library,
    settings: Arc<SettingsFile>,
    cache: PathBuf,
    pub speeds: Speeds,
    slot: Mutex<Slot>,
    /// Held throughout a load, so that two models are never in memory together.
    loading: Mutex<()>,
    has_tried_a_load: AtomicBool,
    on_change: Box<OnChange>,
    on_ready: OnceLock<Box<OnReady>>,
}

#[derive(Default)]
struct Slot {
    current: Option<CurrentModel>,
    loaded: Option<Arc<LoadedModel>>,
    /// Cancelled once `current` is no longer wanted.
    retired: Cancel,
    /// Of the last model that was loaded, which may be an earlier one than `current`.
    release: Option<Release>,
    /// What the command line named, until it has been found or another is chosen.
    named: Option<String>,
}

impl Models {
    /// `on_change` is called in the order of the changes, and must not call back.
    pub fn new(
        library: Library,
        settings: Arc<SettingsFile>,
        cache: &Path,
        on_change: impl Fn(Option<CurrentModel>) + Send + Sync + 'static,
    ) -> Self {
        Self {
            library,
            settings,
            cache: cache.to_owned(),
            speeds: Speeds::open(cache),
            slot: Mutex::default(),
            loading: Mutex::default(),
            has_tried_a_load: AtomicBool::new(false),
            on_change: Box::new(on_change),
            on_ready: OnceLock::new(),
        }
    }

    /// Sets what is done after each load.
    pub fn when_ready(&self, on_ready: impl Fn() + Send + Sync + 'static) {
        self.on_ready.get_or_init(|| Box::new(on_ready));
    }

    pub fn current(&self) -> Option<CurrentModel> {
        self.slot.lock().current.clone()
    }

    /// Hold it only for work that stops when it is retired: replacing it waits for that.
    pub fn loaded(&self) -> Result<Arc<LoadedModel>> {
        let slot = self.slot.lock();
        match (&slot.loaded, &slot.current) {
            (Some(model), _) => Ok(model.clone()),
            (None, Some(CurrentModel { name, .. })) => {
                Err(Error::new(ErrorCode::NoModel, format!("{name} is not loaded yet.")))
            }
            (None, None) => Err(Error::new(ErrorCode::NoModel, "Choose a model first.")),
        }
    }

    /// The page can choose only among the library's models, never any path.
    pub fn choose(self: &Arc<Self>, name: &str) -> Result<()> {
        let model = self.find(name)?;
        self.remember(Some(ModelChoice { name: model.title, path: model.path }));
        self.load_chosen();
        Ok(())
    }

    pub fn find(&self, name: &str) -> Result<Model> {
        let model = self.library.models()?.into_iter().find(|model| model.name == name);
        model.ok_or_else(|| Error::new(ErrorCode::NotFound, format!("{name} is no longer on this machine.")))
    }

    /// For a chat whose preset names a model. Returns once that is loaded. The caller must hold no model.
    pub fn switch_to(self: &Arc<Self>, name: &str) -> Result<()> {
        let path = self.find(name)?.path;
        let state = || self.current().filter(|model| model.path.as_ref() == Some(&path)).map(|it| it.state);
        if !matches!(state(), Some(ModelState::Ready(_) | ModelState::Loading { .. })) {
            self.choose(name)?;
        }
        loop {
            match state() {
                Some(ModelState::Ready(_)) => return Ok(()),
                Some(ModelState::Loading { .. }) => thread::sleep(LOOK_AT_A_LOAD_EVERY),
                Some(ModelState::Failed { code, message }) => return Err(Error::new(code, message)),
                _ => return Err(Error::new(ErrorCode::NoModel, format!("{name} was not loaded."))),
            }
        }
    }

    /// Stops a load, or frees the model's memory. It stays chosen.
    pub fn unload(&self) {
        self.replace(self.current().map(|model| CurrentModel { state: ModelState::Unloaded, ..model }));
    }

    /// For a model that can answer no more. The caller holds it, so the wait is another thread's.
    pub fn unload_soon(self: &Arc<Self>, model: &LoadedModel) {
        let (models, retired) = (self.clone(), model.retired.clone());
        thread::spawn(move || {
            if !retired.is_cancelled() {
                models.unload();
            }
        });
    }

    pub fn is_current(&self, path: &Path) -> bool {
        self.current().is_some_and(|model| model.path.as_deref() == Some(path))
    }

    /// Lets go of a model whose files are about to be deleted.
    pub fn forget(&self, path: &Path) {
        if self.is_current(path) {
            self.replace(None);
            drop(self.loading.lock());
            self.remember(None);
        }
    }

    pub fn devices(&self) -> Vec<Device> {
        Hardware::new(&self.cache).devices().into_iter().map(Device::from).collect()
    }

    /// Shows where the model is now, as a device may have failed, with what the engine said of that.
    pub fn refresh(&self, model: &LoadedModel, notice: Option<String>) {
        self.update(&model.retired, |current| {
            if let ModelState::Ready(loaded) = &mut current.state {
                let mut notices = std::mem::take(&mut loaded.notices);
                if let Some(notice) = notice
                    && !notices.contains(&notice)
                {
                    notices.push(notice);
                }
                *loaded = Loaded { notices, ..Loaded::from(&model.engine) };
            }
        });
    }

    fn remember(&self, choice: Option<ModelChoice>) {
        self.slot.lock().named = None;
        // A full disk must not cost the model. The choice holds in memory, and is saved later.
        if let Err(error) = self.settings.update(|saved| saved.model = choice) {
            tracing::warn!("the choice of model was not saved: {:?}", error.code);
        }
    }

    /// Returns once the old model has left memory, with the flag that will retire the new one.
    fn replace(&self, current: Option<CurrentModel>) -> Cancel {
        let retired = Cancel::new();
        let mut slot = self.slot.lock();
        std::mem::replace(&mut slot.retired, retired.clone()).cancel();
        slot.current.clone_from(&current);
        let (old, release) = (slot.loaded.take(), slot.release.clone());
        (self.on_change)(current);
        drop(slot);

        drop(old);
        if let Some(release) = release {
            release.wait();
            bezel_engine::release_memory();
        }
        retired
    }

    /// Does nothing once the model that `retired` belongs to has been replaced.
    fn update(&self, retired: &Cancel, change: impl FnOnce(&mut CurrentModel)) {
        let mut slot = self.slot.lock();
        let Some(current) = slot.current.as_mut().filter(|_| !retired.is_cancelled()) else { return };
        let before = current.clone();
        change(current);
        if *current != before {
            (self.on_change)(Some(current.clone()));
        }
    }
}
