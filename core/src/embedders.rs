//! The embedders in memory. Each is loaded when it is first needed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_engine::{Embedder, LoadOptions};
use parking_lot::Mutex;

use crate::error::{Error, ErrorCode, Result};
use crate::library::Library;
use crate::sources::PassageEmbedder;

pub(crate) struct Embedders {
    library: Option<Library>,
    /// It stands in for the catalogue's.
    chosen: Option<PathBuf>,
    options: LoadOptions,
    /// Locked throughout a load.
    loaded: Mutex<HashMap<PathBuf, Arc<PassageEmbedder>>>,
    /// What [`Embedders::for_search`] gave last, and from where.
    in_use: Mutex<Option<(PathBuf, Arc<PassageEmbedder>)>>,
}

impl Embedders {
    pub fn new(library: Option<Library>, chosen: Option<PathBuf>, options: LoadOptions) -> Self {
        Self { library, chosen, options, loaded: Mutex::default(), in_use: Mutex::default() }
    }

    /// The catalogue's, if it is on disk.
    pub fn for_search(&self) -> Result<Option<Arc<PassageEmbedder>>> {
        let found =
            self.default_path()?.map(|path| self.load(&path).map(|embedder| (path, embedder))).transpose();
        *self.in_use.lock() = found.clone().unwrap_or_default();
        Ok(found?.map(|(_, embedder)| embedder))
    }

    /// It neither looks at the disk nor waits.
    pub fn in_use(&self) -> Option<Arc<PassageEmbedder>> {
        self.in_use.lock().as_ref().map(|(_, embedder)| embedder.clone())
    }

    /// Whether [`Embedders::for_search`] would now give another.
    pub fn has_changed(&self) -> bool {
        self.default_path().unwrap_or_default() != self.in_use.lock().as_ref().map(|(path, _)| path.clone())
    }

    /// For a caller of the API, who may name one of another service and mean whichever there is. No name is a path.
    pub fn named(&self, name: &str) -> Result<Arc<PassageEmbedder>> {
        let mut on_disk = self.library.as_ref().map(Library::embedders).transpose()?.unwrap_or_default();
        on_disk.retain(|model| model.problem.is_none());
        let short = |name: &str| name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
        let named = on_disk.iter().find(|model| short(&model.name) == short(name) || model.title == name);
        if let Some(model) = named {
            return self.load(&model.path);
        }
        let fallback = self.default_path()?.or_else(|| Some(on_disk.first()?.path.clone()));
        let embedder = fallback.map(|path| self.load(&path)).transpose()?;
        // Vectors of another model than the one that is meant would be useless, with nothing to show it.
        let is_meant = |embedder: &Arc<PassageEmbedder>| {
            !name.contains("granite") || short(&embedder.model.info().name) == short(name)
        };
        embedder.filter(is_meant).ok_or_else(|| {
            let wanted = if name.contains("granite") { name } else { "embedder" };
            let message = format!(
                "That embedder is not on this machine. Run `bezel-cli pull {wanted}`, or get it in Models."
            );
            Error::new(ErrorCode::NotFound, message)
        })
    }

    /// Before the files of the model with this name change.
    pub fn unload(&self, name: &str) {
        let Some(path) = self.library.as_ref().and_then(|library| library.find(name).ok()?) else { return };
        self.in_use.lock().take_if(|(in_use, _)| *in_use == path);
        self.loaded.lock().remove(&path);
    }

    fn default_path(&self) -> Result<Option<PathBuf>> {
        match (&self.chosen, &self.library) {
            (None, Some(library)) => Ok(library.default_embedder()?),
            (chosen, _) => Ok(chosen.clone()),
        }
    }

    fn load(&self, path: &Path) -> Result<Arc<PassageEmbedder>> {
        let mut loaded = self.loaded.lock();
        if !loaded.contains_key(path) {
            loaded.insert(path.into(), PassageEmbedder::new(Embedder::load(path, &self.options)?)?.into());
        }
        Ok(loaded[path].clone())
    }
}
