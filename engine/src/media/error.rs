//! Why a file cannot be attached.

use std::fmt::Display;
use std::io;

use super::input::MAX_FILE_BYTES;
use super::{pdf, picture, sound, text};

const ACCEPTED: &str = "Bezel takes the common kinds of picture, sound and video, PDF and plain text";

const GET_FFMPEG: &str = match std::env::consts::OS.as_bytes() {
    b"macos" => "Install it with `brew install ffmpeg`",
    b"windows" => "Install it with `winget install ffmpeg`",
    _ => "Install your system's ffmpeg package, as with `sudo apt install ffmpeg`",
};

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
    #[error("cannot be unpacked into the temporary folder: {0}")]
    NoRoom(io::Error),
    #[error("is a folder, not a file")]
    Folder,
    #[error("is empty")]
    Empty,
    #[error("is not a known kind of file. {ACCEPTED}")]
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
    #[error("is too long: {0} pages, and the limit is {limit}", limit = pdf::MAX_PAGES)]
    TooManyPages(usize),
    #[error("is too long: the limit is {} MB of text", text::MAX_BYTES / 1_000_000)]
    TooMuchText,
    #[error("is too large: it unpacks to over {} MB", pdf::MAX_UNPACKED_BYTES / 1_000_000)]
    UnpacksTooFar,
    #[error("is encrypted. Save a copy without a password, and attach that")]
    Encrypted,
    #[error("is a video, and reading one takes the program ffmpeg. {GET_FFMPEG}")]
    NoFfmpeg,
    #[error("is a video that ffmpeg cannot read: {0}")]
    Ffmpeg(String),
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
