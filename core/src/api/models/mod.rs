//! Which model answers, and `GET /v1/models`.

mod standalone;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::task::spawn_blocking;

pub(super) use self::standalone::Standalone;
pub(super) use self::window::WindowModels;
use super::answer::vanished;
use super::dialect::now;
use super::failure::{Failure, Result, Style};
use crate::error::{self, ErrorCode};
use crate::library::{Condition, Library};
use crate::models::LoadedModel;

/// Where a server's models come from.
pub(super) trait Source: Send + Sync {
    /// The one that answers now, or why there is none.
    fn loaded(&self) -> error::Result<Arc<LoadedModel>>;

    /// It blocks.
    fn on_disk(&self) -> Vec<OnDisk> {
        Vec::new()
    }

    /// Whether a request may load the model that it names.
    fn may_load(&self) -> bool {
        false
    }

    /// Replaces the loaded one, and blocks until that is done.
    fn load(&self, _model: &OnDisk) -> error::Result<()> {
        Ok(())
    }
}

impl Source for Arc<LoadedModel> {
    fn loaded(&self) -> error::Result<Arc<LoadedModel>> {
        Ok(self.clone())
    }
}

/// Of a server that only embeds.
pub(super) struct NoModel;

impl Source for NoModel {
    fn loaded(&self) -> error::Result<Arc<LoadedModel>> {
        Err(error::Error::new(ErrorCode::NoModel, "This server has only an embedder, for /v1/embeddings."))
    }
}

#[derive(Clone)]
pub(super) struct OnDisk {
    /// What callers are told, which is never a path.
    id: String,
    /// Its name in the library.
    name: String,
    path: PathBuf,
    context: usize,
    is_loaded: bool,
}

impl OnDisk {
    /// Those that can answer. A library that cannot be read must not cost the model that is loaded.
    fn all_in(library: &Library, loaded: Option<&PathBuf>, chosen_context: Option<usize>) -> Vec<Self> {
        let models = library.models().unwrap_or_default().into_iter();
        let usable = models.filter(|model| model.condition == Condition::Ready && !model.drafter);
        let list = usable.map(|model| Self {
            is_loaded: loaded == Some(&model.path),
            id: model.title,
            name: model.name,
            path: model.path,
            context: model.context.min(chosen_context.unwrap_or(usize::MAX)),
        });
        list.collect()
    }

    fn is_named(&self, name: &str) -> bool {
        self.id.eq_ignore_ascii_case(name) || self.name == name && self.path.as_os_str() != name
    }
}

/// Keeps the model from being replaced for another request.
pub(super) type InUse = OwnedRwLockReadGuard<()>;

pub(super) struct Catalogue {
    source: Arc<dyn Source>,
    /// Fair, so a request for another model waits for those before it, and those after it wait for that.
    in_use: Arc<RwLock<()>>,
    started: u64,
}

struct Entry {
    id: String,
    context: usize,
    is_loaded: bool,
}

impl Catalogue {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, in_use: Arc::default(), started: now() }
    }

    /// The model that answers a request which names `name`.
    pub async fn acquire(&self, name: Option<String>) -> Result<(Arc<LoadedModel>, InUse)> {
        let mut in_use = self.in_use.clone().read_owned().await;
        let is_loaded = |name: &String| self.source.loaded().is_ok_and(|model| model.name == *name);
        if let Some(name) = name.filter(|name| self.source.may_load() && !is_loaded(name))
            && let Some(model) = self.find(name).await?.filter(|model| !model.is_loaded)
        {
            drop(in_use);
            let (alone, source) = (self.in_use.clone().write_owned().await, self.source.clone());
            // The lock goes with the load, which a disconnect does not stop.
            let load = spawn_blocking(move || source.load(&model).map(|()| alone.downgrade()));
            in_use = load.await.map_err(|_| vanished())?.map_err(not_loaded)?;
        }
        Ok((self.source.loaded().map_err(Failure::unavailable)?, in_use))
    }

    pub async fn list(&self, style: Style) -> Result<Value> {
        let others = self.on_disk().await?.into_iter().filter(|model| !model.is_loaded).map(Entry::from);
        let entries: Vec<_> = self.loaded().into_iter().chain(others).collect();
        let data: Vec<_> = entries.iter().map(|entry| self.describe(entry, style)).collect();
        let [first, last] = [entries.first(), entries.last()].map(|entry| entry.map(|entry| &entry.id));
        Ok(match style {
            Style::OpenAi => json!({ "object": "list", "data": data }),
            Style::Anthropic => {
                json!({ "data": data, "has_more": false, "first_id": first, "last_id": last })
            }
        })
    }

    /// A name that no other model has is the loaded one's.
    pub async fn one(&self, name: String, style: Style) -> Result<Value> {
        let entry = match self.find(name).await?.filter(|model| !model.is_loaded) {
            Some(model) => model.into(),
            None => self.loaded()?,
        };
        Ok(self.describe(&entry, style))
    }

    fn loaded(&self) -> Result<Entry> {
        let model = self.source.loaded().map_err(Failure::unavailable)?;
        Ok(Entry { id: model.name.clone(), context: model.engine.info().context, is_loaded: true })
    }

    async fn on_disk(&self) -> Result<Vec<OnDisk>> {
        let source = self.source.clone();
        spawn_blocking(move || source.on_disk()).await.map_err(|_| vanished())
    }

    async fn find(&self, name: String) -> Result<Option<OnDisk>> {
        Ok(self.on_disk().await?.into_iter().find(|model| model.is_named(&name)))
    }

    fn describe(&self, Entry { id, context, is_loaded }: &Entry, style: Style) -> Value {
        match style {
            Style::OpenAi => json!({
                "id": id, "object": "model", "created": self.started, "owned_by": "bezel",
                "context_length": context, "loaded": is_loaded,
            }),
            Style::Anthropic => json!({
                "id": id, "type": "model", "display_name": id, "lifecycle": "active",
                "created_at": jiff::Timestamp::from_second(self.started as i64).unwrap_or_default().to_string(),
                "max_input_tokens": context, "max_tokens": context, "loaded": is_loaded,
            }),
        }
    }
}

impl From<OnDisk> for Entry {
    fn from(OnDisk { id, context, is_loaded, .. }: OnDisk) -> Self {
        Self { id, context, is_loaded }
    }
}

pub(super) fn not_loaded(error: error::Error) -> Failure {
    match error.code {
        ErrorCode::OutOfMemory => Failure::new(StatusCode::SERVICE_UNAVAILABLE, "out_of_memory", error),
        ErrorCode::FileDamaged => Failure::new(StatusCode::SERVICE_UNAVAILABLE, "model_file_damaged", error),
        _ => Failure::unavailable(error),
    }
}
