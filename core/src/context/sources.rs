//! The folders and the long files from which a chat's question is answered.

use bezel_engine::{Cancel, Engine, Message};

use super::{Context, LoadedChat, Question};
use crate::chats::{Attached, MessageId, Part};
use crate::error::{Error, ErrorCode, Result};
use crate::sources::{self, Check, Gathered, Passage, Progress, Sources, Way};

impl Context {
    /// Whether passages or notes must be gathered before the model is asked.
    pub fn needs_sources(&self, engine: &Engine, question: &Question, cancel: &Cancel) -> Result<bool> {
        if !question.begun.parts.is_before_the_answer() {
            return Ok(false);
        }
        let has_folders = !self.chats.store_of(question.chat)?.folders(question.chat)?.is_empty();
        Ok(has_folders || !self.long_files(engine, question, cancel)?.0.is_empty())
    }

    pub fn gather(
        &self,
        engine: &Engine,
        question: &Question,
        cancel: &Cancel,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<Gathered> {
        let (mut sources, mut notices) = self.long_files(engine, question, cancel)?;
        for part in question.begun.parts.iter() {
            if let Part::Note { note } = part {
                sources.notes.push(note.clone());
            }
        }
        match self.folders.embedders.for_search() {
            Ok(embedder) => sources.embedder = embedder,
            Err(error) => {
                notices.push(format!("Only words were searched for, since the embedder failed: {error}"))
            }
        }
        for (index, is_current) in self.folders.catch_up(question.chat, cancel)? {
            if !is_current {
                notices
                    .push(format!("The latest changes in {} may be missing from its index.", index.name()));
            }
            sources.folders.push(index);
        }
        sources.file_indexes = self.folders.file_indexes.clone();
        let LoadedChat { conversation, preset, .. } = self.load(engine, question, cancel)?;
        let mut gathered = sources::gather(&sources, &conversation, &preset, engine, cancel, on_progress)?;
        gathered.notices.extend(notices);
        Ok(gathered)
    }

    pub fn check(
        &self,
        engine: &Engine,
        question: &Question,
        answer: &str,
        passages: &[Passage],
    ) -> Vec<Check> {
        let never = Cancel::new();
        let mut files = Vec::new();
        if let Ok(LoadedChat { conversation, .. }) = self.load(engine, question, &never) {
            let messages = conversation.pinned.iter().chain(&conversation.messages);
            files.extend(messages.flat_map(Message::attachments).cloned());
        }
        for Passage { name, hash, .. } in passages.iter().filter(|passage| passage.path.is_none()) {
            let file = hash.as_ref().and_then(|hash| self.attachments.open(name, hash, &never).ok());
            files.extend(file.filter(|file| files.iter().all(|known| known.digest() != file.digest())));
        }
        sources::check(answer, passages, &files)
    }

    /// Those of the question, its project and the questions before it. With a sentence on each that is lost.
    fn long_files(
        &self,
        engine: &Engine,
        question: &Question,
        cancel: &Cancel,
    ) -> Result<(Sources, Vec<String>)> {
        let (mut question, mut project_files) =
            (question.clone(), self.chats.setup(question.chat)?.project_files);
        self.choose_ways(engine, &mut question, &mut project_files, cancel);
        let (mut sources, mut notices) = (Sources::default(), Vec::new());
        for attached in &question.content.attachments {
            if let Some(way) = attached.way.filter(|way| *way != Way::Whole) {
                let file = self.open(engine, attached, cancel)?;
                // Its detail may have changed since its way was chosen.
                sources.files.push((file.clone(), if way.suits(&file) { way } else { Way::Parts }));
            }
        }

        let store = self.chats.store_of(question.chat)?;
        let path = store.path_to(question.after)?;
        let earlier = store.files_not_read_whole(question.chat, &path)?;
        drop(store);
        let of_project = project_files.into_iter().filter(|it| !it.is_read_whole()).map(|it| (None, it));
        let mut seen: Vec<_> = question.content.attachments.iter().map(|it| it.file.hash.clone()).collect();
        for (asked, attached) in earlier.into_iter().map(|(asked, it)| (Some(asked), it)).chain(of_project) {
            if seen.contains(&attached.file.hash) {
                continue;
            }
            seen.push(attached.file.hash.clone());
            let file = match self.open(engine, &attached, cancel) {
                Ok(file) => file,
                Err(error @ Error { code: ErrorCode::Cancelled | ErrorCode::OutOfMemory, .. }) => {
                    return Err(error);
                }
                Err(error) => {
                    notices.push(format!("Left out: {error}"));
                    continue;
                }
            };
            // Reading a scan or a recording again takes as long as it first did.
            let is_spared = !Way::Passages.suits(&file) && !sources::wants_everything(&question.content.text);
            let answer = asked.and_then(|asked| path.iter().skip_while(|id| **id != asked).nth(1));
            match answer.filter(|_| is_spared).map(|answer| self.notes_in(*answer, &attached)).transpose()? {
                Some(notes) if !notes.is_empty() => sources.earlier_notes.extend(notes),
                _ => sources.files.push((file.clone(), Way::instead_of_whole(&file, &question.content.text))),
            }
        }
        Ok((sources, notices))
    }

    fn notes_in(&self, answer: MessageId, attached: &Attached) -> Result<Vec<Passage>> {
        let parts = self.chats.store_of(answer)?.message(answer)?.parts;
        let sources = parts.sources().unwrap_or_default().iter();
        Ok(sources.filter(|source| source.hash.as_ref() == Some(&attached.file.hash)).cloned().collect())
    }
}
