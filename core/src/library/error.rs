//! What can go wrong in getting or finding a model.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;

use crate::error::ErrorCode;

pub(super) type Result<T> = std::result::Result<T, LibraryError>;

/// A failure, in words fit for the user.
#[derive(Clone, Debug, PartialEq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct LibraryError {
    pub reason: Reason,
    pub message: String,
    /// How long the hub asked to be left alone.
    #[serde(skip)]
    pub(super) retry_after: Option<Duration>,
}

/// The kind of a [`LibraryError`], which decides the next step to offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    Cancelled,
    /// No connection could be made.
    Unreachable,
    /// A connection broke, fell silent or carried nonsense.
    Interrupted,
    /// The hub is failing, or limiting requests.
    HubBusy,
    Certificate,
    /// A token, or a token with more rights, might help.
    Refused,
    NotFound,
    /// The bytes are not those that were listed.
    Corrupt,
    DiskFull,
    Storage,
    /// The folder for downloads is gone, as when its drive is unplugged.
    Unavailable,
    /// What was asked cannot be done, however often it is tried.
    Invalid,
}

impl LibraryError {
    pub(super) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), retry_after: None }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Reason::Invalid, message)
    }

    pub(super) fn cancelled() -> Self {
        Self::new(Reason::Cancelled, "The download was stopped.")
    }

    pub(super) fn folder_is_gone(folder: &Path) -> Self {
        let message = format!("{} is not available: its drive may be unplugged.", folder.display());
        Self::new(Reason::Unavailable, message)
    }

    /// Puts a sentence that names the subject before the cause.
    pub(super) fn about(self, sentence: impl Display) -> Self {
        Self { message: format!("{sentence}. {}", self.message), ..self }
    }

    /// Whether the same request may well succeed later.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self.reason, Reason::Unreachable | Reason::Interrupted | Reason::HubBusy | Reason::DiskFull)
    }
}

/// Names the path in an I/O error.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => LibraryError::new(
                Reason::DiskFull,
                format!("The disk that holds {} is full. What has arrived is kept.", path.display()),
            ),
            _ => LibraryError::new(Reason::Storage, format!("Could not use {}: {error}.", path.display())),
        })
    }
}

impl From<LibraryError> for crate::Error {
    fn from(error: LibraryError) -> Self {
        let code = match error.reason {
            Reason::Cancelled => ErrorCode::Cancelled,
            Reason::Refused => ErrorCode::Refused,
            Reason::NotFound => ErrorCode::NotFound,
            Reason::Invalid => ErrorCode::Invalid,
            Reason::DiskFull => ErrorCode::DiskFull,
            Reason::Storage | Reason::Unavailable => ErrorCode::File,
            Reason::Unreachable
            | Reason::Interrupted
            | Reason::HubBusy
            | Reason::Certificate
            | Reason::Corrupt => ErrorCode::Network,
        };
        Self::new(code, error)
    }
}
