//! Pictures, scanned pages and recordings, which have words only once the model has read them.

use bezel_engine::{Attachment, AttachmentKind, Cancel, Engine, Message, Part, Reading, SpeechPiece};
use rusqlite::OptionalExtension;

use super::{FileId, Index, passages, read};
use crate::ask::Detail;
use crate::error::{Error, ErrorCode, Result};
use crate::sources::notes::complete;
use crate::sources::{Origin, Passage, split};

const INSTRUCTION: &str = "Write out all the text in this picture. If it has little or none, say in two sentences \
    what it shows. Output nothing else.";
/// Enough for a dense page.
const MOST_TOKENS_A_PICTURE: usize = 1536;

/// Those of a file that stand where there is no text, each with its place.
pub(super) fn pictures(file: &Attachment) -> Vec<(Passage, Attachment)> {
    let mut pictures = Vec::new();
    for (index, section) in Reading::of(file).sections.iter().enumerate() {
        for part in section.parts.iter().filter(|_| split::text_of(section).trim().is_empty()) {
            if let Part::Attachment(picture) = part
                && picture.kind() == AttachmentKind::Image
            {
                pictures.push((split::place(file, index, section), picture.clone()));
            }
        }
    }
    // An animation's first frame stands for it.
    if file.kind() == AttachmentKind::Video {
        pictures.truncate(1);
    }
    pictures
}

/// The file that the model is reading, kept from one piece to the next.
#[derive(Default)]
pub(crate) struct Decoded(Option<(FileId, String, Attachment)>);

struct Wanted {
    id: FileId,
    name: String,
    stamp: String,
    is_recording: bool,
    read_to: u32,
}

impl Index {
    /// The length of the recordings that the model has not read. Each is decoded for that once.
    pub(crate) fn measure_recordings(&self, cancel: &Cancel) -> Result<f64> {
        let sql = "SELECT id, name FROM files WHERE is_recording AND seconds IS NULL";
        let unmeasured: Vec<(FileId, String)> =
            self.read(|db| db.prepare(sql)?.query_map([], |row| row.try_into())?.collect())?;
        for (id, name) in unmeasured {
            match self.decode(&name, cancel) {
                Ok(file) => {
                    let seconds = file.duration().unwrap_or_default().as_secs_f64();
                    self.write(|db| db.execute("UPDATE files SET seconds = ? WHERE id = ?", (seconds, id)))?;
                }
                Err(error) => self.give_up(id, &name, error)?,
            }
        }
        let sql = "SELECT total(seconds - read_to / 1000.0) FROM files WHERE is_recording";
        self.read(|db| db.query_row(sql, [], |row| row.get(0)))
    }

    /// Of the files that are there now. One that comes later has a cost that the user has not seen.
    pub(crate) fn want(&self, pictures: bool, recordings: bool) -> Result<()> {
        let sql = "UPDATE files SET is_wanted = (pictures > 0 AND ?) OR (is_recording AND ?)";
        self.write(|db| db.execute(sql, (pictures, recordings)).map(drop))
    }

    /// About how many pictures, and pieces of recordings, the model has yet to read.
    pub(crate) fn count_wanted(&self) -> Result<u32> {
        let sql =
            "SELECT total(iif(is_recording, 1 + (seconds * 1000 - read_to) / 30000, pictures - read_to))
                   FROM files WHERE is_wanted";
        self.read(|db| db.query_row(sql, [], |row| row.get::<_, f64>(0).map(|count| count as u32)))
    }

    /// Has the model read one picture, or one piece of a recording. Says whether there was a file that it can take.
    pub(crate) fn transcribe_some(
        &self,
        engine: &Engine,
        decoded: &mut Decoded,
        cancel: &Cancel,
    ) -> Result<bool> {
        let sql = "SELECT id, name, stamp, is_recording, read_to FROM files
                   WHERE is_wanted AND NOT is_waiting AND iif(is_recording, ?, ?) ORDER BY id LIMIT 1";
        let senses = (engine.info().hears, engine.info().sees);
        let next = self.read(|db| db.query_row(sql, senses, |row| row.try_into()).optional())?;
        let Some((id, name, stamp, is_recording, read_to)) = next else {
            decoded.0 = None;
            return Ok(false);
        };
        let wanted = Wanted { id, name, stamp, is_recording, read_to };
        let file = match decoded.0.take().filter(|(id, stamp, _)| (*id, stamp) == (wanted.id, &wanted.stamp))
        {
            Some((.., file)) => Ok(file),
            None => self.decode(&wanted.name, cancel),
        };
        decoded.0 = file.clone().ok().map(|file| (id, wanted.stamp.clone(), file));
        match file.and_then(|file| self.transcribe_next(&wanted, &file, engine, cancel)) {
            Ok(true) => {}
            Ok(false) => self.settle(id, None)?,
            Err(error) => self.give_up(id, &wanted.name, error)?,
        }
        Ok(true)
    }

    /// Says whether the file had anything left.
    fn transcribe_next(
        &self,
        wanted: &Wanted,
        file: &Attachment,
        engine: &Engine,
        cancel: &Cancel,
    ) -> Result<bool> {
        let (place, message, most_tokens, read_to) = if wanted.is_recording {
            let pieces =
                engine.speech_pieces(file).map_err(|cause| Error::new(ErrorCode::Attachment, cause))?;
            let end = |piece: &SpeechPiece| piece.time().end.as_millis() as u32;
            let Some(piece) = pieces.iter().find(|piece| end(piece) > wanted.read_to) else {
                return Ok(false);
            };
            let (seconds, mime) = (Some(piece.time().start.as_secs_f64()), Some(file.mime().into()));
            (
                Passage { seconds, mime, ..Passage::default() },
                piece.message()?,
                piece.max_tokens(),
                end(piece),
            )
        } else {
            let Some((place, picture)) = pictures(file).into_iter().nth(wanted.read_to as usize) else {
                return Ok(false);
            };
            let message = Message::user(INSTRUCTION, [Detail::for_reading(picture)]);
            (place, message, MOST_TOKENS_A_PICTURE, wanted.read_to + 1)
        };
        let (words, _) = complete(engine, message, most_tokens, false, cancel)?;
        self.add_words(wanted, file, &place, &words, read_to).map(|()| true)
    }

    /// With how far the reading has got, so that it goes on from there after a stop.
    fn add_words(
        &self,
        wanted: &Wanted,
        file: &Attachment,
        place: &Passage,
        words: &str,
        read_to: u32,
    ) -> Result<()> {
        let texts = split::cut(words, split::MOST_BYTES).into_iter().map(|range| words[range].trim());
        let passage = |text: &str| Passage { origin: Origin::Transcript, text: text.into(), ..place.clone() };
        let found: Vec<_> = texts.filter(|text| !text.is_empty()).map(passage).collect();
        self.write(|db| {
            let sql =
                "UPDATE files SET read_to = ?1, hash = ?2 WHERE id = ?3 AND stamp = ?4 AND read_to < ?1";
            if db.execute(sql, (read_to, hex::encode(file.digest()), wanted.id, &wanted.stamp))? > 0 {
                passages::add(db, wanted.id, &wanted.name, &found)?;
            }
            Ok(())
        })
    }

    fn decode(&self, name: &str, cancel: &Cancel) -> Result<Attachment> {
        let path = self.folder.join(name);
        read::open(&path).map_err(Error::file("read", name.as_ref()))?;
        Ok(Attachment::open_in_place(name, path, cancel)?)
    }

    /// So that one file does not hold up the rest. A failure that would befall any file is passed on.
    fn give_up(&self, file: FileId, name: &str, error: Error) -> Result<()> {
        self.check_presence()?;
        // These can be asked for again.
        let put_off = |problem: String| {
            let sql = "UPDATE files SET is_wanted = 0, problem = ? WHERE id = ?";
            self.write(|db| db.execute(sql, (problem, file)).map(drop))
        };
        match error.code {
            ErrorCode::Attachment => self.settle(file, Some(&error.message)),
            ErrorCode::File => put_off(error.message),
            ErrorCode::ContextFull => put_off(format!("{name}: {error}")),
            _ => Err(error),
        }
    }

    /// Leaves nothing of a file for the model, unless it has changed meanwhile.
    fn settle(&self, file: FileId, problem: Option<&str>) -> Result<()> {
        let sql = "UPDATE files SET pictures = 0, is_recording = 0, is_wanted = 0, problem = ?1
                   WHERE id = ?2 AND (is_wanted OR ?1 IS NOT NULL)";
        self.write(|db| db.execute(sql, (problem, file)).map(drop))
    }
}
