//! From bytes to content. Nothing here knows which process it runs in.
//!
//! A new format takes a [`Decoder`] with its signature in `file_type`, and an arm in [`decode`]. Its decoder
//! returns a [`Decoded`], sends any pixels or samples to the [`Sink`], and asks `allowance` for what its
//! work needs beyond the base.

mod animation;
mod colour;
mod container;
mod downmix;
mod file_type;
mod heif;
mod input;
mod jpeg_xl;
mod orientation;
mod output;
mod pdf;
pub(crate) mod photo;
mod raster;
mod resample;
mod sampling;
mod sound_file;
mod sound_track;
mod structured;
pub(crate) mod svg;
mod text;
mod tiff;
mod tone_map;
mod video;
mod wav;
mod ycbcr;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

pub(crate) use self::file_type::{Decoder, FileType, SIGNATURE_BYTES};
pub(crate) use self::input::{Input, digest, read_signature};
pub use self::output::Area;
pub(crate) use self::output::{
    Chunk, Decoded, DecodedBlock, DecodedPage, DecodedSection, PlacedWord, Report, Sink,
};
pub(crate) use self::pdf::PageDrawing;
use self::raster::Raster;
pub(crate) use self::raster::Rectangle;
use crate::error::Cause;
use crate::{Pixels, allowance};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Task {
    Decode,
    /// A part of a picture, from all the pixels that its file has.
    Cut(Rectangle),
    DrawPage(PageDrawing),
    /// Of the PDF's page with this index.
    PlaceWords(usize),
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
        Task::Cut(part) => raster(decoder, input, sink)?.send_part(part, sink),
        Task::DrawPage(drawing) => draw_page(decoder, input, drawing, sink),
        Task::PlaceWords(page) => pdf::place_words(input.bytes, page).map(Decoded::Words),
    }));
    let decoded = decoded.unwrap_or_else(|_| Err(Cause::damaged("its decoder gave up")))?;
    Ok(Report { mime: mime.into(), digest: digest(input.stream()?, input.cancel)?, len: input.len, decoded })
}

fn decode(decoder: Decoder, input: Input, mime: &mut &'static str, sink: Sink) -> Result<Decoded, Cause> {
    let bytes = input.bytes;
    match decoder {
        Decoder::Picture(format) => match animation::decode(input, format, sink)? {
            Some(animation) => Ok(animation),
            None => photo::decode(bytes, format)?.send(sink),
        },
        Decoder::Heif | Decoder::JpegXl | Decoder::Svg => raster(decoder, input, sink)?.send(sink),
        Decoder::Tiff => tiff::decode(input, sink),
        Decoder::Sound => sound_file::decode(input, sink).map(|()| Decoded::Sound),
        Decoder::Video(container) => video::decode(input, container, sink),
        Decoder::Pdf => pdf::decode(input, sink).map(Decoded::document),
        Decoder::Structured(structure) => structured::decode(structure, bytes, mime, sink),
        Decoder::Text => text::decode(bytes).map(Decoded::text),
    }
}

/// A file's first picture. Only notes go to the sink.
fn raster(decoder: Decoder, input: Input, sink: Sink) -> Result<Raster, Cause> {
    match decoder {
        Decoder::Picture(format) => photo::decode(input.bytes, format),
        Decoder::Heif => heif::decode(input, sink),
        Decoder::JpegXl => jpeg_xl::decode(input.bytes, sink),
        Decoder::Tiff => tiff::first_page(input),
        Decoder::Svg => svg::decode(&text::decode(input.bytes)?).map(Raster::from),
        _ => Err(Cause::Changed),
    }
}

fn draw_page(decoder: Decoder, input: Input, drawing: PageDrawing, sink: Sink) -> Result<Decoded, Cause> {
    let pixels = match decoder {
        Decoder::Tiff => tiff::draw(input, drawing)?,
        _ => pdf::draw(input.bytes, drawing)?,
    };
    let (width, height) = pixels.dimensions();
    sink(Chunk::Picture(Pixels::new(pixels)))?;
    Ok(Decoded::Picture { width, height })
}
