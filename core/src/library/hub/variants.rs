//! Which of a repo's files make up a model. Nothing else is downloaded.

use std::cmp::Reverse;

use super::{Listing, RemoteFile};
use crate::library::error::{LibraryError, Result};
use crate::library::gguf_name::{GgufName, preference};
use crate::library::reference::Reference;

/// What the engine reads beside safetensors weights.
const COMPANIONS: [&str; 10] = [
    "chat_template.jinja",
    "chat_template.json",
    "config.json",
    "generation_config.json",
    "model.safetensors.index.json",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
];

/// For a projector: nothing is gained above 16 bits, and towers suffer below 8.
const PROJECTOR_PRECISIONS: [&str; 4] = ["BF16", "F16", "Q8_0", "F32"];

#[derive(Clone)]
pub(in crate::library) struct Variant {
    /// `None` for a repo that holds nothing but one safetensors checkpoint.
    pub label: Option<String>,
    /// The file that opens the model comes first.
    pub files: Vec<RemoteFile>,
}

impl Variant {
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    pub fn is_gguf(&self) -> bool {
        GgufName::parse(&self.files[0].path).is_some()
    }

    pub fn is_text_only(&self) -> bool {
        self.is_gguf()
            && !self.files.iter().any(|file| GgufName::parse(&file.path).is_some_and(GgufName::is_projector))
    }

    pub fn named(&self, reference: &Reference) -> Reference {
        Reference { variant: self.label.clone(), ..reference.clone() }
    }
}

impl Listing {
    /// Every model in the repo, smallest first; never none.
    pub fn variants(&self) -> Result<Vec<Variant>> {
        let models: Vec<_> =
            self.ggufs().filter(|(_, name)| name.opens_a_model() && name.is_supported()).collect();
        let mut variants = Vec::new();
        for &(first, name) in &models {
            let Some(mut files) = self.shards(first, name) else { continue };
            files.extend(self.projector(first, name).cloned());
            let is_ambiguous = models.iter().filter(|(_, other)| other.label() == name.label()).count() > 1;
            variants.push(Variant {
                label: Some(if is_ambiguous { name.stem.to_owned() } else { name.label() }),
                files,
            });
        }
        if let Some(files) = self.safetensors() {
            variants.push(Variant { label: (!variants.is_empty()).then(|| "safetensors".to_owned()), files });
        }
        if variants.is_empty() {
            return Err(LibraryError::invalid(
                "It holds no complete model that Bezel can read: safetensors with a config.json, or GGUF of a supported type.",
            ));
        }
        variants.sort_by_key(Variant::bytes);
        Ok(variants)
    }

    /// The variant that `reference` names, or else the one that suits most people.
    pub fn choose(&self, reference: &Reference) -> Result<Variant> {
        let variants = self.variants()?;
        let asked =
            variants.iter().filter(|v| reference.asks_for(&v.named(reference), None, &v.files[0].path));
        asked
            .min_by_key(|variant| preference(variant.label.as_deref().unwrap_or_default()))
            .cloned()
            .ok_or_else(|| {
                let labels: Vec<_> =
                    variants.iter().map(|v| v.label.as_deref().unwrap_or(&reference.repo)).collect();
                let wanted = reference.variant.as_deref().unwrap_or_default();
                LibraryError::invalid(format!(
                    "It has no {wanted} that Bezel can read. Choose from: {}.",
                    labels.join(", ")
                ))
            })
    }

    fn ggufs(&self) -> impl Iterator<Item = (&RemoteFile, GgufName<'_>)> {
        self.files.iter().filter_map(|file| Some((file, GgufName::parse(&file.path)?)))
    }

    /// `None` if one is missing.
    fn shards(&self, first: &RemoteFile, name: GgufName) -> Option<Vec<RemoteFile>> {
        let count = name.shard.1.max(1);
        let shard = |index| {
            self.ggufs().find(|(file, other)| {
                file.folder() == first.folder() && other.stem == name.stem && other.shard == (index, count)
            })
        };
        (1..=count).map(|index| shard(index).map(|(file, _)| file.clone())).collect()
    }

    /// The projector beside the model or at the top, whose name has most in common with the model's.
    fn projector(&self, model: &RemoteFile, name: GgufName) -> Option<&RemoteFile> {
        let words = |name: GgufName| -> Vec<String> {
            let stem = name.stem.to_ascii_uppercase().replace(&name.label(), "");
            stem.split(['-', '_', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let model_words = words(name);
        self.ggufs()
            .filter(|(file, other)| other.is_projector() && ["", model.folder()].contains(&file.folder()))
            .min_by_key(|&(file, other)| {
                let shared = words(other).iter().filter(|word| model_words.contains(word)).count();
                let precision = PROJECTOR_PRECISIONS.iter().position(|&precision| precision == other.label());
                (file.folder() != model.folder(), Reverse(shared), precision.unwrap_or(usize::MAX))
            })
            .map(|(file, _)| file)
    }

    fn safetensors(&self) -> Option<Vec<RemoteFile>> {
        let top = || self.files.iter().filter(|file| file.folder().is_empty());
        let is_weights =
            |file: &&RemoteFile| file.path.starts_with("model") && file.path.ends_with(".safetensors");
        let mut files: Vec<_> = top().filter(is_weights).cloned().collect();
        if files.is_empty() || !top().any(|file| file.path == "config.json") {
            return None;
        }
        files.extend(top().filter(|file| COMPANIONS.contains(&file.name())).cloned());
        Some(files)
    }
}
