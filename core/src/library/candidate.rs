//! Something on disk that looks like a model from its file names, or that a record says is one.

use std::path::PathBuf;

use super::catalogue;
use super::files::name_of;
use super::gguf_name::GgufName;
use super::model::{Condition, Source};
use super::reference::Reference;

pub(super) struct Candidate {
    pub path: PathBuf,
    pub source: Source,
    pub origin: Origin,
    /// What is known to be wrong without opening it.
    pub fault: Option<Fault>,
}

/// What it is known by.
pub(super) enum Origin {
    Path,
    Hub {
        reference: Reference,
        commit: Option<String>,
    },
    /// Its name in an app whose files have no telling names. `app` is in lower case.
    App {
        app: &'static str,
        name: String,
    },
}

pub(super) struct Fault {
    pub condition: Condition,
    pub message: String,
    /// What it takes on disk.
    pub bytes: u64,
}

impl Fault {
    pub fn new(condition: Condition, message: impl ToString) -> Self {
        Self { condition, message: message.to_string(), bytes: 0 }
    }
}

impl Candidate {
    pub fn new(path: PathBuf, source: Source, origin: Origin) -> Self {
        Self { path, source, origin, fault: None }
    }

    /// One that lies in a copy of `repo`, if that is a repo's name at all.
    pub fn in_repo(path: PathBuf, source: Source, repo: &str, commit: Option<&str>) -> Self {
        let variant =
            |name: GgufName| if name.is_aside_in(repo) { name.stem.to_owned() } else { name.label() };
        let variant = GgufName::parse(name_of(&path)).map(variant);
        let origin = Reference::from_name(repo).map_or(Origin::Path, |reference| Origin::Hub {
            reference: Reference { variant, ..reference },
            commit: commit.map(str::to_owned),
        });
        Self::new(path, source, origin)
    }

    /// What `--model` takes.
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Path => self.path.display().to_string(),
            Origin::Hub { reference, .. } => reference.to_string(),
            Origin::App { app, name } => format!("{app}:{name}"),
        }
    }

    /// All the words that may tell its size and kind, the surest last.
    pub fn full_name(&self) -> String {
        match &self.origin {
            Origin::App { name, .. } => format!("{} {name}", name_of(&self.path)),
            _ => self.path.display().to_string(),
        }
    }

    pub fn title(&self) -> String {
        match &self.origin {
            Origin::Path => self.stem().unwrap_or(name_of(&self.path)).to_owned(),
            Origin::Hub { reference, .. } => catalogue::title(reference),
            Origin::App { name, .. } => name.rsplit('/').next().unwrap_or_default().to_owned(),
        }
    }

    pub fn reference(&self) -> Option<&Reference> {
        match &self.origin {
            Origin::Hub { reference, .. } => Some(reference),
            _ => None,
        }
    }

    /// The name that the hub would give this very file, if it is GGUF.
    pub fn stem(&self) -> Option<&str> {
        GgufName::parse(name_of(&self.path)).map(|name| name.stem)
    }

    pub fn is_asked_by(&self, wanted: &Reference) -> bool {
        let Origin::Hub { reference, commit } = &self.origin else { return false };
        wanted.asks_for(reference, commit.as_deref(), name_of(&self.path))
    }
}
