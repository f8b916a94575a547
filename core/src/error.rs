//! The one error type that reaches the window.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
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
    DiskFull,
    File,
    /// A model's file, or a stored attachment, is not what was saved.
    FileDamaged,
    Invalid,
    Model,
    Network,
    NoModel,
    NotFound,
    OutOfMemory,
    /// The disk, or Bezel's folder on it, cannot be written to.
    ReadOnly,
    Refused,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn cancelled() -> Self {
        bezel_engine::Error::Cancelled.into()
    }

    /// For `map_err`: "Could not `verb` `path`: cause".
    pub(crate) fn file<E: Into<io::Error>>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| {
            let cause = cause.into();
            Self::new(cause.kind().into(), format!("Could not {verb} {}: {cause}", path.display()))
        }
    }
}

impl From<io::ErrorKind> for ErrorCode {
    fn from(kind: io::ErrorKind) -> Self {
        match kind {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            io::ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            io::ErrorKind::OutOfMemory => Self::OutOfMemory,
            _ => Self::File,
        }
    }
}

impl From<bezel_engine::Error> for Error {
    fn from(error: bezel_engine::Error) -> Self {
        use bezel_engine::Error as Engine;
        match error {
            Engine::Media(error) => error.into(),
            Engine::ContextFull { .. } => Self::new(ErrorCode::ContextFull, error),
            Engine::OutOfMemory(_) => Self::new(ErrorCode::OutOfMemory, error),
            Engine::ModelChanged { .. } => Self::new(ErrorCode::FileDamaged, error),
            _ if error.is_damaged_file() => Self::new(ErrorCode::FileDamaged, error),
            Engine::Cancelled => Self::new(ErrorCode::Cancelled, error),
            _ => Self::new(ErrorCode::Model, error),
        }
    }
}

impl From<bezel_engine::MediaError> for Error {
    fn from(error: bezel_engine::MediaError) -> Self {
        use bezel_engine::MediaErrorKind as Kind;
        let code = match error.kind() {
            Kind::Cancelled => ErrorCode::Cancelled,
            Kind::DiskFull => ErrorCode::DiskFull,
            Kind::OutOfMemory => ErrorCode::OutOfMemory,
            _ => ErrorCode::Attachment,
        };
        Self::new(code, error)
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
