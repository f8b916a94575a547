//! `bezel-cli ask` with a folder, or with a file that is not read whole.

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use bezel_core::ask::{self, Conversation, Preset};
use bezel_core::sources::{
    self, Check, Gathered, Index, Passage, PassageEmbedder, Progress as Step, Sources, Way,
};
use bezel_engine::{Attachment, Cancel, Engine, LoadOptions, Message, Request};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::folders::{self, EmbedderFlag, hit_json};
use crate::load::Load;
use crate::progress::{Progress, file_notes, note, show};

#[derive(Args)]
#[command(next_help_heading = "Folders and long files")]
pub struct SourceFlags {
    /// Answer from the passages that `search` finds there; repeatable
    #[arg(long, value_name = "DIR")]
    folder: Vec<PathBuf>,
    /// How a document is read [default: whole, if it fits]
    #[arg(long, value_enum)]
    read: Option<ReadFlag>,
    #[command(flatten)]
    embedder: EmbedderFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReadFlag {
    Whole,
    /// Only those that match the question
    Passages,
    /// The model takes notes on each part, and answers from those
    Parts,
}

/// Makes requests, with what their questions need of the sources.
pub struct Asker<'a> {
    flags: &'a SourceFlags,
    folders: Vec<Arc<Index>>,
    embedder_options: LoadOptions,
    /// Loaded when a question first needs it.
    embedder: OnceCell<Option<Arc<PassageEmbedder>>>,
}

/// What the model is given, beside a question's own words.
#[derive(Default)]
pub struct Shown {
    /// What was done with the files and what was left out of them.
    pub notes: Vec<String>,
    /// `None` if none were looked for.
    passages: Option<Vec<Passage>>,
    long_files: Vec<(Attachment, Way)>,
    /// All of them, however they are read.
    files: Vec<Attachment>,
}

impl SourceFlags {
    /// Brings the folders' indexes up to date.
    pub fn asker(&self, load: &Load) -> Result<Asker<'_>> {
        let folders = folders::open(&self.folder, load.keeps_nothing())?;
        let asker = Asker {
            flags: self,
            folders,
            embedder_options: load.embedder_options(),
            embedder: OnceCell::new(),
        };
        if !asker.folders.is_empty() {
            folders::up_to_date(&asker.folders, asker.embedder()?.as_deref())?;
        }
        Ok(asker)
    }
}

impl Asker<'_> {
    pub fn request(
        &self,
        mut conversation: Conversation,
        preset: &Preset,
        engine: &Engine,
    ) -> Result<(Request, Shown)> {
        let way = self.flags.read.map(|flag| match flag {
            ReadFlag::Whole => Way::Whole,
            ReadFlag::Passages => Way::Passages,
            ReadFlag::Parts => Way::Parts,
        });
        let files = conversation.messages.iter().flat_map(Message::attachments).cloned().collect();
        let long_files = sources::set_aside(&mut conversation, way, preset, engine)?;
        let mut shown = Shown { long_files, files, ..Shown::default() };
        let mut sources = Sources::default();
        (sources.folders, sources.files) = (self.folders.clone(), shown.long_files.clone());
        if !sources.is_empty() {
            if !sources.folders.is_empty() || sources.files.iter().any(|(_, way)| *way == Way::Passages) {
                sources.embedder = self.embedder()?;
            }
            let progress = Progress::with_time_left();
            let mut on_progress = |step| match step {
                Step::Embedding { done, total } => {
                    progress.show("Embedding passages", done as f32 / total as f32)
                }
                Step::Noting { done, total, .. } => progress.show("Taking notes", done as f32 / total as f32),
                Step::Noted(_) => {}
            };
            let Gathered { passages, notices } =
                sources::gather(&sources, &conversation, preset, engine, &Cancel::new(), &mut on_progress)?;
            conversation.prepend_to_question(&sources::preface(&passages));
            shown.notes = notices;
            for (file, _) in &shown.long_files {
                shown.notes.extend(file.notes().iter().map(|note| format!("{}: {note}", file.name())));
            }
            if passages.is_empty() {
                shown.notes.push("No passage matched.".into());
            }
            shown.passages = Some(passages);
        }
        let request = ask::request(&conversation, preset, engine)?;
        shown.notes.extend(file_notes(engine, &request));
        Ok((request, shown))
    }

    fn embedder(&self) -> Result<Option<Arc<PassageEmbedder>>> {
        if self.embedder.get().is_none() {
            self.embedder.set(self.flags.embedder.load(&self.embedder_options)?.map(Arc::new)).ok();
        }
        Ok(self.embedder.get().cloned().flatten())
    }
}

impl Shown {
    /// Adds its fields to an answer's.
    pub fn add_to(&self, json: &mut Value, answer: &str) {
        json["notes"] = json!(self.notes);
        json["sources"] = self.passages.iter().flatten().map(hit_json).collect();
        let way = |(file, way): &(Attachment, Way)| json!({ "file": file.name(), "read": way });
        json["long_files"] = self.long_files.iter().map(way).collect();
        let check = |check| match check {
            Check::Citation { written, numbers, missing } => {
                json!({ "citation": written, "sources": numbers, "found": missing.is_empty() })
            }
            Check::Quotation { written, found_in, found_in_file: file, .. } => {
                let found = found_in.is_some() || file.is_some();
                json!({ "quotation": written, "source": found_in, "file": file, "found": found })
            }
        };
        json["checks"] = self.check(answer).into_iter().map(check).collect();
    }

    /// On standard error, which leaves the answer alone on standard output.
    pub fn print_proof(&self, answer: &str) -> io::Result<()> {
        for passage in self.passages.iter().flatten() {
            show(io::stderr(), &format!("[{}] {}\n", passage.number, passage.place()))?;
        }
        self.check(answer).iter().filter_map(Check::sentence).for_each(|sentence| note(&sentence));
        Ok(())
    }

    fn check(&self, answer: &str) -> Vec<Check> {
        self.passages
            .as_ref()
            .map(|passages| sources::check(answer, passages, &self.files))
            .unwrap_or_default()
    }
}
