//! The models that Bezel offers by name.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::embedders;
use super::gguf_name::words;
use super::machine::{CardFit, Fit, Machine, guess_memory};
use super::recommendation::{self, Needs};
use super::reference::Reference;

/// Smallest first, and the starter before all.
static LISTED: LazyLock<Vec<Listed>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../assets/catalogue.json")).expect("the catalogue is valid")
});

/// A model that Bezel offers, in the best format for this machine.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CatalogueEntry {
    /// The short name that `--model` and `pull` take.
    pub id: String,
    pub title: String,
    pub summary: String,
    pub repo: String,
    pub licence: String,
    pub download_bytes: u64,
    pub memory_bytes: u64,
    pub fit: Fit,
    /// `None` on a machine with no graphics card.
    pub card_fit: Option<CardFit>,
    pub sees: bool,
    pub hears: bool,
    /// True of exactly one entry.
    pub recommended: bool,
    pub drafter: Option<Drafter>,
}

/// A small model that guesses a larger one's next tokens, for speculative decoding.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Drafter {
    pub id: String,
    pub title: String,
    pub repo: String,
    pub download_bytes: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    id: String,
    title: String,
    summary: String,
    licence: String,
    sees: bool,
    hears: bool,
    /// The memory below which a smaller model is recommended, though this one would fit.
    #[serde(default)]
    roomy_from_gigabytes: u64,
    /// The processor threads from which it answers briskly. Without this it is recommended only for a card.
    brisk_from_threads: Option<usize>,
    upload: Upload,
    apple_silicon_upload: Option<Upload>,
    drafter: Option<Upload>,
    /// Trained with the quantisation-aware weights, whose next tokens it guesses better.
    qat_drafter: Option<Upload>,
}

#[derive(Deserialize)]
struct Upload {
    repo: String,
    gigabytes: f64,
    quantized: bool,
    /// The per-layer embeddings, which stay on disk.
    #[serde(default)]
    unread_gigabytes: f64,
}

impl Upload {
    fn bytes(&self) -> u64 {
        (self.gigabytes * 1e9).round() as u64
    }
}

impl Listed {
    fn drafters(&self) -> impl Iterator<Item = &Upload> {
        self.drafter.iter().chain(&self.qat_drafter)
    }

    fn drafter_id(&self) -> String {
        format!("{}-assistant", self.id)
    }

    fn drafter_title(&self, upload: &Upload) -> String {
        format!("Drafter for {}{}", self.title, if is_qat(&upload.repo) { " (QAT)" } else { "" })
    }

    /// The one that goes with this machine's upload.
    fn drafter(&self, machine: &Machine) -> Option<Drafter> {
        let wants_qat = is_qat(&self.upload_for(machine).repo);
        self.drafters().find(|upload| is_qat(&upload.repo) == wants_qat).map(|upload| Drafter {
            id: self.drafter_id(),
            title: self.drafter_title(upload),
            repo: upload.repo.clone(),
            download_bytes: upload.bytes(),
        })
    }

    fn upload_for(&self, machine: &Machine) -> &Upload {
        self.apple_silicon_upload.as_ref().filter(|_| machine.apple_silicon).unwrap_or(&self.upload)
    }

    fn entry(&self, machine: &Machine) -> CatalogueEntry {
        let upload = self.upload_for(machine);
        let download_bytes = upload.bytes();
        let memory_bytes =
            guess_memory(download_bytes - (upload.unread_gigabytes * 1e9) as u64, upload.quantized);
        CatalogueEntry {
            id: self.id.clone(),
            title: self.title.clone(),
            summary: self.summary.clone(),
            repo: upload.repo.clone(),
            licence: self.licence.clone(),
            download_bytes,
            memory_bytes,
            fit: machine.fit(memory_bytes),
            card_fit: machine.card_fit(memory_bytes),
            sees: self.sees,
            hears: self.hears,
            recommended: false,
            drafter: self.drafter(machine),
        }
    }
}

pub(super) fn entries(machine: &Machine) -> Vec<CatalogueEntry> {
    let mut entries: Vec<_> = LISTED.iter().map(|listed| listed.entry(machine)).collect();
    let needs = LISTED.iter().zip(&entries).map(|(listed, entry)| Needs {
        memory_bytes: entry.memory_bytes,
        roomy_from_gigabytes: listed.roomy_from_gigabytes,
        brisk_from_threads: listed.brisk_from_threads,
    });
    let best = recommendation::best(&needs.collect::<Vec<_>>(), machine);
    entries[best].recommended = true;
    entries
}

/// The repo that a short name stands for.
pub(super) fn repo(id: &str, machine: &Machine) -> Option<String> {
    if embedders::LISTED.id.eq_ignore_ascii_case(id) {
        return Some(embedders::LISTED.repo.clone());
    }
    let model = LISTED.iter().find(|listed| listed.id.eq_ignore_ascii_case(id));
    let drafter = || with_drafter(id)?.drafter(machine);
    model.map(|listed| listed.upload_for(machine).repo.clone()).or_else(|| Some(drafter()?.repo))
}

fn with_drafter(id: &str) -> Option<&'static Listed> {
    LISTED.iter().find(|listed| listed.drafter_id().eq_ignore_ascii_case(id))
}

/// The plain and the QAT drafter, if `id` is a drafter's short name.
pub(super) fn drafter_repos(id: &str) -> impl Iterator<Item = &'static str> {
    with_drafter(id).into_iter().flat_map(Listed::drafters).map(|upload| upload.repo.as_str())
}

/// Whether a name says that the weights come from quantisation-aware training.
pub(super) fn is_qat(name: &str) -> bool {
    words(name).any(|word| word.eq_ignore_ascii_case("qat"))
}

/// The size of Gemma 4 that a name or a path names last, as an id of the catalogue.
pub(super) fn size_in(name: &str) -> Option<&'static str> {
    let ids = || LISTED.iter().filter(|listed| listed.drafter.is_some()).map(|listed| listed.id.as_str());
    let names =
        |id: &str, word: &str| id.split('-').next().is_some_and(|size| size.eq_ignore_ascii_case(word));
    words(name).rev().find_map(|word| ids().find(|id| names(id, word)))
}

pub(super) fn ids() -> String {
    LISTED.iter().map(|listed| listed.id.as_str()).collect::<Vec<_>>().join(", ")
}

/// The catalogue's title for a repo, or else its name without its owner.
pub(super) fn title(reference: &Reference) -> String {
    let is_upload = |upload: &Upload| upload.repo.eq_ignore_ascii_case(&reference.repo);
    if embedders::LISTED.repo.eq_ignore_ascii_case(&reference.repo) {
        return embedders::LISTED.title.clone();
    }
    for listed in LISTED.iter() {
        if let Some(drafter) = listed.drafters().find(|upload| is_upload(upload)) {
            return listed.drafter_title(drafter);
        }
    }
    let listed = LISTED
        .iter()
        .find(|listed| listed.apple_silicon_upload.iter().chain([&listed.upload]).any(is_upload));
    listed
        .map_or_else(|| reference.repo.rsplit('/').next().unwrap_or_default(), |listed| &listed.title)
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_gets_its_format() {
        let (other, apple) =
            (Machine::with(16, 8, None), Machine { apple_silicon: true, ..Machine::with(16, 8, None) });
        assert_eq!(entries(&other).len(), 6);
        for (other, apple) in entries(&other).iter().zip(entries(&apple)).skip(1) {
            assert!(other.repo.starts_with("google/") && other.repo.ends_with("-qat-q4_0-gguf"));
            assert!(apple.repo.starts_with("mlx-community/") && apple.repo.ends_with("-4bit"));
            let drafters = [other, &apple].map(|entry| entry.drafter.clone().unwrap().repo);
            assert_eq!(drafters[0], other.repo.replace("-gguf", "-unquantized-assistant"));
            assert_eq!(drafters[1], other.repo.replace("-qat-q4_0-gguf", "-assistant"));
            assert_eq!(title(&Reference::from_name(&apple.repo).unwrap()), other.title);
        }
    }
}
