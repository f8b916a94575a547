//! From bytes to content. Nothing here knows which process it runs in.
//!
//! A new format takes a [`Decoder`] with its signature in `file_type`, and an arm in [`decode`]. Its decoder
//! returns a [`Decoded`], sends any pixels or samples to the [`Sink`], and asks `allowance` for what its
//! work needs beyond the base.

mod colour;
mod container;
mod file_type;
mod heic;
mod input;
mod output;
mod pdf;
pub(crate) mod raster;
mod resample;
mod sound_file;
mod sound_track;
mod structured;
mod svg;
mod text;
mod tiff_palette;
mod video;
mod wav;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

pub(crate) use self::file_type::{Decoder, FileType, SIGNATURE_BYTES};
pub(crate) use self::input::{Input, digest, read_signature};
pub(crate) use self::output::{Chunk, Decoded, DecodedBlock, DecodedPage, DecodedSection, Report, Sink};
pub(crate) use self::pdf::PageDrawing;
use self::raster::Raster;
use crate::error::Cause;
use crate::{Pixels, allowance};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Task {
    Decode,
    DrawPage(PageDrawing),
}

pub(crate) fn run(task: Task, input: Input, sink: Sink) -> Result<Report, Cause> {
    allowance::grant_file(input.len);
    let FileType { mut mime, decoder } = FileType::of(input.bytes)?;
    if !matches!(decoder, Decoder::Text | Decoder::Svg) && container::is_cut_off(input.bytes) {
        return Err(Cause::CutOff);
    }
    // The decoders are other people's code, and a file that trips one must not take the app down.
    let decoded = catch_unwind(AssertUnwindSafe(|| match task {
        Task::Decode => decode(decoder, input, &mut mime, sink),
        Task::DrawPage(drawing) => send_picture(pdf::draw(input.bytes, drawing)?.into(), sink),
    }));
    let decoded = decoded.unwrap_or_else(|_| Err(Cause::damaged("its decoder gave up")))?;
    Ok(Report { mime: mime.into(), digest: digest(input.stream()?, input.cancel)?, len: input.len, decoded })
}

fn decode(decoder: Decoder, input: Input, mime: &mut &'static str, sink: Sink) -> Result<Decoded, Cause> {
    let bytes = input.bytes;
    match decoder {
        Decoder::Picture(format) => send_picture(Raster::decode(bytes, format)?, sink),
        Decoder::Heic => send_picture(Raster::decode_heic(bytes)?, sink),
        Decoder::Svg => send_picture(svg::decode(&text::decode(bytes)?)?.into(), sink),
        Decoder::Sound => sound_file::decode(input, sink).map(|()| Decoded::Sound),
        Decoder::Video(container) => video::decode(input, container, sink),
        Decoder::Pdf => pdf::decode(input, sink).map(Decoded::document),
        Decoder::Structured(structure) => structured::decode(structure, bytes, mime, sink),
        Decoder::Text => text::decode(bytes).map(Decoded::text),
    }
}

fn send_picture(Raster { width, height, pixels }: Raster, sink: Sink) -> Result<Decoded, Cause> {
    sink(Chunk::Picture(Pixels::new(pixels)))?;
    Ok(Decoded::Picture { width, height })
}
