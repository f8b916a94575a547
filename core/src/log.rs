//! The log file, which a user may attach to a bug report.
//!
//! It must hold nothing of any chat. So it takes only Bezel's own events, and those give the kind of
//! an error, and not its message, wherever that could name an attachment or quote a text.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Mutex;
use std::{env, io, panic};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::Home;

/// A longer log is set aside at the next start, in place of the one before it.
const MOST_BYTES: u64 = 1 << 20;

pub(crate) fn path(home: &Home) -> PathBuf {
    home.data().join("bezel.log")
}

/// Sends this process's events and panics to the log. Bezel runs on without one that cannot be written.
pub fn start_log(home: &Home) {
    let Ok(file) = open(home) else { return };
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(Mutex::new(file));
    let own = Targets::new().with_target("bezel", Level::INFO);
    if tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(own)).is_err()
    {
        return;
    }
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        panic.location().inspect(|place| tracing::error!("a panic at {place}"));
        report(panic);
    }));
    tracing::info!(
        "Bezel {} started on {} {}",
        env!("CARGO_PKG_VERSION"),
        env::consts::OS,
        env::consts::ARCH
    );
}

/// Sends this process's events to standard error, as a server's user expects.
pub fn start_terminal_log() {
    let lines = tracing_subscriber::fmt::layer().with_target(false).without_time().with_writer(io::stderr);
    let own = Targets::new().with_target("bezel", Level::INFO);
    drop(tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(own)));
}

fn open(home: &Home) -> io::Result<File> {
    let path = path(home);
    home.create_private_folders();
    if fs::metadata(&path).is_ok_and(|log| log.len() > MOST_BYTES) {
        fs::rename(&path, path.with_extension("old.log"))?;
    }
    File::options().create(true).append(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_added_to_until_it_is_long() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let length = || open(&home).unwrap().metadata().unwrap().len();
        open(&home).unwrap().set_len(MOST_BYTES).unwrap();
        assert_eq!(length(), MOST_BYTES);
        fs::write(path(&home), vec![b'x'; MOST_BYTES as usize + 1]).unwrap();
        assert_eq!(length(), 0);
        assert_eq!(fs::metadata(home.data().join("bezel.old.log")).unwrap().len(), MOST_BYTES + 1);
    }
}
