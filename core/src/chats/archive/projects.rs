//! Projects in an archive.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Archive, Content, NamedFile};
use crate::chats::{ChatId, Project, Store};
use crate::error::Result;
use crate::presets::NamedPreset;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ArchivedProject {
    uid: String,
    name: String,
    preset: Option<NamedPreset>,
    #[serde(default)]
    pub(super) files: Vec<NamedFile>,
}

impl Archive {
    /// Says what is wrong.
    pub(super) fn check_projects_and_presets(&self) -> Result<(), String> {
        let projects: HashSet<_> = self.projects.iter().map(|project| &project.uid).collect();
        for chat in &self.chats {
            if projects.contains(&chat.uid) || chat.project.iter().any(|uid| !projects.contains(uid)) {
                return Err(format!("the project of “{}” is missing", chat.title));
            }
        }
        let of_chats = self.chats.iter().flat_map(|chat| &chat.preset);
        let of_projects = self.projects.iter().flat_map(|project| &project.preset);
        for preset in self.presets.iter().chain(of_chats).chain(of_projects) {
            preset.validate().map_err(|fault| format!("the preset “{}”: {fault}", preset.name))?;
        }
        Ok(())
    }
}

impl Store {
    /// Every chat and every project.
    pub fn archive(&self) -> Result<Archive> {
        let projects = self.projects()?.into_iter().map(|project| self.export_project(project));
        Ok(Archive { chats: self.export()?, projects: projects.collect::<Result<_>>()?, presets: Vec::new() })
    }

    /// These chats, and the projects that they are in.
    pub fn archive_of(&self, chats: &[ChatId]) -> Result<Archive> {
        let chats: Vec<_> = chats.iter().map(|&chat| self.export_chat(chat)).collect::<Result<_>>()?;
        let mut projects = Vec::new();
        for project in self.projects()? {
            let project = self.export_project(project)?;
            if chats.iter().any(|chat| chat.project.as_ref() == Some(&project.uid)) {
                projects.push(project);
            }
        }
        Ok(Archive { chats, projects, presets: Vec::new() })
    }

    fn export_project(&self, Project { id, name }: Project) -> Result<ArchivedProject> {
        let files = Content::new(String::new(), self.attachments(id, None)?).attachments;
        Ok(ArchivedProject { uid: self.uid(id)?, name, preset: self.preset_and_project(id)?.0, files })
    }

    /// A project that is here already keeps its name and its preset, and gains the files that it lacks.
    pub(super) fn import_project(&self, archived: &ArchivedProject) -> Result<()> {
        let ArchivedProject { uid, name, preset, files } = archived;
        self.run("DELETE FROM chats WHERE uid = ? AND deleted", [uid])?;
        let sql = "SELECT id FROM projects JOIN chats USING (id) WHERE uid = ?";
        let project = match self.column(sql, [uid])?.pop() {
            Some(project) => project,
            None => {
                let project = self.insert_project(uid, name)?;
                self.set_preset(project, preset.as_ref())?;
                project
            }
        };
        let here = self.attachments(project, None)?;
        for NamedFile { name, detail, way, file } in files {
            if here.iter().all(|attached| attached.file.hash != file.hash) {
                self.link(project, None, name, &file.hash, *detail, *way)?;
            }
        }
        Ok(())
    }
}
