//! Projects, and the preset of a chat or a project.
//!
//! A project's id is also that of a hidden chat, whose preset and whose draft's files are the project's.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, ToSql, params};
use serde::Serialize;
use ts_rs::TS;

use super::{Attached, CHAT_COLUMNS, Chat, ChatId, Store, is_temporary, new_uid, now, read_chat, title};
use crate::error::{Error, ErrorCode, Result};
use crate::presets::NamedPreset;

pub(crate) type ProjectId = ChatId;

const PROJECTS: &str = "SELECT id, name FROM projects JOIN chats USING (id) WHERE NOT deleted";

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Project {
    pub id: ProjectId,
    pub name: String,
}

/// What a chat is answered with, apart from its messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Setup {
    /// The chat's own.
    pub preset: Option<NamedPreset>,
    pub project: Option<Project>,
    pub project_preset: Option<NamedPreset>,
    pub project_files: Vec<Attached>,
}

impl Setup {
    /// `None` if the chat follows the settings.
    pub fn preset_in_use(&self) -> Option<&NamedPreset> {
        self.preset.as_ref().or(self.project_preset.as_ref())
    }
}

impl Store {
    /// By name.
    pub fn projects(&self) -> Result<Vec<Project>> {
        let mut projects = self.all(PROJECTS, [], read_project)?;
        projects.sort_by_cached_key(|project| (project.name.to_lowercase(), project.id));
        Ok(projects)
    }

    pub fn project(&self, project: ProjectId) -> Result<Project> {
        let found = self.all(&format!("{PROJECTS} AND id = ?"), [project], read_project)?.pop();
        found.ok_or_else(|| Error::new(ErrorCode::NotFound, "That project no longer exists."))
    }

    pub fn add_project(&self, name: &str) -> Result<Project> {
        self.project(self.insert_project(&new_uid(), &checked_name(name)?)?)
    }

    pub(super) fn insert_project(&self, uid: &str, name: &str) -> Result<ProjectId> {
        self.atomically(|| {
            let id = self.insert_chat(uid, None)?;
            self.run("INSERT INTO projects VALUES (?, ?)", params![id, name])?;
            Ok(id)
        })
    }

    pub fn rename_project(&self, project: ProjectId, name: &str) -> Result<()> {
        self.run("UPDATE projects SET name = ? WHERE id = ?", params![checked_name(name)?, project])
    }

    /// Hides it, as a chat is hidden. Its chats leave it, and are given back so that this can be undone.
    pub fn delete_project(&self, project: ProjectId) -> Result<Vec<ChatId>> {
        self.atomically(|| {
            self.set_deleted(self.project(project)?.id, true)?;
            self.column("UPDATE chats SET project = NULL WHERE project = ? RETURNING id", [project])
        })
    }

    /// A project's chats, or with `None` those in no project. Pinned chats come first, then the latest.
    pub fn chats_in(&self, project: Option<ProjectId>, limit: u32) -> Result<Vec<Chat>> {
        self.all(&chats_in_sql(), params![project, limit], read_chat)
    }

    pub fn move_chats(&self, chats: &[ChatId], project: Option<ProjectId>) -> Result<()> {
        if chats.iter().any(|&chat| is_temporary(chat)) {
            return Err(Error::new(ErrorCode::Invalid, "Keep the temporary chat first."));
        }
        self.atomically(|| {
            project.map(|project| self.project(project)).transpose()?;
            let sql = "UPDATE chats SET project = ? WHERE id = ? AND id NOT IN (SELECT id FROM projects)";
            chats.iter().try_for_each(|chat| self.run(sql, params![project, chat]))
        })
    }

    /// As [`Store::blank_chat`]. Each project has its own, so that a draft stays where it was begun.
    pub fn blank_chat_in(&self, project: ProjectId, taken: &[ChatId]) -> Result<ChatId> {
        self.project(project)?;
        let sql = "SELECT id FROM chats WHERE title IS NULL AND NOT deleted AND project = ? ORDER BY id";
        match self.column(sql, [project])?.into_iter().find(|chat| !taken.contains(chat)) {
            Some(chat) => Ok(chat),
            None => self.insert_chat(&new_uid(), Some(project)),
        }
    }

    fn insert_chat(&self, uid: &str, project: Option<ProjectId>) -> Result<ChatId> {
        let sql = "INSERT INTO chats (uid, project, created, updated) VALUES (?1, ?2, ?3, ?3)";
        self.insert(sql, params![uid, project, now()])
    }

    pub fn setup(&self, chat: ChatId) -> Result<Setup> {
        if self.is_pending(chat) {
            return Ok(Setup::default());
        }
        let (preset, project) = self.preset_and_project(chat)?;
        let Some(project) = project else { return Ok(Setup { preset, ..Setup::default() }) };
        Ok(Setup {
            preset,
            project: Some(self.project(project)?),
            project_preset: self.preset_and_project(project)?.0,
            project_files: self.attachments(project, None)?,
        })
    }

    pub(super) fn preset_and_project(
        &self,
        chat: ChatId,
    ) -> Result<(Option<NamedPreset>, Option<ProjectId>)> {
        self.one("SELECT preset, project FROM chats WHERE id = ?", [chat], |row| row.try_into())
    }

    /// Gives a chat or a project a copy of its own, which no later change to the list of presets touches.
    pub fn set_preset(&self, chat: ChatId, preset: Option<&NamedPreset>) -> Result<()> {
        preset.map(NamedPreset::validate).transpose()?;
        self.run("UPDATE chats SET preset = ? WHERE id = ?", params![preset, chat])
    }
}

fn chats_in_sql() -> String {
    format!(
        "SELECT {CHAT_COLUMNS} FROM chats WHERE title IS NOT NULL AND NOT deleted AND project IS ?
         ORDER BY pinned DESC, updated DESC, id DESC LIMIT ?"
    )
}

fn checked_name(name: &str) -> Result<String> {
    title::tidy(name).ok_or_else(|| Error::new(ErrorCode::Invalid, "A project needs a name."))
}

fn read_project(row: &Row) -> rusqlite::Result<Project> {
    Ok(Project { id: row.get(0)?, name: row.get(1)? })
}

impl ToSql for NamedPreset {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let json = serde_json::to_string(self);
        Ok(json.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.into())
    }
}

impl FromSql for NamedPreset {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}

#[test]
fn a_list_is_read_from_an_index_however_many_chats_there_are() {
    let db = super::database::open_in_memory().unwrap();
    let mut explain = db.prepare(&format!("EXPLAIN QUERY PLAN {}", chats_in_sql())).unwrap();
    let steps = explain.query_map(params![None::<i64>, 40], |row| row.get("detail")).unwrap();
    let steps: Vec<String> = steps.map(Result::unwrap).collect();
    assert_eq!(steps, ["SEARCH chats USING INDEX chats_by_project (project=?)"]);
}
