//! Reads the files that wait, through the same readers as attachments.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use bezel_engine::MediaErrorKind::{DiskFull, OutOfMemory, Unreadable};
use bezel_engine::{Attachment, AttachmentKind, Cancel};
use rusqlite::{Transaction, params};

use super::{FileId, Index, media, passages, walk};
use crate::error::{Error, Result};
use crate::files;
use crate::sources::{Passage, split};

/// One transaction takes this many files, or as many as are read in this time.
const FILES_AT_ONCE: u32 = 128;
const TIME_AT_ONCE: Duration = Duration::from_millis(200);

/// Enough to tell a file's kind.
const HEAD_BYTES: u64 = 1 << 16;

struct Waiting {
    id: FileId,
    name: String,
    stamp: String,
    /// Of what was read of it before.
    hash: Option<String>,
}

enum Outcome {
    /// Only its date has changed.
    Same,
    New(Content),
    /// Why it cannot be read just now. What was read of it before stays, and the next scan tries again.
    Unavailable(String),
}

#[derive(Default)]
struct Content {
    hash: Option<String>,
    passages: Vec<Passage>,
    pictures: u32,
    is_recording: bool,
    problem: Option<String>,
}

impl Index {
    /// Says whether there was anything to read.
    pub fn read_some(&self, cancel: &Cancel) -> Result<bool> {
        let sql = "SELECT id, name, stamp, hash FROM files WHERE is_waiting ORDER BY id LIMIT ?";
        let waiting: Vec<_> = self.read(|db| {
            let mut select = db.prepare_cached(sql)?;
            let rows = select.query_map([FILES_AT_ONCE], |row| row.try_into())?;
            rows.map(|row| row.map(|(id, name, stamp, hash)| Waiting { id, name, stamp, hash })).collect()
        })?;
        if waiting.is_empty() {
            return Ok(false);
        }
        let (started, mut outcomes) = (Instant::now(), Vec::new());
        for file in waiting {
            let outcome = self.read_file(&file, cancel);
            if cancel.is_cancelled() {
                break;
            }
            if matches!(outcome, Outcome::Unavailable(_)) {
                self.check_presence()?;
            }
            outcomes.push((file, outcome));
            if started.elapsed() > TIME_AT_ONCE {
                break;
            }
        }
        self.write(|db| outcomes.iter().try_for_each(|(file, outcome)| save(db, file, outcome)))?;
        if cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(true) }
    }

    fn read_file(&self, Waiting { name, hash, .. }: &Waiting, cancel: &Cancel) -> Outcome {
        let path = self.folder.join(name);
        if hash.is_some() && sha256_of(&path, cancel).ok() == *hash {
            return Outcome::Same;
        }
        let mut head = Vec::new();
        if let Err(cause) = open(&path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)) {
            return Outcome::Unavailable(format!("{name} cannot be read: {cause}"));
        }
        // These have no text, and a folder of photos or songs would take hours to decode.
        Outcome::New(match AttachmentKind::of(&head) {
            Some(AttachmentKind::Image) => Content { pictures: 1, ..Content::default() },
            Some(AttachmentKind::Audio | AttachmentKind::Video) => {
                Content { is_recording: true, ..Content::default() }
            }
            _ => match Attachment::open_in_place(name, &path, cancel) {
                Ok(file) => Content {
                    hash: Some(hex::encode(file.digest())),
                    passages: split::passages(&file),
                    pictures: media::pictures(&file).len() as u32,
                    ..Content::default()
                },
                Err(error) if matches!(error.kind(), DiskFull | OutOfMemory | Unreadable) => {
                    return Outcome::Unavailable(error.to_string());
                }
                Err(error) => Content { problem: Some(error.to_string()), ..Content::default() },
            },
        })
    }
}

/// Nothing is saved of a file that has changed again, or that another process has read meanwhile.
fn save(
    db: &Transaction,
    Waiting { id, name, stamp, .. }: &Waiting,
    outcome: &Outcome,
) -> rusqlite::Result<()> {
    let sql = "UPDATE files SET is_waiting = 0, problem = NULL WHERE id = ? AND stamp = ? AND is_waiting";
    if db.prepare_cached(sql)?.execute((id, stamp))? == 0 {
        return Ok(());
    }
    match outcome {
        Outcome::Same => Ok(()),
        Outcome::Unavailable(problem) => {
            db.execute("UPDATE files SET problem = ?, stamp = '' WHERE id = ?", (problem, id)).map(drop)
        }
        Outcome::New(Content { hash, passages: found, pictures, is_recording, problem }) => {
            let sql =
                "UPDATE files SET hash = ?, pictures = ?, is_recording = ?, problem = ?, seconds = NULL,
                           is_wanted = 0, read_to = 0 WHERE id = ?";
            db.prepare_cached(sql)?.execute(params![hash, pictures, is_recording, problem, id])?;
            passages::replace(db, *id, name, found)
        }
    }
}

/// Only an ordinary file that is on this machine.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let metadata = path.metadata()?;
    if walk::is_placeholder(&metadata) {
        return Err(io::Error::other("it is only in the cloud"));
    }
    if metadata.is_file() { File::open(path) } else { Err(io::Error::other("it is not an ordinary file")) }
}

/// In hexadecimal.
pub(crate) fn sha256_of(path: &Path, cancel: &Cancel) -> io::Result<String> {
    files::copy_and_hash(open(path)?, io::sink(), cancel)
}
