//! What the model is shown of folders and long files, for one question.

use std::sync::Arc;

use bezel_engine::{Attachment, Cancel, Engine, Reading};
use lru::LruCache;
use parking_lot::Mutex;

use super::notes::{Notes, Reader};
use super::{Index, Note, Origin, Passage, PassageEmbedder, Query, Status, Way, ranking, split};
use crate::ask::{self, Conversation, Preset};
use crate::error::{Error, ErrorCode, Result};

/// A few good passages beat many, and each takes time to read.
const MOST_PASSAGES: usize = 8;
pub(crate) const MOST_PASSAGE_TOKENS: usize = 2048;
/// Of the best passage's score.
const LEAST_SHARE_OF_THE_BEST: f32 = 0.3;
const MOST_NOTE_TOKENS: usize = 6144;

/// The indexes of so many long files are kept in memory, so that a follow-up need not embed them again.
const MOST_FILE_INDEXES: usize = 4;

/// By a file's hash and name.
pub(crate) type FileIndexes = Mutex<Option<LruCache<([u8; 32], String), Arc<Index>>>>;

/// Where a question's answer may be.
#[derive(Default)]
pub struct Sources {
    /// They are searched as they stand.
    pub folders: Vec<Arc<Index>>,
    /// None is read whole.
    pub files: Vec<(Attachment, Way)>,
    pub embedder: Option<Arc<PassageEmbedder>>,
    /// Those that were taken for this question before it was stopped.
    pub(crate) notes: Vec<Note>,
    /// Those for an earlier question, on files that cannot be searched.
    pub(crate) earlier_notes: Vec<Passage>,
    pub(crate) file_indexes: Arc<FileIndexes>,
}

pub struct Gathered {
    /// Numbered from 1.
    pub passages: Vec<Passage>,
    /// What was done and what was left out, in a sentence each.
    pub notices: Vec<String>,
}

pub enum Progress {
    /// In the passages of a long file.
    Embedding {
        done: usize,
        total: usize,
    },
    /// In the parts of a file, or of the notes on it.
    Noting {
        done: usize,
        total: usize,
        are_notes: bool,
    },
    Noted(Note),
}

/// The passages and the notes that fit beside the conversation's last question.
pub fn gather(
    sources: &Sources,
    conversation: &Conversation,
    preset: &Preset,
    engine: &Engine,
    cancel: &Cancel,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<Gathered> {
    let query = Query::of(&conversation.messages);
    let files_in =
        |way| sources.files.iter().filter(move |(_, its_way)| *its_way == way).map(|(file, _)| file);
    let searches = !sources.folders.is_empty() || files_in(Way::Passages).next().is_some();
    let room = ask::spare_tokens(conversation, preset, engine)?;
    let tokens = |passages: &[Passage]| ask::tokens_of_text(engine, &preface(passages));
    let mut gathered = Gathered { passages: Vec::new(), notices: Vec::new() };

    let shares = files_in(Way::Parts).count() + usize::from(searches);
    for file in files_in(Way::Parts) {
        let share = room.saturating_sub(tokens(&[Passage::default()])).min(MOST_NOTE_TOKENS) / shares;
        let reader =
            Reader { engine, file, question: &query.question, known: &sources.notes, cancel, on_progress };
        let Notes { passages, parts, cut } = reader.read(share)?;
        gathered.passages.extend(passages);
        let count = if parts == 1 { "one part".into() } else { format!("{parts} parts") };
        gathered
            .notices
            .push(format!("{} was read in {count}, and the answer is from the notes.", file.name()));
        if cut > 0 {
            gathered.notices.push(format!(
                "{cut} of the notes on {} were cut short, and may lack something.",
                file.name()
            ));
        }
    }

    let mut offered = sources.earlier_notes.clone();
    if let Some(Passage { name, .. }) = offered.first() {
        gathered.notices.push(format!("{name} was not read again: the answer has the earlier notes on it."));
    }
    let mut limit = room;
    if searches {
        let mut indexes = sources.folders.clone();
        for folder in &sources.folders {
            gathered.notices.extend(what_is_missing(folder, sources.embedder.as_deref())?);
        }
        for file in files_in(Way::Passages) {
            indexes.push(sources.index_of(file, cancel, on_progress)?);
            gathered.notices.push(what_was_searched(file));
        }
        limit = room.min(tokens(&[&gathered.passages[..], &offered].concat()) + MOST_PASSAGE_TOKENS);
        if query.question.trim().is_empty() {
            offered.extend(files_in(Way::Passages).flat_map(opening_passages));
        }
        let indexes: Vec<_> = indexes.iter().map(Arc::as_ref).collect();
        let hits = ranking::ranked(&indexes, &query, sources.embedder.as_deref(), 2 * MOST_PASSAGES, cancel)?;
        offered.extend(worth_reading(hits));
    }

    for passage in offered {
        gathered.passages.push(passage);
        let needed = tokens(&gathered.passages);
        if needed > limit && gathered.passages.len() > 1 {
            gathered.passages.pop();
            break;
        } else if needed > room {
            let context = engine.info().context;
            let message =
                format!("A context of {context} tokens leaves no room for a passage. Raise its length.");
            return Err(Error::new(ErrorCode::ContextFull, message));
        }
    }
    for (number, passage) in (1..).zip(&mut gathered.passages) {
        passage.number = number;
    }
    Ok(gathered)
}

/// What goes directly before the question.
pub fn preface(passages: &[Passage]) -> String {
    if passages.is_empty() {
        return "A search of my files found nothing on the question below. If its answer would have to come from \
                them, say so.\n\n"
            .into();
    }
    let mut preface = String::new();
    for passage in passages {
        let kind = if passage.origin == Origin::Note { "Notes on " } else { "" };
        preface += &format!("[{}] {kind}{}\n{}\n\n", passage.number, passage.place(), passage.text);
    }
    preface
        + "Answer from the numbered sources above. Cite each one that you use by its number in square brackets, and \
           quote exactly. If they do not hold the answer, say so.\n\n"
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty() && self.files.is_empty() && self.earlier_notes.is_empty()
    }

    fn index_of(
        &self,
        file: &Attachment,
        cancel: &Cancel,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<Arc<Index>> {
        let empty = || LruCache::new(MOST_FILE_INDEXES.try_into().expect("it is not 0"));
        let (key, make) =
            ((file.digest(), file.name().to_owned()), || Index::of_attachment(file).map(Arc::new));
        let index = self.file_indexes.lock().get_or_insert_with(empty).try_get_or_insert(key, make)?.clone();
        if let Some(embedder) = &self.embedder {
            while index.embed_some(embedder, cancel)? {
                let Status { passages, waiting_passages, .. } = index.status(Some(embedder))?;
                let total = passages as usize;
                on_progress(Progress::Embedding { done: total - waiting_passages as usize, total });
            }
        }
        Ok(index)
    }
}

/// The best hits, without those that are far behind and those that a copy of their file has given already.
fn worth_reading(hits: Vec<(Passage, f32)>) -> Vec<Passage> {
    let least = hits.first().map_or(0.0, |(_, best)| best.min(best * LEAST_SHARE_OF_THE_BEST));
    let mut kept: Vec<Passage> = Vec::new();
    for (hit, score) in hits {
        // A short text may be told from its twin by its file's name alone.
        let is_copy = hit.text.len() >= split::FEWEST_BYTES && kept.iter().any(|it| it.text == hit.text);
        if score >= least && !is_copy && kept.len() < MOST_PASSAGES {
            kept.push(hit);
        }
    }
    kept
}

/// For a message with no words to search by.
fn opening_passages(file: &Attachment) -> impl Iterator<Item = Passage> {
    let passages = split::passages(file).into_iter().take(MOST_PASSAGES);
    passages.map(|passage| Passage {
        name: file.name().into(),
        hash: Some(hex::encode(file.digest())),
        ..passage
    })
}

fn what_was_searched(file: &Attachment) -> String {
    let has_pictures = Reading::of(file).pictures().next().is_some();
    let left_out = if has_pictures { " Its pictures and scanned pages were left out." } else { "" };
    format!("{} was searched for passages, and not read whole.{left_out}", file.name())
}

fn what_is_missing(folder: &Index, embedder: Option<&PassageEmbedder>) -> Result<Vec<String>> {
    let (name, status, mut notices) = (folder.name(), folder.status(embedder)?, Vec::new());
    if folder.check_presence().is_err() {
        notices.push(format!("{name} is not there now, so it was searched as it last was."));
    }
    if !folder.has_been_scanned()? {
        notices.push(format!("The index of {name} is partial: none of its files has been read."));
    } else if status.waiting_files > 0 {
        let (read, files) = (status.files - status.waiting_files, status.files);
        notices.push(format!("The index of {name} is partial: {read} of its {files} files have been read."));
    } else if status.waiting_passages > 0 {
        notices.push(format!(
            "The index of {name} is partial: some passages can so far be found only by their words."
        ));
    }
    Ok(notices)
}
