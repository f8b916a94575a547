//! Transcripts that have been made, so that a follow-up or a stopped answer does not start over.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use lru::LruCache;
use parking_lot::Mutex;

use super::Transcript;
use crate::cache::chat_folder;
use crate::disk::{self, FolderLock};
use crate::file_names::name_for;
use crate::{Attachment, Part, Reading};

/// More than one message can hold.
const MAX_IN_MEMORY: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// One model's. Those of a chat are on disk too, beside its cache, and go when it is forgotten.
pub(crate) struct Transcripts {
    /// By the digest of the sound.
    latest: Mutex<LruCache<[u8; 32], Entry>>,
    cache_dir: Option<PathBuf>,
    model: String,
}

struct Entry {
    /// The last to use it.
    chat: Option<String>,
    transcript: Transcript,
}

impl Transcripts {
    pub fn new(cache_dir: Option<PathBuf>, model: String) -> Self {
        Self { latest: Mutex::new(LruCache::new(MAX_IN_MEMORY)), cache_dir, model }
    }

    pub fn forget(&self, chat: &str) {
        self.latest.lock().retain(|_, entry| entry.chat.as_deref() != Some(chat));
    }

    /// Puts the lines of its transcript in the place of each recording that has one.
    pub fn replace_sounds(&self, chat: Option<&str>, reading: &mut Reading) {
        for section in std::mem::take(&mut reading.sections) {
            let transcript = match &section.parts[..] {
                [Part::Attachment(file)] if file.sound().is_some() => self.get(chat, file),
                _ => Transcript::default(),
            };
            if transcript.heard == 0 {
                reading.sections.push(section);
            } else {
                reading.sections.extend(transcript.sections());
            }
        }
    }

    pub(super) fn get(&self, chat: Option<&str>, sound: &Attachment) -> Transcript {
        let known = self.latest.lock().get(&sound.digest()).map(|entry| entry.transcript.clone());
        let saved = || serde_json::from_slice(&fs::read(self.file(chat, sound)?).ok()?).ok();
        known.or_else(saved).unwrap_or_default()
    }

    /// A file that cannot be written costs only the time to transcribe again.
    pub(super) fn put(&self, chat: Option<&str>, sound: &Attachment, transcript: &Transcript) {
        if let Some(file) = self.file(chat, sound) {
            let _lock = file.parent().map(FolderLock::shared);
            let _ = disk::replace(&file, |file| Ok(serde_json::to_writer(file, transcript)?));
        }
        let entry = Entry { chat: chat.map(Into::into), transcript: transcript.clone() };
        self.latest.lock().put(sound.digest(), entry);
    }

    fn file(&self, chat: Option<&str>, sound: &Attachment) -> Option<PathBuf> {
        let name = name_for([self.model.as_bytes(), &sound.digest()].concat());
        Some(chat_folder(self.cache_dir.as_ref()?, chat?).join(format!("transcript-{name}.json")))
    }
}
