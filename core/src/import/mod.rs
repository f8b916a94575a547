//! Chats from the export files of ChatGPT and Claude.
//!
//! An export can hold gigabytes, so it is read one conversation at a time and saved in batches. Each conversation
//! becomes a chat of Bezel's own archive, under uids that come from its ids, so a second import adds only what is new.
//! Its files are first saved as missing, and then supplied one by one if the export holds them.

mod chatgpt;
mod claude;
mod export;
mod json;
mod markers;
#[cfg(test)]
mod tests;
mod tree;

use std::io::{ErrorKind, Read};
use std::mem;

use bezel_engine::Cancel;
use serde_json::Value;

pub(crate) use self::export::Export;
use self::tree::{Asset, Conversation};
use crate::chats::archive::{ArchivedChat, Imported, Unpacked};
use crate::chats::{Chats, FileStore, Staged, StoredFile};
use crate::error::{Error, ErrorCode, Result};

/// Of the export's JSON. The window waits for the chats while a batch is saved.
const BYTES_A_BATCH: usize = 2 << 20;
const LARGEST_FILE: u64 = 4 << 30;

pub(crate) struct Importer<'a> {
    pub chats: &'a Chats,
    pub files: &'a FileStore,
    pub cancel: &'a Cancel,
    /// Called whenever more chats have been saved.
    pub on_progress: &'a dyn Fn(),
}

#[derive(Default)]
struct Batch {
    chats: Vec<ArchivedChat>,
    assets: Vec<Asset>,
    bytes: usize,
}

impl Importer<'_> {
    /// What was read before a stop or a fault stays.
    pub fn import(&self, export: &Export) -> Result<Imported> {
        let (mut imported, mut batch, mut recognised) = (Imported::default(), Batch::default(), 0);
        let outcome = export.read_conversations(|text| {
            if self.cancel.is_cancelled() {
                return Err(Error::cancelled());
            }
            let value = json::parse(text).unwrap_or_default();
            let conversation = chatgpt::read(&value).or_else(|| claude::read(&value));
            recognised += usize::from(conversation.is_some());
            if !conversation.is_some_and(|conversation| batch.add(conversation, text.len())) {
                imported.unreadable.push(title_of(&value));
            }
            if batch.bytes >= BYTES_A_BATCH {
                self.save(mem::take(&mut batch), export, &mut imported)?;
            }
            Ok(())
        });
        let saved = self.save(batch, export, &mut imported);
        match outcome.and(saved) {
            Ok(()) if recognised == 0 && !imported.unreadable.is_empty() => {
                Err(export.refusal("it is not an export of chats from ChatGPT or Claude"))
            }
            Err(error) if error.code != ErrorCode::Cancelled => Err(with_progress(error, &imported)),
            _ => Ok(imported),
        }
    }

    fn save(&self, Batch { chats, assets, .. }: Batch, export: &Export, total: &mut Imported) -> Result<()> {
        if chats.is_empty() {
            return Ok(());
        }
        let store = self.chats.store()?;
        let saved = store.atomically(|| store.import(Unpacked::without_files(chats), self.cancel))?;
        drop(store);
        total.added += saved.added;
        total.updated += saved.updated;
        total.unchanged += saved.unchanged;

        for asset in assets {
            let stand_in = asset.stand_in();
            if !self.chats.store()?.is_attached(&stand_in.hash)? {
                continue;
            }
            match self.unpack(&asset, export)? {
                Some((file, staged)) => self.chats.store()?.supply(&stand_in.hash, &file, staged)?,
                None => total.missing_files.push(asset.name),
            }
        }
        (self.on_progress)();
        Ok(())
    }

    /// `None` if the export lacks the file, or its copy is damaged.
    fn unpack(&self, asset: &Asset, export: &Export) -> Result<Option<(StoredFile, Staged)>> {
        let staged = match &asset.text {
            Some(text) => self.files.stage(text.as_bytes()),
            None => export.read_file(&asset.id, |file| self.files.stage(file.take(LARGEST_FILE))),
        };
        let staged = match staged {
            Ok(staged) => staged,
            Err(cause) => {
                use ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof};
                let is_lacking =
                    matches!(cause.kind(), NotFound | InvalidData | InvalidInput | UnexpectedEof);
                return if is_lacking {
                    Ok(None)
                } else {
                    Err(Error::file("unpack", asset.name.as_ref())(cause))
                };
            }
        };
        let file = match staged.decode(&asset.name, self.cancel) {
            Ok(attachment) => StoredFile::of(&attachment, &staged.hash),
            Err(_) if self.cancel.is_cancelled() => return Err(Error::cancelled()),
            // No model can read it, but it is the user's, and goes into their archives.
            Err(_) => StoredFile { hash: staged.hash.clone(), ..asset.stand_in() },
        };
        Ok(Some((file, staged)))
    }
}

impl Batch {
    /// False if its messages do not connect.
    fn add(&mut self, mut conversation: Conversation, bytes: usize) -> bool {
        // Both services export the shells of chats that were deleted, or never begun.
        if conversation.nodes.iter().all(tree::Node::is_empty) {
            return true;
        }
        let Some(chat) = conversation.archived() else { return false };
        self.chats.push(chat);
        self.assets.extend(conversation.nodes.iter_mut().flat_map(|node| mem::take(&mut node.assets)));
        self.bytes += bytes;
        true
    }
}

fn title_of(conversation: &Value) -> String {
    conversation["title"].as_str().or(conversation["name"].as_str()).unwrap_or("Untitled").to_owned()
}

fn with_progress(error: Error, imported: &Imported) -> Error {
    match imported.added + imported.updated {
        0 => error,
        count => Error::new(
            error.code,
            format!("{error} What came before that was imported: {count} of its chats."),
        ),
    }
}
