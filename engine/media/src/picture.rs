//! A picture's size, and how to get its pixels.

use std::ops::Range;
use std::sync::Arc;

use image::RgbImage;

use crate::cache::{self, Key};
use crate::decoders::{PageDrawing, Task};
use crate::error::{Cause, MediaError};
use crate::pixels::scaled;
use crate::process::Lane;
use crate::slicing::Slicing;
use crate::source::Source;
use crate::spool::Spool;
use crate::{Cancel, Filter, Pixels};

/// A photo, a drawing, a page or a frame. It holds no pixels, and cloning is cheap.
#[derive(Clone)]
pub struct Picture {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) source: Arc<Source>,
    pub(crate) part: Part,
}

/// Which picture of its source it is.
#[derive(Clone)]
pub(crate) enum Part {
    /// With the lane in which it is decoded.
    Whole(Lane),
    /// A piece of a long picture, from this corner.
    Slice { whole: Arc<Picture>, left: u32, top: u32 },
    /// It is drawn at whatever size is asked for.
    Page { index: usize, embedded_pixels: u64 },
    /// With its pixels, since a video is too large to copy and too slow to decode again.
    Frame(Arc<Spool>),
}

impl Picture {
    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// Its pixels at exactly this size, which must be at least one pixel a side. It blocks while they are
    /// decoded, if the cache does not have them.
    pub fn resized(
        &self,
        width: u32,
        height: u32,
        filter: Filter,
        cancel: &Cancel,
    ) -> Result<Pixels, MediaError> {
        let pixels = self.pixels(width, height, cancel).map_err(|cause| cause.of(&self.source.name))?;
        Ok(pixels.resized(width, height, filter))
    }

    /// The overlapping pieces in which a very tall or wide picture is read, from its top or left. A picture of
    /// ordinary shape, a page and a frame have none.
    pub fn slices(&self) -> Vec<Picture> {
        let (Part::Whole(_), Some(slicing)) = (&self.part, Slicing::of(self.width, self.height)) else {
            return Vec::new();
        };
        let whole = Arc::new(self.clone());
        let slices = slicing.ranges().map(|Range { start, end }| {
            let (left, top, width, height) = if slicing.is_tall {
                (0, start, self.width, end - start)
            } else {
                (start, 0, end - start, self.height)
            };
            let part = Part::Slice { whole: whole.clone(), left, top };
            Self { width, height, source: self.source.clone(), part }
        });
        slices.collect()
    }

    /// A PNG with no side over `max_side`.
    pub(crate) fn preview(&self, max_side: u32, cancel: &Cancel) -> Result<Vec<u8>, MediaError> {
        let scale = f64::from(max_side) / f64::from(self.width.max(self.height));
        let (width, height) = scaled(self.width, self.height, scale.min(1.0));
        Ok(self.resized(width, height, Filter::CatmullRom, cancel)?.to_png())
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let held = if let Part::Frame(pixels) = &self.part { pixels.memory_bytes() } else { 0 };
        size_of::<Self>() + held
    }

    /// Only a page heeds the size.
    fn pixels(&self, width: u32, height: u32, cancel: &Cancel) -> Result<Arc<Pixels>, Cause> {
        cancel.check()?;
        let digest = self.source.digest;
        let (key, task, lane) = match self.part {
            Part::Whole(lane) => (Key::Picture(digest), Task::Decode, lane),
            Part::Page { index, embedded_pixels } => (
                Key::Page { digest, index, width, height },
                Task::DrawPage(PageDrawing { index, width, height, embedded_pixels }),
                Lane::Drawings,
            ),
            Part::Slice { ref whole, left, top } => {
                // Those of a huge picture are kept scaled down.
                let kept = whole.pixels(whole.width, whole.height, cancel)?;
                let across =
                    |x: u32| (u64::from(x) * u64::from(kept.width()) / u64::from(whole.width)) as u32;
                let down =
                    |y: u32| (u64::from(y) * u64::from(kept.height()) / u64::from(whole.height)) as u32;
                return Ok(Arc::new(kept.crop(
                    across(left),
                    down(top),
                    across(self.width),
                    down(self.height),
                )));
            }
            Part::Frame(ref rgb) => {
                let image = RgbImage::from_raw(self.width, self.height, rgb.read(0..rgb.len())?);
                return Ok(Arc::new(Pixels::new(image.expect("three bytes a pixel"))));
            }
        };
        if let Some(pixels) = cache::get(key) {
            return Ok(pixels);
        }
        let pixels = Arc::new(self.source.decode_pixels(task, lane, cancel)?);
        cache::insert(key, pixels.clone());
        Ok(pixels)
    }
}
