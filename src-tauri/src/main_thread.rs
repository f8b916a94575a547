//! Work that the desktop takes only from the main thread.

use std::sync::mpsc;

use tauri::{AppHandle, Result};

/// It blocks, so it is not for the main thread itself.
pub fn on_main_thread<T: Send + 'static>(
    shell: &AppHandle,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (sender, outcome) = mpsc::channel();
    shell.run_on_main_thread(move || drop(sender.send(work())))?;
    outcome.recv().map_err(|_| tauri::Error::FailedToReceiveMessage)
}
