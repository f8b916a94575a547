use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use bezel_backend::BackendError;

use crate::MediaError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Whatever can go wrong in the engine. Each message is fit to show to the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model's file is missing, damaged, or of a kind that Bezel does not run.
    #[error("{}: {cause}", file.display())]
    Checkpoint { file: PathBuf, cause: String },
    #[error(transparent)]
    Media(#[from] MediaError),
    /// The request is malformed, or asks for something that this model cannot do.
    #[error("{0}")]
    Unsupported(String),
    #[error("the conversation takes {needed} tokens, and a context of {context} leaves no room to answer")]
    ContextFull { needed: usize, context: usize },
    #[error("{0}")]
    Device(String),
    #[error("the model computed values that are not numbers; its weights may be damaged")]
    NotFinite,
    #[error("cancelled")]
    Cancelled,
    /// A bug in Bezel.
    #[error("the engine failed unexpectedly: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn checkpoint(file: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Checkpoint { file: file.as_ref().to_owned(), cause: cause.to_string() }
    }

    /// Whether nothing that is on the device can be trusted after it.
    pub(crate) fn invalidates_device(&self) -> bool {
        matches!(self, Self::Device(_) | Self::NotFinite | Self::Internal(_))
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        let opening = BackendError::OutOfMemory(String::new()).to_string();
        matches!(self, Self::Device(cause) if cause.starts_with(&opening))
    }

    /// For one more of the requests that it ends.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Checkpoint { file, cause } => Self::checkpoint(file, cause),
            Self::Device(cause) => Self::Device(cause.clone()),
            Self::NotFinite => Self::NotFinite,
            Self::Internal(cause) => Self::Internal(cause.clone()),
            Self::Media(error) => Self::Media(error.clone()),
            other => Self::Unsupported(other.to_string()),
        }
    }

    pub(crate) fn thread_ended() -> Self {
        Self::Internal("its thread has ended".into())
    }
}

impl From<bezel_media::Cancelled> for Error {
    fn from(_: bezel_media::Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<BackendError> for Error {
    fn from(error: BackendError) -> Self {
        Self::Device(error.to_string())
    }
}

/// Turns a panic into an error, so that a bug costs an answer and not the app.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("it panicked").to_owned()))
    })
}
