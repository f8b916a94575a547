//! The largest inputs that are taken.

/// No picture or WAV file within the other limits is larger.
pub(crate) const MAX_FILE_BYTES: u64 = 4 << 30;

pub(crate) const MAX_PIXELS: u64 = 200_000_000;

/// Scaling a picture takes some 50 bytes for each pixel of its longest side, however thin it is.
pub(crate) const MAX_SIDE: u32 = 1_000_000;

/// Of a sound or a video.
pub(crate) const MAX_HOURS: u64 = 3;

pub(crate) const MAX_PAGES: usize = 1000;

/// Of files inside files, as a plot in a notebook in an email.
pub(crate) const MAX_NESTING: usize = 3;

/// Of a PDF's streams, without its pictures.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 500_000_000;

/// Over a million tokens, which is four times the longest context.
pub(crate) const MAX_TEXT_BYTES: usize = 8_000_000;
