//! JPEG XL.

use image::RgbaImage;
use image::metadata::Orientation;
use jxl::api::{
    AlphaMode, Event, JxlDecoder, JxlDecoderOptions, JxlOutputBuffer, JxlPixelFormat, ProfileLevel,
};

use super::colour::ColourSpace;
use super::raster::{Raster, admit};
use super::{Chunk, Sink};
use crate::error::Cause;

pub(super) fn decode(mut bytes: &[u8], sink: Sink) -> Result<Raster, Cause> {
    let mut options = JxlDecoderOptions::default();
    options.alpha_mode = AlphaMode::Unpremultiplied;
    options.max_profile_level = ProfileLevel::Main10;
    let mut decoder = JxlDecoder::new(options);
    advance(&mut decoder, &mut bytes, None)?;
    let info = decoder.basic_info().ok_or(Cause::CutOff)?.clone();
    let [width, height] = [info.size.0, info.size.1].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    admit(width, height)?;
    if decoder.embedded_color_profile().is_some_and(|profile| profile.is_cmyk()) {
        return Err(Cause::picture_encoding("JPEG XL in CMYK"));
    }
    decoder.set_pixel_format(JxlPixelFormat::rgba8(info.extra_channels.len())).map_err(Cause::damaged)?;
    let icc = decoder.output_color_profile().and_then(|profile| profile.try_as_icc());
    let colours = icc.map_or(ColourSpace::Srgb, |icc| ColourSpace::of_icc(&icc));

    advance(&mut decoder, &mut bytes, None)?;
    let mut image = RgbaImage::new(width, height);
    let buffer = JxlOutputBuffer::new(&mut image, height as usize, 4 * width as usize);
    match advance(&mut decoder, &mut bytes, Some(&mut [buffer]))? {
        Event::FrameComplete { has_more_frames: false } => {}
        Event::FrameComplete { .. } => sink(Chunk::Note(super::animation::FIRST_FRAME_ONLY.into()))?,
        _ => return Err(Cause::damaged("it has no frames")),
    }
    // The decoder has turned it.
    Ok(Raster { image: image.into(), colours, orientation: Orientation::NoTransforms })
}

/// Reads the next of the file's header, a frame's header and that frame's pixels.
fn advance(
    decoder: &mut JxlDecoder,
    bytes: &mut &[u8],
    buffers: Option<&mut [JxlOutputBuffer]>,
) -> Result<Event, Cause> {
    match decoder.process(bytes, buffers, None).map_err(Cause::damaged)? {
        Event::NeedMoreInput { .. } => Err(Cause::CutOff),
        event => Ok(event),
    }
}
