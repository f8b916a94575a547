//! Why a file cannot be attached.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

use crate::Cancelled;
use crate::limits::{
    MAX_FILE_BYTES, MAX_HOURS, MAX_MARKUP_BYTES, MAX_NESTING, MAX_PAGES, MAX_PIXELS, MAX_SIDE,
    MAX_TEXT_BYTES, MAX_UNPACKED_BYTES,
};

const ACCEPTED: &str = "Bezel takes the common kinds of picture, sound and video, PDF, office files, EPUB, \
    web pages, email, notebooks and plain text";

const GET_FFMPEG: &str = match std::env::consts::OS.as_bytes() {
    b"macos" => "Install it with `brew install ffmpeg`",
    b"windows" => "Install it with `winget install ffmpeg`",
    _ => "Install your system's ffmpeg package, as with `sudo apt install ffmpeg`",
};

/// A file that cannot be attached. The message names the file and the cause, and is fit for the user.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{name} {message}")]
pub struct MediaError {
    pub(crate) name: String,
    kind: MediaErrorKind,
    message: String,
}

impl MediaError {
    pub fn kind(&self) -> MediaErrorKind {
        self.kind
    }
}

/// What a caller can tell apart, in order to offer the next step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MediaErrorKind {
    Cancelled,
    /// The temporary folder cannot be written.
    DiskFull,
    /// The machine has too little. A file that needs more than its decoder is allowed is `TooLarge`.
    OutOfMemory,
    /// The file is missing or cannot be read, or has changed since it was attached.
    Unreadable,
    /// It is empty, cut off or malformed.
    Damaged,
    /// It is over a limit on size, length, time or memory.
    TooLarge,
    /// Its format or encoding is not read, or takes a password or a program that is missing.
    Unsupported,
}

/// Each message continues a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("cannot be unpacked into the temporary folder: {0}")]
    NoRoom(String),
    #[error("has changed since it was attached. Attach it again")]
    Changed,
    #[error("cannot be read: its decoder does not answer")]
    Stalled,
    #[error("cannot be decoded: this machine is out of memory")]
    OutOfMemory,
    #[error("was not read: cancelled")]
    Cancelled,
    #[error("is a folder, not a file")]
    Folder,
    #[error("is empty")]
    Empty,
    #[error("is not a known kind of file. {ACCEPTED}")]
    Unknown,
    /// What it is, and the way round.
    #[error("is {0}, which is not supported. {1}")]
    Convertible(&'static str, &'static str),
    /// With the common formats of its kind.
    #[error("uses an encoding that is not supported: {0}. Convert it to {1}, and attach that")]
    Encoding(String, &'static str),
    #[error("is cut off: the file ends before its content does")]
    CutOff,
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("holds no sound")]
    NoSound,
    #[error("is too large: the limit is {} GiB", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    #[error("is too large: {0} x {1} pixels, and the limit is {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    TooManyPixels(u32, u32),
    #[error("is too large: {0} x {1} pixels, and the limit is {MAX_SIDE} a side")]
    SideTooLong(u32, u32),
    #[error("is too complex: it takes far more time to read than a file of its size should")]
    OverTime,
    #[error("is too complex: it takes far more memory to read than a file of its size should")]
    OverMemory,
    #[error("is too complex: its shadows, blurs and other filters would take too long to draw")]
    TooManyFilters,
    #[error("is too long: the limit is {} hours", MAX_HOURS)]
    TooLong,
    #[error("is too long: {0} pages, and the limit is {MAX_PAGES}")]
    TooManyPages(usize),
    #[error("is too long: the limit is {} MB of text", MAX_TEXT_BYTES / 1_000_000)]
    TooMuchText,
    #[error("is too large: the limit for its kind is {} MB", MAX_MARKUP_BYTES / 1_000_000)]
    TooMuchMarkup,
    #[error("is too large: it has more cells or paragraphs than can be read. Attach a part of it")]
    TooManyElements,
    #[error("is too large: it unpacks to over {} MB", MAX_UNPACKED_BYTES / 1_000_000)]
    UnpacksTooFar,
    #[error("lies too deep: the limit is {MAX_NESTING} files inside one another")]
    NestedTooDeep,
    #[error("is encrypted. Save a copy without a password, and attach that")]
    Encrypted,
    #[error("is a video, and reading one takes the program ffmpeg. {GET_FFMPEG}")]
    NoFfmpeg,
    #[error("is a video that ffmpeg cannot read: {0}")]
    Ffmpeg(String),
    /// One of the others, as a child process told it.
    #[error("{1}")]
    FromChild(MediaErrorKind, String),
}

impl From<Cancelled> for Cause {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl Cause {
    /// The error of the file with this name.
    pub(crate) fn of(self, name: &str) -> MediaError {
        MediaError { name: name.into(), kind: self.kind(), message: self.to_string() }
    }

    pub(crate) fn kind(&self) -> MediaErrorKind {
        match self {
            Self::Cancelled => MediaErrorKind::Cancelled,
            Self::NoRoom(_) => MediaErrorKind::DiskFull,
            Self::OutOfMemory => MediaErrorKind::OutOfMemory,
            Self::Unreadable(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                MediaErrorKind::OutOfMemory
            }
            Self::Unreadable(_) | Self::Folder | Self::Changed | Self::Stalled => MediaErrorKind::Unreadable,
            Self::Empty | Self::CutOff | Self::Damaged(_) | Self::NoSound | Self::Ffmpeg(_) => {
                MediaErrorKind::Damaged
            }
            Self::FileTooLarge
            | Self::TooManyPixels(..)
            | Self::SideTooLong(..)
            | Self::OverTime
            | Self::OverMemory
            | Self::TooManyFilters
            | Self::TooLong
            | Self::TooManyPages(_)
            | Self::TooMuchText
            | Self::TooMuchMarkup
            | Self::TooManyElements
            | Self::NestedTooDeep
            | Self::UnpacksTooFar => MediaErrorKind::TooLarge,
            Self::Unknown | Self::Convertible(..) | Self::Encoding(..) | Self::Encrypted | Self::NoFfmpeg => {
                MediaErrorKind::Unsupported
            }
            Self::FromChild(kind, _) => *kind,
        }
    }

    pub(crate) fn no_room(error: io::Error) -> Self {
        Self::NoRoom(error.to_string())
    }

    pub(crate) fn damaged(detail: impl Display) -> Self {
        Self::Damaged(detail.to_string().trim().to_owned())
    }

    pub(crate) fn picture_encoding(name: impl Display) -> Self {
        Self::Encoding(name.to_string(), "PNG or JPEG")
    }

    pub(crate) fn sound_encoding(name: impl Display) -> Self {
        Self::Encoding(name.to_string(), "WAV or MP3")
    }

    /// For a decoder's failure to read from memory.
    pub(crate) fn from_decoder_io(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::damaged(error) }
    }
}
