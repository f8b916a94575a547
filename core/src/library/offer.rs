//! What a pasted repo has to offer.

use bezel_engine::Cancel;
use serde::Serialize;
use ts_rs::TS;

use super::Library;
use super::error::Result;
use super::hub::{Listing, Variant};
use super::machine::{Fit, guess_memory};
use super::reference::Reference;

const RUNNABLE: [&str; 6] =
    ["gemma4", "gemma4_assistant", "gemma4_text", "gemma4_unified", "gemma4_unified_assistant", "idefics3"];

/// The models in one repo on the hub.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Offer {
    pub repo: String,
    /// Why it will probably not run.
    pub caution: Option<String>,
    /// Smallest first.
    pub choices: Vec<Choice>,
}

/// One quantisation of an [`Offer`].
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Choice {
    /// What to download it by.
    pub name: String,
    pub label: String,
    pub download_bytes: u64,
    pub memory_bytes: u64,
    pub fit: Fit,
    /// A GGUF file with no projector.
    pub text_only: bool,
    /// The one that was named, or that is taken when none is.
    pub preferred: bool,
}

impl Library {
    /// Asks the hub what a repo id or address holds.
    pub fn look_up(&self, model: &str, cancel: &Cancel) -> Result<Offer> {
        let reference = self.reference(model)?;
        let (listing, preferred) = self.list(&reference, cancel)?;
        let repo = reference.repo.to_lowercase();
        let choice = |variant: &Variant| {
            let is_quantized = variant.is_gguf() || repo.contains("bit");
            let memory_bytes = guess_memory(variant.bytes(), is_quantized);
            Choice {
                name: variant.named(&reference).to_string(),
                label: variant.label.clone().unwrap_or_else(|| "safetensors".to_owned()),
                download_bytes: variant.bytes(),
                memory_bytes,
                fit: self.machine.fit(memory_bytes),
                text_only: variant.is_text_only(),
                preferred: variant.label == preferred.label,
            }
        };
        let foreign = listing.architecture.as_deref().filter(|architecture| !RUNNABLE.contains(architecture));
        Ok(Offer {
            caution: foreign
                .map(|kind| format!("Its architecture is {kind}. Bezel runs only Gemma 4 and SmolVLM.")),
            choices: listing.variants()?.iter().map(choice).collect(),
            repo: reference.repo.clone(),
        })
    }

    pub(super) fn list(&self, reference: &Reference, cancel: &Cancel) -> Result<(Listing, Variant)> {
        let list = || {
            let listing = self.context.client()?.list(reference, cancel)?;
            listing.choose(reference).map(|variant| (listing, variant))
        };
        list().map_err(|error| error.about(format_args!("Could not get {}", reference.repo)))
    }
}
