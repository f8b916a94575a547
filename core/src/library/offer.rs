//! What the hub has to offer: repos by words, and the models in one repo.

use bezel_engine::Cancel;
use serde::Serialize;
use ts_rs::TS;

use super::Library;
use super::error::{LibraryError, Reason, Result};
use super::hub::{Client, Repo, Variant};
use super::machine::{CardFit, Fit, guess_memory};
use super::reference::Reference;

const MAX_SEARCH_CHARACTERS: usize = 200;

/// The models in one repo on the hub.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Offer {
    pub repo: String,
    /// Why the preferred choice will not run.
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
    /// `None` on a machine with no graphics card.
    pub card_fit: Option<CardFit>,
    /// A GGUF file with no projector.
    pub text_only: bool,
    /// The one that was named, or that is taken when none is.
    pub preferred: bool,
}

impl Library {
    /// Asks the hub what a repo id or address holds.
    pub fn look_up(&self, model: &str, cancel: &Cancel) -> Result<Offer> {
        let reference = self.reference(model)?;
        self.ask_about(&reference, |client| self.offer(client, &reference, cancel))
    }

    /// Asks the hub for the repos that have these words in their names, and that Bezel may be able to run.
    pub fn search(&self, words: &str, cancel: &Cancel) -> Result<Vec<Repo>> {
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        if words.is_empty() || words.chars().count() > MAX_SEARCH_CHARACTERS {
            return Err(LibraryError::invalid("Search for a few words, such as “gemma 4 e4b gguf”."));
        }
        let found = self.context.listing_client().and_then(|client| client.search(&words, cancel));
        found.map_err(|error| match error.reason {
            Reason::Refused | Reason::NotFound => LibraryError::invalid(
                "The hub, or your mirror, refused the search. A repo can still be given as owner/name.",
            ),
            _ => error.about("Could not search the hub"),
        })
    }

    /// Names the repo in any failure.
    pub(super) fn ask_about<T>(
        &self,
        reference: &Reference,
        ask: impl FnOnce(&Client) -> Result<T>,
    ) -> Result<T> {
        let answer = self.context.listing_client().and_then(|client| ask(&client));
        answer.map_err(|error| error.about(format_args!("Could not get {}", reference.repo)))
    }

    fn offer(&self, client: &Client, reference: &Reference, cancel: &Cancel) -> Result<Offer> {
        let listing = client.list(reference, cancel)?;
        let preferred = listing.choose(reference)?;
        let repo = reference.repo.to_lowercase();
        let choice = |variant: &Variant| {
            let is_quantized = variant.is_gguf() || repo.contains("bit");
            let memory_bytes = guess_memory(variant.bytes(), is_quantized);
            Choice {
                name: variant.named(reference).to_string(),
                label: variant.label.clone().unwrap_or_else(|| "safetensors".to_owned()),
                download_bytes: variant.bytes(),
                memory_bytes,
                fit: self.machine.fit(memory_bytes),
                card_fit: self.machine.card_fit(memory_bytes),
                text_only: variant.is_text_only(),
                preferred: variant.label == preferred.label,
            }
        };
        // A header takes a while to read, so the hub's word is taken for now where that is good.
        let is_vouched_for = preferred.is_gguf() && listing.architecture.as_deref() == Some("gemma4");
        let caution = match (!is_vouched_for).then(|| client.vet(&listing, preferred.clone(), cancel)) {
            Some(Err(error)) if error.reason == Reason::Invalid => Some(error.message),
            Some(Err(error)) if error.reason == Reason::Cancelled => return Err(error),
            _ => None,
        };
        let mut variants = listing.variants()?;
        if variants.iter().all(|variant| variant.label != preferred.label) {
            variants.insert(0, preferred.clone());
        }
        Ok(Offer { caution, choices: variants.iter().map(choice).collect(), repo: reference.repo.clone() })
    }
}
