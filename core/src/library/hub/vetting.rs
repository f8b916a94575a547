//! Whether a model can run, from its settings or its header, before any weights are fetched.

use std::path::Path;

use bezel_engine::{Cancel, check_config, check_gguf_header};

use super::{Client, Listing, RemoteFile, Variant};
use crate::library::drafters::is_drafter_config;
use crate::library::error::{LibraryError, Reason, Result};

const TOKENIZER: &str = "tokenizer.json";

impl Client {
    /// Refuses what cannot run as [`Reason::Invalid`], and leaves out the files that the engine would not use.
    pub fn vet(&self, listing: &Listing, variant: Variant, cancel: &Cancel) -> Result<Variant> {
        if variant.is_gguf() {
            self.vet_gguf(listing, variant, cancel)
        } else {
            self.vet_safetensors(listing, variant, cancel)
        }
    }

    fn vet_safetensors(&self, listing: &Listing, mut variant: Variant, cancel: &Cancel) -> Result<Variant> {
        let file = listing.file("config.json").expect("safetensors are offered only with a config");
        let config = self.read_whole(listing, file, cancel)?;
        check_config(Path::new(&listing.repo).join(&file.path), &config).map_err(will_not_run)?;
        if is_drafter_config(&config) {
            variant.files.retain(|file| file.path != TOKENIZER);
        } else if listing.file(TOKENIZER).is_none() {
            return Err(will_not_run(format_args!("it has no {TOKENIZER}")));
        }
        Ok(variant)
    }

    fn vet_gguf(&self, listing: &Listing, mut variant: Variant, cancel: &Cancel) -> Result<Variant> {
        let projector = variant.projector().cloned();
        variant.files.retain(|file| Some(file) != projector.as_ref());
        for shard in &variant.files {
            self.check_header(listing, shard, cancel)?;
        }
        // Without a projector that can be read, the model still serves for text.
        if projector.is_some() {
            for projector in listing.projectors(&variant.files[0]) {
                match self.check_header(listing, projector, cancel) {
                    Err(error) if error.reason == Reason::Invalid => continue,
                    checked => checked?,
                }
                variant.files.push(projector.clone());
                break;
            }
        }
        Ok(variant)
    }

    fn check_header(&self, listing: &Listing, file: &RemoteFile, cancel: &Cancel) -> Result<()> {
        let mut head = self.head(listing, file, cancel);
        let verdict = check_gguf_header(&file.path, &mut head);
        verdict.map_err(|error| head.failure.unwrap_or_else(|| will_not_run(error)))
    }
}

fn will_not_run(cause: impl std::fmt::Display) -> LibraryError {
    let cause = cause.to_string();
    LibraryError::invalid(format!("Bezel cannot run it: {}.", cause.trim_end_matches('.')))
}
