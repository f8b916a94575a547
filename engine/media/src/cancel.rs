use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops a decode, a load or a generation from any thread. Clones share one flag.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Box<Cancel>>,
}

impl Cancel {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }

    /// One that follows this, but can also be cancelled alone.
    pub fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(Box::new(self.clone())) }
    }

    /// For `?`, at the points where work can stop.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}

/// The error of [`Cancel::check`].
#[derive(Debug)]
pub struct Cancelled;
