//! The outside programs that decoders run, such as ffmpeg. They share the decoder's allowance and its end.

use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Each with its process id.
static HELPERS: Mutex<Vec<(u32, Weak<Mutex<Child>>)>> = Mutex::new(Vec::new());

/// It counts as running until the result is dropped.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Arc<Mutex<Child>>> {
    hide_console(command);
    let mut helpers = HELPERS.lock();
    helpers.retain(|(_, helper)| helper.strong_count() > 0);
    let child = command.spawn()?;
    let id = child.id();
    let helper = Arc::new(Mutex::new(child));
    helpers.push((id, Arc::downgrade(&helper)));
    Ok(helper)
}

/// Their process ids.
pub(crate) fn running() -> Vec<u32> {
    HELPERS.lock().iter().filter(|(_, helper)| helper.strong_count() > 0).map(|&(id, _)| id).collect()
}

/// Ends them, and this process.
pub(crate) fn kill_all_and_exit(code: i32) -> ! {
    // Held to the end, so that no helper starts now and no second thread exits with another code.
    let helpers = HELPERS.lock();
    for helper in helpers.iter().filter_map(|(_, helper)| helper.upgrade()) {
        // One that is locked has closed its output, and is being waited for.
        if let Some(mut helper) = helper.try_lock() {
            let _ = helper.kill();
        }
    }
    std::process::exit(code)
}

/// Windows opens a console for a console program that a windowed one starts.
#[cfg(windows)]
pub(crate) fn hide_console(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
}

#[cfg(not(windows))]
pub(crate) fn hide_console(_: &mut Command) {}
