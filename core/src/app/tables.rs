//! Choosing a table's files and columns, and saving it.

use std::path::PathBuf;

use serde::Deserialize;
use ts_rs::TS;

use super::services::Services;
use super::session::Session;
use crate::answers::Files;
use crate::chats::{ChatId, MessageId, title};
use crate::error::{Error, ErrorCode, Result};
use crate::files;
use crate::tables::{self, Column, ColumnSet, Format};

/// What a table is about. The page names no path.
#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TableFiles {
    Draft,
    /// The folders or the many files that were dropped or picked last.
    Dropped,
    /// Those of the table that this question is a row of.
    Table(MessageId),
}

#[derive(Deserialize, TS)]
pub(crate) struct CellValue(#[ts(type = "string | number | boolean | null")] pub serde_json::Value);

impl Session {
    /// Gives how many files it has, which are then [`TableFiles::Dropped`].
    pub fn pick_table_folder(&self) -> Result<Option<usize>> {
        let Some(folder) = self.window.host.pick_folder("Choose a folder of files") else { return Ok(None) };
        let count = files_of(std::slice::from_ref(&folder))?.len();
        *self.dropped_folders.lock() = Some(vec![folder]);
        Ok(Some(count))
    }

    pub fn fill_table(
        &self,
        chat: ChatId,
        text: String,
        columns: Vec<Column>,
        files: TableFiles,
    ) -> Result<()> {
        if matches!(files, TableFiles::Draft) && !self.services.drafts.unsent(chat)?.draft.arriving.is_empty()
        {
            return Err(Error::new(ErrorCode::Busy, "Wait until the files have been read."));
        }
        self.services.answers.fill_table(chat, text, columns, &self.files(files)?)?;
        // It was reading all the files as one message, which no row is.
        self.window.restart_read_ahead();
        Ok(())
    }

    pub fn propose_columns(&self, chat: ChatId, text: &str, files: TableFiles) -> Result<Vec<Column>> {
        self.window.restart_read_ahead();
        self.services.answers.propose_columns(chat, text, &self.files(files)?)
    }

    pub fn export_rows(&self, question: MessageId) -> Result<Option<PathBuf>> {
        let store = self.services.chats.store_of(question)?;
        let questions = store.rows_beside(&store.message_alone(question)?)?;
        drop(store);
        self.export_table(&questions, Format::Csv)
    }

    /// `questions` are those of the rows, in the order that is wanted.
    pub fn export_table(&self, questions: &[MessageId], format: Format) -> Result<Option<PathBuf>> {
        let Services { chats, answers, .. } = &*self.services;
        let first = questions.first().copied().unwrap_or_default();
        let name = title::file_name(&chats.store_of(first)?.message_alone(first)?.text, format.extension());
        let Some(path) = self.window.host.pick_destination("Export Table", &name) else { return Ok(None) };
        files::replace(&path, &answers.export_table(questions, format)?)?;
        Ok(Some(path))
    }

    fn files(&self, files: TableFiles) -> Result<Files> {
        Ok(match files {
            TableFiles::Draft => Files::Draft,
            TableFiles::Dropped => {
                Files::OnDisk(files_of(&self.dropped_folders.lock().clone().unwrap_or_default())?)
            }
            TableFiles::Table(question) => Files::Table(question),
        })
    }
}

impl Services {
    /// It replaces the set of that name. With no columns, it only removes that.
    pub fn save_column_set(&self, set: ColumnSet) -> Result<()> {
        tables::check_columns(&set.columns)?;
        self.settings.update(|saved| {
            saved.column_sets.retain(|other| other.name != set.name);
            if !set.columns.is_empty() {
                saved.column_sets.push(set);
            }
        })
    }
}

fn files_of(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = tables::files_in(paths);
    if let [only] = &files[..]
        && !only.is_file()
    {
        let fault = if only.is_dir() { "has no files directly in it" } else { "is gone" };
        return Err(Error::new(ErrorCode::Attachment, format!("{} {fault}.", only.display())));
    }
    tables::check_row_count(files.len())?;
    Ok(files)
}
