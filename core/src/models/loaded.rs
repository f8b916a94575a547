//! A model that can answer now.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use bezel_engine::{Cancel, Engine};
use parking_lot::Mutex;

pub(crate) struct LoadedModel {
    pub name: String,
    pub engine: Engine,
    /// Cancelled once the model is no longer wanted. All work on it follows this flag, and so lets go of it.
    pub retired: Cancel,
    /// Last, so that it is dropped after the engine.
    _alive: Sender<Infallible>,
}

/// Tells when a [`LoadedModel`] has left memory.
#[derive(Clone)]
pub(crate) struct Release(Arc<Mutex<Receiver<Infallible>>>);

impl LoadedModel {
    pub fn new(name: String, engine: Engine, retired: Cancel) -> (Arc<Self>, Release) {
        let (alive, released) = mpsc::channel();
        (Arc::new(Self { name, engine, retired, _alive: alive }), Release(Arc::new(Mutex::new(released))))
    }
}

impl Release {
    pub fn wait(&self) {
        // Nothing is ever sent, so this returns when the sender is dropped.
        self.0.lock().recv().ok();
    }
}
