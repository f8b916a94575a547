//! Reads a file, and hands it to the decoder for its type.

use std::fs::File;
use std::io::{Read, Write};
use std::panic::catch_unwind;
use std::path::Path;

use tempfile::NamedTempFile;

use super::error::Cause;
use super::file_type::{Decoder, FileType, SIGNATURE_BYTES};
use super::{Content, Document, Picture, Sound, Video, container, pdf, text};

/// No picture or WAV file within the other limits is larger.
pub(super) const MAX_FILE_BYTES: u64 = 4 << 30;

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Cause> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(Cause::Folder);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Cause::FileTooLarge);
    }
    // The first bytes turn away a disk image or a huge log before the rest is read.
    let mut file = File::open(path)?.take(MAX_FILE_BYTES);
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE_BYTES as u64).read_to_end(&mut bytes)?;
    if FileType::of(&bytes)?.decoder == Decoder::Text {
        file.set_limit(text::MAX_BYTES as u64);
    }
    bytes.try_reserve_exact(metadata.len().min(file.limit()) as usize).map_err(std::io::Error::from)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The media type and the content. `file` holds the same bytes, if any file does.
pub(super) fn decode(bytes: &[u8], file: Option<&Path>) -> Result<(&'static str, Content), Cause> {
    let FileType { mime, decoder } = FileType::of(bytes)?;
    if decoder != Decoder::Text && container::is_cut_off(bytes) {
        return Err(Cause::CutOff);
    }
    // The decoders are other people's code, and a file that trips one must not take the app down.
    let content = catch_unwind(|| match decoder {
        Decoder::Picture(format) => Picture::decode(bytes, format).map(Content::Image),
        Decoder::Heic => Picture::decode_heic(bytes).map(Content::Image),
        Decoder::Sound => Sound::decode(bytes).map(Content::Audio),
        Decoder::Video(container) => video(bytes, file, container).map(Content::Video),
        Decoder::Pdf => pdf::decode(bytes).map(Document::Pages).map(Content::Document),
        Decoder::Text => text::decode(bytes).map(Document::Text).map(Content::Document),
    });
    Ok((mime, content.unwrap_or_else(|_| Err(Cause::damaged("its decoder gave up")))?))
}

/// ffmpeg has to seek, so it needs a file.
fn video(bytes: &[u8], file: Option<&Path>, container: &'static str) -> Result<Video, Cause> {
    if let Some(file) = file {
        return Video::decode(file, container);
    }
    let mut copy = NamedTempFile::new()?;
    copy.write_all(bytes)?;
    Video::decode(copy.path(), container)
}
