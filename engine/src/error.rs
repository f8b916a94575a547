use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use bezel_backend::BackendError;

use crate::MediaError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Ends the cause of a file that is damaged, and of no other: [`Error::Checkpoint`] was released with no field for that.
const REMEDY_FOR_DAMAGE: &str = "; download or copy it again";

/// Whatever can go wrong in the engine. Each message is fit to show to the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model's file is missing, damaged, or of a kind that Bezel does not run. See [`Error::is_damaged_file`].
    #[error("{}: {cause}", file.display())]
    Checkpoint { file: PathBuf, cause: String },
    /// A file of the loaded model was overwritten, cut short or unplugged. The model must be loaded again.
    #[error("{}: {cause}; load the model again", file.display())]
    #[non_exhaustive]
    ModelChanged { file: PathBuf, cause: String },
    #[error(transparent)]
    Media(#[from] MediaError),
    /// The request is malformed, or asks for something that this model cannot do.
    #[error("{0}")]
    Unsupported(String),
    /// [`Request::schema`](crate::Request::schema) is malformed, or asks for what no grammar can ensure.
    #[error("the schema cannot be enforced: {0}")]
    Schema(String),
    /// The same of [`Request::tools`](crate::Request::tools), or of the choice among them.
    #[error("{0}")]
    Tools(String),
    #[error("the conversation takes {needed} tokens, and a context of {context} leaves no room to answer")]
    ContextFull { needed: usize, context: usize },
    #[error("{0}")]
    Device(String),
    /// A smaller model or a shorter context may fit.
    #[error("{0}")]
    OutOfMemory(String),
    #[error("the model computed values that are not numbers; its weights may be damaged")]
    NotFinite,
    #[error("cancelled")]
    Cancelled,
    /// A bug in Bezel.
    #[error("the engine failed unexpectedly: {0}")]
    Internal(String),
}

impl Error {
    /// Whether a model's file is cut off or corrupt, so that another copy would help. False for one that is
    /// missing, or of a kind that Bezel does not run.
    pub fn is_damaged_file(&self) -> bool {
        matches!(self, Self::Checkpoint { cause, .. } if cause.ends_with(REMEDY_FOR_DAMAGE))
    }

    pub(crate) fn checkpoint(file: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Checkpoint { file: file.as_ref().to_owned(), cause: cause.to_string() }
    }

    /// Whether nothing that is on the device can be trusted after it.
    pub(crate) fn invalidates_device(&self) -> bool {
        matches!(
            self,
            Self::ModelChanged { .. }
                | Self::Device(_)
                | Self::OutOfMemory(_)
                | Self::NotFinite
                | Self::Internal(_)
        )
    }

    /// For one more of the requests that it ends.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Checkpoint { file, cause } => Self::checkpoint(file, cause),
            Self::ModelChanged { file, cause } => {
                Self::ModelChanged { file: file.clone(), cause: cause.clone() }
            }
            Self::ContextFull { needed, context } => Self::ContextFull { needed: *needed, context: *context },
            Self::Cancelled => Self::Cancelled,
            Self::Device(cause) => Self::Device(cause.clone()),
            Self::OutOfMemory(cause) => Self::OutOfMemory(cause.clone()),
            Self::NotFinite => Self::NotFinite,
            Self::Internal(cause) => Self::Internal(cause.clone()),
            Self::Media(error) => Self::Media(error.clone()),
            Self::Unsupported(cause) => Self::Unsupported(cause.clone()),
            Self::Schema(cause) => Self::Schema(cause.clone()),
            Self::Tools(cause) => Self::Tools(cause.clone()),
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
        match error {
            BackendError::OutOfMemory(_) => Self::OutOfMemory(error.to_string()),
            BackendError::Unavailable(_) | BackendError::Failed(_) => Self::Device(error.to_string()),
        }
    }
}

/// The cause of an [`Error::Checkpoint`] for which [`Error::is_damaged_file`] holds.
pub(crate) fn damaged(cause: impl Display) -> String {
    format!("{cause}{REMEDY_FOR_DAMAGE}")
}

/// Turns a panic into an error, so that a bug costs an answer and not the app.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("it panicked").to_owned()))
    })
}
