//! Why a file cannot be attached.

use std::fmt::Display;
use std::io;

use super::{MAX_FILE_BYTES, picture, sound};

const ACCEPTED: &str = "Bezel takes PNG, JPEG and WebP pictures and WAV, FLAC and MP3 sound";

/// A file that cannot be attached. The message names the file and the cause, and is fit for the user.
#[derive(Debug, thiserror::Error)]
#[error("{name} {cause}")]
pub struct MediaError {
    pub(super) name: String,
    pub(super) cause: Cause,
}

/// Each message continues a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is a folder, not a file")]
    Folder,
    #[error("is empty")]
    Empty,
    #[error("is not a known kind of picture or sound. {ACCEPTED}")]
    Unknown,
    #[error("is {0}, which is not supported. {ACCEPTED}")]
    Unsupported(&'static str),
    #[error("uses an encoding that is not supported: {0}")]
    Encoding(String),
    #[error("is cut off: the file ends before its content does")]
    CutOff,
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("holds no sound")]
    NoSound,
    #[error("is too large: the limit is {} GiB", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    #[error("is too large: {0} x {1} pixels, and the limit is {limit} megapixels", limit = picture::MAX_PIXELS / 1_000_000)]
    TooManyPixels(u32, u32),
    #[error("is too long: the limit is {} hours", sound::MAX_HOURS)]
    TooLong,
}

impl Cause {
    pub(super) fn damaged(detail: impl Display) -> Self {
        Self::Damaged(detail.to_string().trim().to_owned())
    }

    /// For a decoder's failure to read from memory.
    pub(super) fn from_decoder_io(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::damaged(error) }
    }
}
