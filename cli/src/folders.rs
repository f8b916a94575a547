//! The indexes of the folders that a command is given, and the embedder for them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use bezel_core::Home;
use bezel_core::library::Library;
use bezel_core::sources::{Index, Passage, PassageEmbedder};
use bezel_engine::{Cancel, Embedder, LoadOptions};
use clap::Args;
use serde_json::{Value, json};

use crate::library;
use crate::progress::{Progress, note};

const MOST_PROBLEMS_LISTED: u32 = 100;
const COUNT_EVERY: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct EmbedderFlag {
    /// Finds passages by their meaning too: a folder or a hub repo id (downloaded if absent)
    /// [default: the catalogue's, if it is on disk]
    #[arg(long, value_name = "M|none")]
    embedder: Option<String>,
}

impl EmbedderFlag {
    pub fn path(&self) -> Result<Option<PathBuf>> {
        match (self.embedder.as_deref(), Home::from_env()) {
            (Some("none"), _) | (None, Err(_)) => Ok(None),
            (Some(name), _) => library::locate(name).map(Some),
            (None, Ok(home)) => Ok(Library::open(&home).default_embedder()?),
        }
    }

    pub fn load(&self, options: &LoadOptions) -> Result<Option<PassageEmbedder>> {
        let Some(path) = self.path()? else { return Ok(None) };
        let embedder = Embedder::load(path, options)?;
        eprintln!("{} on {}", embedder.info().name, embedder.info().device);
        Ok(Some(PassageEmbedder::new(embedder)?))
    }
}

pub fn open(folders: &[PathBuf], no_cache: bool) -> Result<Vec<Arc<Index>>> {
    let home = Home::from_env().ok().filter(|_| !no_cache);
    folders.iter().map(|folder| Ok(Index::open(folder, home.as_ref())?.into())).collect()
}

/// Says what is not in them.
pub fn up_to_date(indexes: &[Arc<Index>], embedder: Option<&PassageEmbedder>) -> Result<()> {
    let never = Cancel::new();
    for index in indexes {
        index.scan(&never)?;
        work_off("Reading files", || Ok(index.read_some(&never)?), || Ok(index.status(None)?.waiting_files))?;
        if let Some(embedder) = embedder {
            let left = || Ok(index.status(Some(embedder))?.waiting_passages);
            work_off("Embedding passages", || Ok(index.embed_some(embedder, &never)?), left)?;
        }
        note_gaps(index)?;
    }
    Ok(())
}

/// Takes steps for as long as there are any, under a progress bar.
fn work_off(
    label: &'static str,
    step: impl Fn() -> Result<bool>,
    left: impl Fn() -> Result<u32>,
) -> Result<()> {
    let (progress, total, mut counted) = (Progress::with_time_left(), left()?, Instant::now());
    while step()? {
        if counted.elapsed() >= COUNT_EVERY {
            progress.show(label, 1.0 - left()? as f32 / total.max(1) as f32);
            counted = Instant::now();
        }
    }
    Ok(())
}

fn note_gaps(index: &Index) -> Result<()> {
    let (status, name) = (index.status(None)?, index.name());
    for problem in index.problems(MOST_PROBLEMS_LISTED)? {
        note(&problem);
    }
    if let more @ 1.. = status.problems.saturating_sub(MOST_PROBLEMS_LISTED) {
        note(&format!("{more} more files of {name} could not be read."));
    }
    if status.pictures + status.recordings > 0 {
        note(&format!(
            "not searched in {name}: pictures and scanned pages ({}), and recordings ({}). The window can have the \
             model read them.",
            status.pictures, status.recordings
        ));
    }
    Ok(())
}

pub fn hit_json(hit: &Passage) -> Value {
    let Passage { name, path, page, label, heading, seconds, origin, text, .. } = hit;
    json!({
        "file": name, "path": path, "page": page, "label": label, "heading": heading, "seconds": seconds,
        "origin": origin, "text": text,
    })
}
