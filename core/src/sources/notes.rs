//! Reads a file in parts: the model takes a note on each, and then on the notes, until they fit.

use bezel_engine::{Attachment, AttachmentKind, Cancel, Engine, Finish, Message, Part, Role, SpeechPiece};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

use super::passage::clock;
use super::{Origin, Passage, Progress, split};
use crate::ask::{self, Conversation, Preset};
use crate::error::{Error, ErrorCode, Result};

/// The small models recall little of more.
const MOST_TOKENS_A_PART: usize = 4096;
/// A part is packed from pieces of text of about this size.
const BYTES_A_PIECE: usize = 1500;
/// However little a file takes, so that no part has more than a message may.
const LEAST_TOKENS_A_FILE: usize = 100;
/// For the instruction, the tags and a note's place.
const TOKENS_AROUND_A_PART: usize = 160;
const TOKENS_AROUND_A_NOTE: usize = 32;
const FEWEST_TOKENS_A_NOTE: usize = 8;
/// For estimates.
pub(crate) const USUAL_NOTE_TOKENS: usize = 200;

const NOTHING: &str = "Nothing";

/// One step of the work, which need not be taken again after a stop. Part of the archive format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Note {
    /// Stands for all that the model was given for it.
    pub key: String,
    /// Such as "report.pdf, Page 1 to Page 8".
    pub place: String,
    pub text: String,
    /// It reached the limit on a note's length.
    #[serde(rename = "isCut")]
    pub is_cut: bool,
}

/// What came of reading a file.
pub(super) struct Notes {
    /// Those that have something to say.
    pub passages: Vec<Passage>,
    pub parts: usize,
    /// How many notes reached the limit on their length.
    pub cut: usize,
}

/// The least that goes into a part whole.
struct Piece {
    /// With its text, unless it has a file.
    passage: Passage,
    file: Option<File>,
    tokens: usize,
}

enum File {
    Whole(Attachment),
    /// Its samples are read only when its part is.
    Speech(SpeechPiece),
}

/// About how many parts so many tokens make.
pub(crate) fn count_parts(tokens: usize, context: usize) -> usize {
    tokens.div_ceil(part_tokens(context, 0).max(1))
}

/// A note may be a third as long, and both must fit.
fn part_tokens(context: usize, question_tokens: usize) -> usize {
    (context.saturating_sub(question_tokens + TOKENS_AROUND_A_PART) / 4 * 3).min(MOST_TOKENS_A_PART)
}

pub(super) struct Reader<'a> {
    pub engine: &'a Engine,
    pub file: &'a Attachment,
    pub question: &'a str,
    /// Taken before a stop.
    pub known: &'a [Note],
    pub cancel: &'a Cancel,
    pub on_progress: &'a mut dyn FnMut(Progress),
}

impl Reader<'_> {
    /// The notes take at most `room` tokens.
    pub fn read(mut self, room: usize) -> Result<Notes> {
        let context = self.engine.info().context;
        let most_a_part = part_tokens(context, ask::tokens_of_text(self.engine, self.question));
        let most_a_note = (most_a_part / 3).min(room.saturating_sub(TOKENS_AROUND_A_NOTE));
        if most_a_note < FEWEST_TOKENS_A_NOTE {
            let message = format!(
                "A context of {context} tokens leaves no room to read {} in parts.",
                self.file.name()
            );
            return Err(Error::new(ErrorCode::ContextFull, message));
        }
        let mut pieces = self.pieces(most_a_part)?;
        let (mut first_parts, mut cut) = (None, 0);
        loop {
            let are_notes = first_parts.is_some();
            let parts = pack(&pieces, most_a_part, if are_notes { 2 } else { 1 });
            let first_parts = *first_parts.get_or_insert(parts.len());
            let mut notes = Vec::new();
            for (done, part) in parts.iter().enumerate() {
                (self.on_progress)(Progress::Noting { done, total: parts.len(), are_notes });
                let place = self.place_of(part, done, parts.len());
                let Note { text, is_cut, .. } = self.note(part, &place, are_notes, most_a_note)?;
                cut += usize::from(is_cut);
                if !text.trim_matches(['.', '*', '"', ' ']).eq_ignore_ascii_case(NOTHING) && !text.is_empty()
                {
                    let tokens = ask::tokens_of_text(self.engine, &text) + TOKENS_AROUND_A_NOTE;
                    notes.push(Piece { passage: Passage { text, ..place }, file: None, tokens });
                }
            }
            if notes.len() <= 1 || notes.iter().map(|note| note.tokens).sum::<usize>() <= room {
                let passages = notes.into_iter().map(|note| note.passage).collect();
                return Ok(Notes { passages, parts: first_parts, cut });
            }
            pieces = notes;
        }
    }

    fn pieces(&self, most_tokens: usize) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for (index, section) in self.engine.read(self.file, None).sections.iter().enumerate() {
            let place = split::place(self.file, index, section);
            for part in &section.parts {
                self.cancel.check().map_err(|_| Error::cancelled())?;
                match part {
                    // A token is at least a byte.
                    Part::Text(text) => {
                        for range in split::cut(text, BYTES_A_PIECE.min(most_tokens)) {
                            let tokens = ask::tokens_of_text(self.engine, &text[range.clone()]);
                            let passage = Passage { text: text[range].into(), ..place.clone() };
                            pieces.push(Piece { passage, file: None, tokens });
                        }
                    }
                    Part::Attachment(sound) if sound.kind() == AttachmentKind::Audio => {
                        for speech in self.engine.speech_pieces(sound)? {
                            let seconds = Some(speech.time().start.as_secs_f64());
                            let passage =
                                Passage { seconds, mime: Some(sound.mime().into()), ..place.clone() };
                            pieces.push(self.piece_of(passage, File::Speech(speech))?);
                        }
                    }
                    Part::Attachment(file) => {
                        pieces.push(self.piece_of(place.clone(), File::Whole(file.clone()))?)
                    }
                    _ => {}
                }
            }
        }
        Ok(pieces)
    }

    fn piece_of(&self, passage: Passage, file: File) -> Result<Piece> {
        let tokens = ask::tokens_of_file(self.engine, &file.open()?).max(LEAST_TOKENS_A_FILE);
        Ok(Piece { passage, file: Some(file), tokens })
    }

    /// A note with no text yet.
    fn place_of(&self, part: &[Piece], index: usize, count: usize) -> Passage {
        const TO: &str = " to ";
        let (first, last) = (&part[0].passage, &part[part.len() - 1].passage);
        let from = first.label.as_ref().and_then(|label| label.split(TO).next());
        let to = last.label.as_ref().and_then(|label| label.rsplit(TO).next());
        let label = match from.zip(to) {
            Some((from, to)) if from != to => Some(format!("{from}{TO}{to}")),
            Some(_) if first.page.is_some() || first.origin == Origin::File => first.label.clone(),
            _ => None,
        };
        let is_of_notes = first.origin == Origin::Note;
        Passage {
            name: self.file.name().into(),
            hash: Some(hex::encode(self.file.digest())),
            label: label
                .filter(|_| first.page.is_some() || !is_of_notes)
                .or_else(|| Some(format!("Part {} of {count}", index + 1))),
            origin: Origin::Note,
            text: String::new(),
            ..first.clone()
        }
    }

    fn note(&mut self, part: &[Piece], place: &Passage, are_notes: bool, most_tokens: usize) -> Result<Note> {
        let message = self.message(part, are_notes)?;
        let mut key = Sha256::new();
        message.texts().for_each(|text| key.update(text));
        message.attachments().for_each(|file| key.update(file.digest()));
        let key = hex::encode(&key.chain_update(place.place()).finalize()[..12]);
        if let Some(known) = self.known.iter().find(|note| note.key == key) {
            return Ok(known.clone());
        }
        let (text, is_cut) = complete(self.engine, message, most_tokens, true, self.cancel)?;
        let note = Note { key, place: place.place(), text, is_cut };
        (self.on_progress)(Progress::Noted(note.clone()));
        Ok(note)
    }

    fn message(&self, part: &[Piece], are_notes: bool) -> Result<Message> {
        let (mut parts, mut text) = (Vec::new(), format!("<document name={:?}>\n", self.file.name()));
        let mut previous = None;
        for Piece { passage, file, .. } in part {
            let label = passage.seconds.map(clock).or_else(|| passage.label.clone());
            if let Some(label) = label.as_ref().filter(|_| label != previous || are_notes) {
                text += &format!("\n[{label}]\n");
            }
            previous = label;
            text += &passage.text;
            if let Some(file) = file {
                parts.extend([Part::Text(std::mem::take(&mut text)), Part::Attachment(file.open()?)]);
            }
        }
        let task = if are_notes {
            "These are notes on parts of a longer file. Merge them into one note that keeps"
        } else {
            "This is one part of a longer file. Write a short note with"
        };
        let question =
            Some(self.question.trim()).filter(|it| !it.is_empty()).unwrap_or("Summarise the file.");
        text += &format!(
            "\n</document>\n\n{task} all that the request below needs. Give names, numbers and dates as they are \
             written. If there is nothing for it here, reply only: {NOTHING}\n\nRequest: {question}"
        );
        parts.push(Part::Text(text));
        Ok(Message::new(Role::User, parts))
    }
}

impl File {
    fn open(&self) -> Result<Attachment> {
        Ok(match self {
            Self::Whole(file) => file.clone(),
            Self::Speech(piece) => piece.message()?.attachments().next().expect("it holds its sound").clone(),
        })
    }
}

/// Runs of at most `most_tokens`, unless that is fewer than `fewest` pieces.
fn pack(mut pieces: &[Piece], most_tokens: usize, fewest: usize) -> Vec<&[Piece]> {
    let mut parts = Vec::new();
    while !pieces.is_empty() {
        let (mut count, mut tokens) = (0, 0);
        while count < pieces.len() && (count < fewest || tokens + pieces[count].tokens <= most_tokens) {
            tokens += pieces[count].tokens;
            count += 1;
        }
        parts.push(&pieces[..count]);
        pieces = &pieces[count..];
    }
    parts
}

/// The model's likeliest reply, and whether that was cut short. Work that nobody watches yields to answers.
pub(super) fn complete(
    engine: &Engine,
    message: Message,
    most_tokens: usize,
    is_watched: bool,
    cancel: &Cancel,
) -> Result<(String, bool)> {
    let preset = Preset { temperature: Some(0.0), max_tokens: Some(most_tokens), ..Preset::default() };
    let request = ask::request(&Conversation::new(vec![message]), &preset, engine)?;
    request.priority.set_visible(is_watched);
    let completion = engine.generate(request, cancel).finish()?;
    match completion.finish {
        Finish::Cancelled => Err(Error::cancelled()),
        finish => Ok((completion.text.trim().into(), finish == Finish::Length)),
    }
}
