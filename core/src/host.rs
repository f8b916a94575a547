//! What the app needs from the desktop around it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::incoming::Incoming;
use crate::quick_ask::QuickAskSettings;
use crate::settings::Theme;

/// Takes samples of one channel, and their rate.
pub type OnSamples<'a> = dyn FnMut(&[f32], u32) -> ControlFlow<()> + 'a;

/// The desktop's side of one window. Paths come only from here, so the page can never name a file to read.
///
/// The dialogs block until they are answered, and are never called on the main thread.
pub trait Host: Send + Sync + 'static {
    /// Passes an event to the page, in order.
    fn send(&self, event: Value);
    fn pick_files(&self, title: &str) -> Vec<PathBuf>;
    fn pick_file(&self, title: &str) -> Option<PathBuf>;
    fn pick_folder(&self, title: &str) -> Option<PathBuf>;
    fn pick_destination(&self, title: &str, name: &str) -> Option<PathBuf>;
    /// The files or the picture on the clipboard, where the page cannot read them itself.
    fn clipboard(&self) -> Vec<Incoming>;
    /// Passes on what the microphone hears until `listener` breaks, and calls it now and then in any case.
    fn listen(&self, listener: &mut OnSamples) -> std::io::Result<()>;
    fn open_link(&self, url: &str) -> std::io::Result<()>;
    /// Opens a folder or a file in the desktop's program for it.
    fn open_path(&self, path: &Path) -> std::io::Result<()>;
    /// `None` follows the system.
    fn set_theme(&self, theme: Option<Theme>);

    fn clipboard_text(&self) -> Option<String> {
        None
    }

    fn copy_picture(&self, _png: &[u8]) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Puts the settings into effect, and gives a sentence for each that could not be.
    #[doc(hidden)]
    fn set_up_quick_ask(&self, _settings: &QuickAskSettings) -> Vec<String> {
        Vec::new()
    }
}
