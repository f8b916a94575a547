//! Ollama keeps `manifests/host/owner/name/tag`, whose layers are files in `blobs` that are named by their hashes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use super::read_text;
use crate::home::UserFolders;
use crate::library::candidate::{Candidate, Fault, Origin};
use crate::library::drafters::gguf_architecture;
use crate::library::hub::is_hash;
use crate::library::model::{Condition, Source};
use crate::library::walk::{files, parts_below};

#[derive(Deserialize)]
struct Manifest {
    layers: Option<Vec<Layer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl Manifest {
    fn layer(&self, kind: &str) -> Option<&Layer> {
        let mut layers = self.layers.iter().flatten();
        layers.find(|layer| layer.media_type.strip_prefix("application/vnd.ollama.image.") == Some(kind))
    }

    /// The GGUF file, or why there is none to run.
    fn weights(&self, store: &Path) -> Result<PathBuf, &'static str> {
        let model = match self.layer("model") {
            Some(_) if self.layer("adapter").is_some() => {
                return Err("It needs a LoRA adapter, which Bezel does not apply.");
            }
            Some(model) => model,
            None if self.layer("tensor").is_some() => {
                return Err("Its weights are in Ollama’s own format, not GGUF.");
            }
            None => return Err("It has no weights on this computer, as with Ollama’s cloud models."),
        };
        let hash = model.digest.strip_prefix("sha256:").filter(|hash| is_hash(hash));
        let blob = hash.map(|hash| store.join("blobs").join(format!("sha256-{hash}")));
        blob.filter(|blob| blob.is_file()).ok_or("Its weights are missing from Ollama’s store.")
    }
}

pub(super) fn folders(user: &UserFolders) -> Vec<PathBuf> {
    let home = user.home.join(".ollama");
    let apps = [user.local_data.join("Ollama"), home.clone()];
    let chosen = apps.iter().filter_map(|app| chosen_in_app(&app.join("db.sqlite")));
    chosen.chain(user.ollama.iter().cloned()).chain([home.join("models")]).collect()
}

/// The folder that was chosen in the settings of Ollama's window.
fn chosen_in_app(database: &Path) -> Option<PathBuf> {
    let database = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    database.busy_timeout(Duration::from_millis(200)).ok()?;
    database
        .query_row("SELECT models FROM settings", [], |row| row.get::<_, String>(0))
        .ok()
        .map(PathBuf::from)
}

/// None if `store` is no store. Those that only add a system prompt to another's weights come last.
pub(in crate::library) fn models(store: &Path) -> Vec<Candidate> {
    let (root, mut found) = (store.join("manifests"), Vec::new());
    for path in files(&root, |_| store.join("blobs").is_dir()) {
        let Some(name) = name(&parts_below(&root, &path)) else { continue };
        let manifest = read_text(&path).and_then(|text| serde_json::from_str::<Manifest>(&text).ok());
        let is_persona = manifest.as_ref().is_some_and(|manifest| manifest.layer("system").is_some());
        let (path, fault) =
            match manifest.ok_or("Its manifest cannot be read.").and_then(|it| it.weights(store)) {
                Ok(blob) => (blob, None),
                Err(reason) => (path, Some(Fault::new(Condition::Unreadable, reason))),
            };
        let origin = Origin::App { app: "ollama", name };
        found.push((is_persona, Candidate { path, source: Source::Ollama, origin, fault }));
    }
    found.sort_by_key(|(is_persona, _)| *is_persona);
    found.into_iter().map(|(_, candidate)| candidate).collect()
}

/// As `ollama list` gives it.
fn name(parts: &[String]) -> Option<String> {
    let [host, owner, model, tag] = parts else { return None };
    Some(match (host.as_str(), owner.as_str()) {
        ("registry.ollama.ai", "library") => format!("{model}:{tag}"),
        ("registry.ollama.ai", _) => format!("{owner}/{model}:{tag}"),
        _ => format!("{host}/{owner}/{model}:{tag}"),
    })
}

/// A blob's path would tell the user nothing.
pub(super) fn explain(blob: &Path, error: &str) -> String {
    let cause = error.strip_prefix(&format!("{}: ", blob.display())).unwrap_or(error);
    let advice = match gguf_architecture(blob).as_deref() {
        Some("gemma4") => {
            " Ollama’s own conversions differ from llama.cpp’s; the same model from the hub will run."
        }
        _ => "",
    };
    format!("Bezel cannot run it: {cause}.{advice}")
}
