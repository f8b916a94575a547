//! Finds the mmproj file that goes with a model.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::encoders::Encoders;
use super::file::File;
use super::split::model_name;

/// The encoders that feed a decoder of this width, or why there are none.
pub(super) fn find(model: &Path, width: usize) -> Result<Encoders, String> {
    let (mut fitting, mut refusals) = (Vec::new(), Vec::new());
    for path in candidates(model) {
        match File::open(&path).and_then(|file| Encoders::read(&file)) {
            Ok(encoders) if encoders.width == width => fitting.push((likeness(model, &path), encoders)),
            Ok(encoders) => refusals.push(format!(
                "{} is for a model of width {}, and this one's is {width}",
                path.display(),
                encoders.width
            )),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    // Of equals the last wins, which is the first by name.
    let best = fitting.into_iter().rev().max_by_key(|(likeness, found)| (*likeness, found.tensors.len()));
    best.map(|(_, encoders)| encoders).ok_or_else(|| match &refusals[..] {
        [] => "there is no mmproj file beside it".into(),
        _ => refusals.join("; "),
    })
}

/// Those beside the model. Repositories with a folder for each quantisation keep theirs one level up.
fn candidates(model: &Path) -> Vec<PathBuf> {
    let model = std::path::absolute(model).unwrap_or_else(|_| model.into());
    let Some(folder) = model.parent() else { return Vec::new() };
    if folder.ends_with("blobs") && model_name(&model).starts_with("sha256-") {
        return in_ollama_store(&model, folder);
    }
    let beside = in_folder(folder);
    let is_named_for_its_quantisation =
        folder.file_name().and_then(|name| name.to_str()).is_some_and(|name| {
            model_name(&model).to_lowercase().ends_with(&format!("-{}", name.to_lowercase()))
        });
    match folder.parent() {
        Some(above) if beside.is_empty() && is_named_for_its_quantisation => in_folder(above),
        _ => beside,
    }
}

/// Ollama names files by their hashes, and pairs them in `manifests/host/owner/name/tag`.
fn in_ollama_store(model: &Path, blobs: &Path) -> Vec<PathBuf> {
    const MANIFEST_DEPTH: usize = 4;
    let mut manifests = vec![blobs.with_file_name("manifests")];
    for _ in 0..MANIFEST_DEPTH {
        let entries = manifests.iter().flat_map(fs::read_dir).flatten().flatten();
        manifests = entries.map(|entry| entry.path()).collect();
    }
    let mut projectors = BTreeSet::new();
    for json in manifests.iter().flat_map(fs::read) {
        let manifest: Value = serde_json::from_slice(&json).unwrap_or_default();
        let blob = |kind: &str| {
            let kind = format!("application/vnd.ollama.image.{kind}");
            let layer = manifest["layers"].as_array()?.iter().find(|layer| layer["mediaType"] == kind)?;
            let hash = layer["digest"].as_str()?.strip_prefix("sha256:")?;
            hash.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| blobs.join(format!("sha256-{hash}")))
        };
        if blob("model").as_deref() == Some(model) {
            projectors.extend(blob("projector"));
        }
    }
    projectors.into_iter().collect()
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let projectors = entries.filter(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name.contains("mmproj") && name.ends_with(".gguf") && !name.starts_with('.')
    });
    let mut paths: Vec<_> = projectors.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// How many words the two names share. It tells a fine-tune's mmproj from its base model's.
fn likeness(model: &Path, mmproj: &Path) -> usize {
    let [model, mmproj] = [model, mmproj].map(|path| {
        let name = model_name(path).to_lowercase();
        name.split(|c: char| !c.is_alphanumeric()).map(String::from).collect::<Vec<_>>()
    });
    mmproj.iter().filter(|word| model.contains(word)).count()
}
