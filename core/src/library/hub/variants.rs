//! Which of a repo's files make up a model. Nothing else is downloaded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::listing::INDEX;
use super::{Listing, RemoteFile};
use crate::library::error::{LibraryError, Result};
use crate::library::gguf_name::{Drafting, GgufName, preference};
use crate::library::reference::Reference;

/// What the engine reads beside safetensors weights.
const COMPANIONS: [&str; 11] = [
    "1_Pooling/config.json",
    "2_Dense/config.json",
    "chat_template.jinja",
    "chat_template.json",
    "config.json",
    "generation_config.json",
    INDEX,
    "preprocessor_config.json",
    "processor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
];

const WHOLE: &str = "model.safetensors";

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

    pub fn projector(&self) -> Option<&RemoteFile> {
        self.files.iter().find(|file| GgufName::parse(&file.path).is_some_and(GgufName::is_projector))
    }

    pub fn is_text_only(&self) -> bool {
        self.is_gguf() && self.projector().is_none()
    }

    pub fn named(&self, reference: &Reference) -> Reference {
        Reference { variant: self.label.clone(), ..reference.clone() }
    }
}

impl Listing {
    /// Every model in the repo, smallest first; never none. Drafters count only where there is nothing else.
    pub fn variants(&self) -> Result<Vec<Variant>> {
        let mut models: Vec<_> = self.ggufs().filter(|(_, name)| name.opens_a_model()).collect();
        let safetensors = self.safetensors();
        let of_safetensors = safetensors.as_ref().map(|_| Drafting::of_repo(&self.repo));
        let least = models.iter().map(|(_, name)| name.drafting()).chain(of_safetensors).min();
        models.retain(|(_, name)| Some(name.drafting()) == least);
        let unsupported: Vec<_> =
            models.extract_if(.., |(_, name)| !name.is_supported()).map(|(_, name)| name.label()).collect();

        let mut variants = Vec::new();
        for &(first, name) in &models {
            let Some(mut files) = self.shards(first, name) else { continue };
            files.extend(self.projectors(first).first().copied().cloned());
            let is_ambiguous = models.iter().filter(|(_, other)| other.label() == name.label()).count() > 1;
            variants.push(Variant {
                label: Some(if is_ambiguous { name.stem.to_owned() } else { name.label() }),
                files,
            });
        }
        if let Some(files) = safetensors {
            variants.push(Variant { label: (!variants.is_empty()).then(|| "safetensors".to_owned()), files });
        }
        if variants.is_empty() {
            return Err(LibraryError::invalid(match unsupported[..] {
                [] => {
                    "It holds no complete model that Bezel can read: safetensors with a config.json, or GGUF."
                        .to_owned()
                }
                _ => format!("It holds only types that Bezel does not read: {}.", unsupported.join(", ")),
            }));
        }
        variants.sort_by_key(Variant::bytes);
        Ok(variants)
    }

    /// The variant that `reference` names, or else the one that suits most people.
    pub fn choose(&self, reference: &Reference) -> Result<Variant> {
        let variants = self.variants()?;
        let asked =
            variants.iter().filter(|v| reference.asks_for(&v.named(reference), None, &v.files[0].path));
        let best = asked.min_by_key(|variant| preference(variant.label.as_deref().unwrap_or_default()));
        let wanted = reference.variant.as_deref().unwrap_or_default();
        best.cloned().or_else(|| self.drafter(wanted)).ok_or_else(|| {
            let labels: Vec<_> =
                variants.iter().map(|v| v.label.as_deref().unwrap_or(&reference.repo)).collect();
            LibraryError::invalid(format!(
                "It has no {wanted} that Bezel can read. Choose from: {}.",
                labels.join(", ")
            ))
        })
    }

    /// What has become of the variant that `reference` chose at an earlier commit, when `lead` opened it.
    pub fn successor(&self, reference: &Reference, lead: &RemoteFile) -> Result<Variant> {
        let is_same = |variant: &Variant| match GgufName::parse(&lead.path) {
            Some(_) => variant.files[0].path == lead.path,
            None => !variant.is_gguf(),
        };
        self.variants()?.into_iter().find(is_same).map_or_else(|| self.choose(reference), Ok)
    }

    /// A drafter that lies beside the models is had by its whole name.
    fn drafter(&self, stem: &str) -> Option<Variant> {
        let (first, name) = self.ggufs().find(|(_, name)| {
            name.opens_a_model() && name.drafting() != Drafting::No && name.stem.eq_ignore_ascii_case(stem)
        })?;
        Some(Variant { label: Some(name.stem.to_owned()), files: self.shards(first, name)? })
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

    /// The projectors beside the model or at the top, from the one whose name has most in common with the model's.
    pub(super) fn projectors(&self, model: &RemoteFile) -> Vec<&RemoteFile> {
        let words = |name: GgufName| -> Vec<String> {
            let stem = name.stem.to_ascii_uppercase().replace(&name.label(), "");
            stem.split(['-', '_', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let model_words = GgufName::parse(&model.path).map(words).unwrap_or_default();
        let mut projectors: Vec<_> = self.ggufs().filter(|(_, name)| name.is_projector()).collect();
        projectors.retain(|(file, _)| ["", model.folder()].contains(&file.folder()));
        projectors.sort_by_cached_key(|&(file, name)| {
            let shared = words(name).iter().filter(|word| model_words.contains(word)).count();
            let precision = PROJECTOR_PRECISIONS.iter().position(|&precision| precision == name.label());
            (file.folder() != model.folder(), Reverse(shared), precision.unwrap_or(usize::MAX))
        });
        projectors.into_iter().map(|(file, _)| file).collect()
    }

    fn safetensors(&self) -> Option<Vec<RemoteFile>> {
        self.file("config.json")?;
        let mut files: Vec<_> = self.weights()?.into_iter().cloned().collect();
        let is_shadowed =
            |name: &str| name == "chat_template.json" && self.file("chat_template.jinja").is_some();
        let companions = COMPANIONS.into_iter().filter(|name| !is_shadowed(name));
        files.extend(companions.filter_map(|name| self.file(name)).cloned());
        Some(files)
    }

    /// The weights that the engine would take: those of the index, and else the single file or the one complete
    /// set. Converters copy their input's index, so it may be stale, or leave out the single file beside it.
    fn weights(&self) -> Option<Vec<&RemoteFile>> {
        let indexed: Option<Vec<_>> = self.indexed_shards.iter().map(|shard| self.file(shard)).collect();
        match (self.file(WHOLE), indexed.filter(|shards| !shards.is_empty())) {
            (Some(_), Some(shards)) if self.indexed_shards.contains(WHOLE) => Some(shards),
            (Some(whole), _) => Some(vec![whole]),
            (None, shards) => shards.or_else(|| self.complete_set()),
        }
    }

    fn complete_set(&self) -> Option<Vec<&RemoteFile>> {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for file in self.files.iter().filter(|file| file.folder().is_empty()) {
            if let Some(name) = file.path.strip_suffix(".safetensors").and_then(GgufName::split) {
                sets.entry((name.stem, name.shard.1)).or_default().push(file);
            }
        }
        let mut complete = sets.into_iter().filter(|((_, count), shards)| shards.len() == *count);
        complete.next().filter(|_| complete.next().is_none()).map(|(_, shards)| shards)
    }
}
