//! Hands a file to the decoder for its type.

use std::io::Write;
use std::panic::catch_unwind;

use tempfile::NamedTempFile;

use super::error::Cause;
use super::file_type::{Decoder, FileType};
use super::input::Input;
use super::{Content, Document, Picture, Video, container, pdf, sound_file, svg, text};

/// The media type and the content.
pub(super) fn decode(input: Input) -> Result<(&'static str, Content), Cause> {
    let bytes = input.bytes;
    let FileType { mime, decoder } = FileType::of(bytes)?;
    if !matches!(decoder, Decoder::Text | Decoder::Svg) && container::is_cut_off(bytes) {
        return Err(Cause::CutOff);
    }
    // The decoders are other people's code, and a file that trips one must not take the app down.
    let content = catch_unwind(|| match decoder {
        Decoder::Picture(format) => Picture::decode(bytes, format).map(Content::Image),
        Decoder::Heic => Picture::decode_heic(bytes).map(Content::Image),
        Decoder::Svg => svg::decode(&text::decode(bytes)?).map(Picture::from).map(Content::Image),
        Decoder::Sound => sound_file::decode(input).map(Content::Audio),
        Decoder::Video(container) => video(input, container).map(Content::Video),
        Decoder::Pdf => pdf::decode(bytes).map(Document::Pages).map(Content::Document),
        Decoder::Text => text::decode(bytes).map(Document::Text).map(Content::Document),
    });
    Ok((mime, content.unwrap_or_else(|_| Err(Cause::damaged("its decoder gave up")))?))
}

/// ffmpeg has to seek, so it needs a file.
fn video(input: Input, container: &'static str) -> Result<Video, Cause> {
    if let Some(file) = input.file {
        return Video::decode(file, container);
    }
    let mut copy = NamedTempFile::new().map_err(Cause::NoRoom)?;
    copy.write_all(input.bytes).map_err(Cause::NoRoom)?;
    Video::decode(copy.path(), container)
}
