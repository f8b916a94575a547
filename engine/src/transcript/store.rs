//! Transcripts that have been made, so that a follow-up or a stopped answer does not start over.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::Transcript;
use crate::Attachment;
use crate::cache::chat_folder;
use crate::file_names::name_for;

/// More than one message can hold.
const MOST_IN_MEMORY: usize = 64;

/// One model's. Those of a chat are on disk too, beside its cache, and go when it is forgotten.
pub(crate) struct Transcripts {
    latest: Mutex<VecDeque<Entry>>,
    cache_dir: Option<PathBuf>,
    model: String,
}

struct Entry {
    digest: [u8; 32],
    /// The last to use it.
    chat: Option<String>,
    transcript: Transcript,
}

impl Transcripts {
    pub fn new(cache_dir: Option<PathBuf>, model: String) -> Self {
        Self { latest: Mutex::default(), cache_dir, model }
    }

    pub fn forget(&self, chat: &str) {
        self.latest.lock().retain(|entry| entry.chat.as_deref() != Some(chat));
    }

    pub(super) fn recall(&self, chat: Option<&str>, sound: &Attachment) -> Transcript {
        let known =
            self.latest.lock().iter().find(|it| it.digest == sound.digest()).map(|it| it.transcript.clone());
        let saved = || serde_json::from_slice(&fs::read(self.file(chat, sound)?).ok()?).ok();
        known.or_else(saved).unwrap_or_default()
    }

    /// A file that cannot be written costs only the time to transcribe again.
    pub(super) fn keep(&self, chat: Option<&str>, sound: &Attachment, transcript: &Transcript) {
        if let Some(file) = self.file(chat, sound) {
            let _ = save(&file, transcript);
        }
        let mut latest = self.latest.lock();
        latest.retain(|entry| entry.digest != sound.digest());
        latest.push_front(Entry {
            digest: sound.digest(),
            chat: chat.map(Into::into),
            transcript: transcript.clone(),
        });
        latest.truncate(MOST_IN_MEMORY);
    }

    fn file(&self, chat: Option<&str>, sound: &Attachment) -> Option<PathBuf> {
        let name = name_for([self.model.as_bytes(), &sound.digest()].concat());
        Some(chat_folder(self.cache_dir.as_ref()?, chat?).join(format!("transcript-{name}.json")))
    }
}

fn save(file: &Path, transcript: &Transcript) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(transcript)?)?;
    Ok(draft.persist(file).map(drop)?)
}
