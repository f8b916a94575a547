//! A GIF, WebP or PNG that moves, read as a video with no outside program.

use std::io::Cursor;
use std::time::Duration;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{AnimationDecoder, Frames, ImageDecoder, ImageFormat, ImageResult};

use super::raster::Raster;
use super::{Chunk, Decoded, Input, Sink, container, photo, sampling};
use crate::error::Cause;
use crate::limits::MAX_ANIMATION_PIXELS;
use crate::{Pixels, allowance};

pub(super) const FIRST_FRAME_ONLY: &str = "Only the first frame of this animation is read.";

/// Browsers show a frame for the second of these if it asks for no more than the first.
const SHORTEST_DELAY: f64 = 0.0105;
const DEFAULT_DELAY: f64 = 0.1;

/// As many as a video's frame keeps.
const KEPT_PIXELS: u64 = 1280 * 1280;

/// `None` for a picture that does not move, or whose later frames cannot be decoded.
pub(super) fn decode(input: Input, format: ImageFormat, sink: Sink) -> Result<Option<Decoded>, Cause> {
    let mut delays = delays(input.bytes, format);
    if delays.len() < 2 {
        return Ok(None);
    }
    let mut header = photo::open(input.bytes, format)?;
    let (width, height) = header.dimensions();
    let (colours, orientation) = photo::describe(&mut header, input.bytes);
    let (frame_pixels, total) = (u64::from(width) * u64::from(height), delays.len());
    delays.truncate((MAX_ANIMATION_PIXELS / frame_pixels) as usize);
    allowance::grant_animation(delays.len(), frame_pixels);

    let mut end = 0.0;
    let mut times = Vec::new();
    for delay in &delays {
        times.push(end);
        end += if *delay > SHORTEST_DELAY { *delay } else { DEFAULT_DELAY };
    }
    let samples = sampling::choose(&times, end);
    let wanted = sampling::indices(&samples);
    let (mut frame_times, mut readable) = (Vec::new(), times.len());
    let mut frames = frames(input.bytes, format)?;
    // Each frame is painted over the one before, so none can be skipped.
    for index in 0..=wanted[wanted.len() - 1] {
        input.cancel.check()?;
        let Some(Ok(frame)) = frames.next() else {
            readable = index;
            break;
        };
        if wanted.contains(&index) {
            let raster = Raster { image: frame.into_buffer().into(), colours: colours.clone(), orientation };
            let pixels = raster.develop(KEPT_PIXELS);
            for sample in samples.iter().filter(|sample| sample.index == index) {
                frame_times.push(Duration::from_secs_f64(sample.time));
                sink(Chunk::Frame(Pixels::new(pixels.clone())))?;
            }
        }
    }
    if frame_times.len() < 2 {
        sink(Chunk::Note(FIRST_FRAME_ONLY.into()))?;
        return Ok(None);
    }
    if readable < total {
        let reason = if readable < times.len() { "the next cannot be decoded" } else { "it is too long" };
        sink(Chunk::Note(format!("Only the first {readable} of its {total} frames are read: {reason}.")))?;
    }
    sampling::note_left_out(wanted.len().min(frame_times.len()), readable, sink)?;
    let duration = Duration::from_secs_f64(times.get(readable).copied().unwrap_or(end));
    Ok(Some(Decoded::Video { frame_times, duration, has_sound: false, is_animation: true }))
}

fn frames(bytes: &[u8], format: ImageFormat) -> ImageResult<Frames<'_>> {
    let bytes = Cursor::new(bytes);
    Ok(match format {
        ImageFormat::Gif => GifDecoder::new(bytes)?.into_frames(),
        ImageFormat::WebP => WebPDecoder::new(bytes)?.into_frames(),
        _ => PngDecoder::new(bytes)?.apng()?.into_frames(),
    })
}

/// How many seconds each frame stays. The decoders tell that only with its pixels.
fn delays(bytes: &[u8], format: ImageFormat) -> Vec<f64> {
    match format {
        ImageFormat::Gif => gif_delays(bytes),
        ImageFormat::WebP => container::webp_chunks(bytes, b"ANMF").filter_map(webp_delay).collect(),
        ImageFormat::Png => container::png_chunks(bytes, b"fcTL").filter_map(png_delay).collect(),
        _ => Vec::new(),
    }
}

fn gif_delays(bytes: &[u8]) -> Vec<f64> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let Ok(mut decoder) = options.read_info(bytes) else { return Vec::new() };
    let mut delays = Vec::new();
    loop {
        match decoder.next_frame_info() {
            Ok(Some(frame)) => delays.push(f64::from(frame.delay) / 100.0),
            // It counts as a frame, so that a note tells of it.
            Err(gif::DecodingError::Format(_)) => return [delays, vec![0.0]].concat(),
            Ok(None) | Err(_) => return delays,
        }
    }
}

fn webp_delay(frame: &[u8]) -> Option<f64> {
    let &[low, middle, high] = frame.get(12..)?.first_chunk()?;
    Some(f64::from(u32::from_le_bytes([low, middle, high, 0])) / 1000.0)
}

fn png_delay(control: &[u8]) -> Option<f64> {
    let number = |at: usize| Some(u16::from_be_bytes(*control.get(at..)?.first_chunk()?));
    let (count, per_second) = (number(20)?, number(22)?);
    Some(f64::from(count) / f64::from(if per_second == 0 { 100 } else { per_second }))
}
