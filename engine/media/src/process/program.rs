//! Starts this program again, as a decoder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::SystemTime;

use crate::error::Cause;
use crate::helpers::hide_console;

/// The first argument of a child process.
pub(super) const ARGUMENT: &str = "--bezel-decoder";

static PROGRAM: OnceLock<Program> = OnceLock::new();

struct Program {
    path: PathBuf,
    version: Version,
}

/// A file's length and time of change.
type Version = (u64, SystemTime);

pub(super) fn remember() {
    // Linux keeps the running program under this name even after its file is replaced or removed.
    let path = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    if let Ok(path) = path
        && let Some(version) = version(&path)
    {
        let _ = PROGRAM.set(Program { path, version });
    }
}

/// `None` if the work must be done in this process: the program has not asked for a child, or cannot be
/// started, or its file now holds another version, which may not understand this one.
pub(super) fn spawn() -> Result<Option<Child>, Cause> {
    let is_unchanged = |it: &&Program| cfg!(target_os = "linux") || version(&it.path) == Some(it.version);
    let Some(program) = PROGRAM.get().filter(is_unchanged) else { return Ok(None) };
    let mut command = Command::new(&program.path);
    command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    hide_console(&mut command);
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        // In a group of its own, so that Ctrl+C reaches only the parent and does not pass for a crash.
        command.process_group(0).arg0(std::env::args_os().next().unwrap_or_default());
    }
    match command.spawn() {
        Ok(child) => Ok(Some(child)),
        Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::WouldBlock) => {
            Err(Cause::OutOfMemory)
        }
        Err(_) => Ok(None),
    }
}

fn version(path: &Path) -> Option<Version> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
