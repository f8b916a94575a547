//! Getting, listing and deleting models.

mod hub;
mod models;
mod progress;
mod pull;
mod rm;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bezel_core::Home;
use bezel_core::library::{Download, Library, LibraryError, Reason};
use bezel_engine::Cancel;

pub use models::Models;
pub use pull::Pull;
pub use rm::Rm;

use progress::Progress;

/// The path that `--model` stands for, after downloading it if need be.
pub fn locate(model: &str) -> Result<PathBuf> {
    // A path must work in an account that has no home folder.
    if std::fs::exists(model).unwrap_or(false) {
        return Ok(model.into());
    }
    let library = open()?;
    with_progress(|show| library.locate(model, &Cancel::new(), show))
}

/// The model to take without `--model`.
pub fn default_model() -> Result<PathBuf> {
    open()?.default_model().map_err(|error| match error.reason {
        Reason::NotFound => {
            anyhow!("{error} Give --model, such as `--model starter` or a name from `models`.")
        }
        _ => error.into(),
    })
}

pub fn mark_used(model: &Path) {
    if let Ok(home) = Home::from_env() {
        Library::open(&home).mark_used(model);
    }
}

/// Runs a download under a progress bar, and adds the ways out to a refusal.
fn with_progress(
    download: impl FnOnce(&mut dyn FnMut(&Download)) -> Result<PathBuf, LibraryError>,
) -> Result<PathBuf> {
    let mut progress = Progress::default();
    download(&mut |download| progress.show(download)).map_err(|error| match error.reason {
        Reason::Refused => {
            anyhow!("{error} Set HF_TOKEN to use a token, try the model `starter`, or give --model a local folder.")
        }
        Reason::Unavailable => anyhow!("{error} Plug it in, or choose another with `models --download-to`."),
        Reason::DiskFull => anyhow!("{error} Make room, or choose another folder with `models --download-to`."),
        _ => error.into(),
    })
}

fn open() -> Result<Library> {
    let home = Home::from_env()?;
    home.create_private_folders();
    let library = Library::open(&home);
    // Any read mends a damaged `models.json`.
    library.connection()?;
    if let Some(notice) = library.take_notice() {
        eprintln!("warning: {notice}");
    }
    Ok(library)
}
