//! The one error type that reaches the window.

use std::fmt::Display;
use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

/// What went wrong: a code for programs, and a sentence for the user.
#[derive(Clone, Debug, PartialEq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
#[ts(rename = "Failure")]
#[non_exhaustive]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

/// The kinds of failure that the window treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ErrorCode {
    Archive,
    Attachment,
    Busy,
    Cancelled,
    ContextFull,
    Database,
    DatabaseDamaged,
    DatabaseNewer,
    File,
    Invalid,
    Model,
    Network,
    NoModel,
    NotFound,
    Refused,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// For `map_err`: "Could not `verb` `path`: cause".
    pub(crate) fn file<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new(ErrorCode::File, format!("Could not {verb} {}: {cause}", path.display()))
    }
}

impl From<bezel_engine::Error> for Error {
    fn from(error: bezel_engine::Error) -> Self {
        use bezel_engine::Error as Engine;
        match error {
            Engine::Media(error) => error.into(),
            Engine::ContextFull { .. } => Self::new(ErrorCode::ContextFull, error),
            Engine::Cancelled => Self::new(ErrorCode::Cancelled, error),
            _ => Self::new(ErrorCode::Model, error),
        }
    }
}

impl From<bezel_engine::MediaError> for Error {
    fn from(error: bezel_engine::MediaError) -> Self {
        Self::new(ErrorCode::Attachment, error)
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
