//! The largest inputs that are taken.

/// No picture or WAV file within the other limits is larger.
pub(crate) const MAX_FILE_BYTES: u64 = 4 << 30;

pub(crate) const MAX_PIXELS: u64 = 200_000_000;

/// Scaling a picture takes some 50 bytes for each pixel of its longest side, however thin it is.
pub(crate) const MAX_SIDE: u32 = 1_000_000;

/// Of all the frames of an animation, each of which has to be decoded: a thousand in full HD.
pub(crate) const MAX_ANIMATION_PIXELS: u64 = 2_100_000_000;

/// Of a sound or a video.
pub(crate) const MAX_HOURS: u64 = 3;

pub(crate) const MAX_PAGES: usize = 1000;

/// Of files inside files, as a plot in a notebook in an email.
pub(crate) const MAX_NESTING: usize = 3;

/// Of the files that one document holds. Any more are left out.
pub(crate) const MAX_INNER_FILES: usize = 50;

/// Each has to fit one reply of the decoder's process.
pub(crate) const MAX_INNER_FILE_BYTES: usize = 64_000_000;

/// Of a web page, an email or a notebook, with the pictures and files in it.
pub(crate) const MAX_MARKUP_BYTES: usize = 200_000_000;

/// Of one part of an office file, such as a sheet, when it is unpacked.
pub(crate) const MAX_PART_BYTES: u64 = 128 << 20;

/// Of a PDF's streams or an office file's parts, without their pictures.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 500_000_000;

/// Over a million tokens, which is four times the longest context.
pub(crate) const MAX_TEXT_BYTES: usize = 8_000_000;
