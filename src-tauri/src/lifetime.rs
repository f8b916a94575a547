//! Whether Bezel goes on running with no window.

use std::sync::atomic::{AtomicBool, Ordering};

pub struct Lifetime {
    /// By `--background`.
    was_started_hidden: bool,
    has_tray: AtomicBool,
}

impl Lifetime {
    pub fn new(was_started_hidden: bool) -> Self {
        Self { was_started_hidden, has_tray: AtomicBool::new(false) }
    }

    /// Whether the user has asked for one. The desktop may not show it, and starting Bezel again opens its window.
    pub fn has_tray(&self) -> bool {
        self.has_tray.load(Ordering::Relaxed)
    }

    pub fn set_has_tray(&self, has_tray: bool) {
        self.has_tray.store(has_tray, Ordering::Relaxed);
    }

    pub fn runs_without_a_window(&self) -> bool {
        self.was_started_hidden || self.has_tray()
    }
}
