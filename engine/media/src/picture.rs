//! A picture's size, and how to get its pixels.

use std::ops::Range;
use std::sync::Arc;

use image::RgbImage;

use crate::cache::{self, Key};
use crate::decoders::{Area, PageDrawing, Rectangle, Task};
use crate::error::{Cause, MediaError};
use crate::pixels::scaled;
use crate::process::Lane;
use crate::slicing::Slicing;
use crate::source::Source;
use crate::spool::Spool;
use crate::{Cancel, Filter, Pixels};

/// A page is drawn so that the part which is cut from it is this long, unless all of it would be over the next.
const SIDE_OF_A_PAGES_PART: f64 = 2048.0;
const LONGEST_SIDE_OF_A_PAGE: f64 = 6144.0;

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

    /// The picture that this is a slice of, or else itself, and where in that it lies.
    pub(crate) fn place_in_whole(&self) -> (&Self, Area) {
        let Part::Slice { whole, left, top } = &self.part else { return (self, [0.0, 0.0, 1.0, 1.0]) };
        let across = |x: u32| x as f32 / whole.width as f32;
        let down = |y: u32| y as f32 / whole.height as f32;
        (whole, [across(*left), down(*top), across(left + self.width), down(top + self.height)])
    }

    /// A part of it, as sharp as its file has it.
    pub(crate) fn cut(&self, area: Area, cancel: &Cancel) -> Result<Pixels, Cause> {
        let part = rectangle(area, self.width, self.height);
        if let Part::Whole(lane) = self.part {
            return self.source.decode_pixels(Task::Cut(part), lane, cancel);
        }
        let scale = f64::min(
            SIDE_OF_A_PAGES_PART / f64::from(part.width.max(part.height)),
            LONGEST_SIDE_OF_A_PAGE / f64::from(self.width.max(self.height)),
        );
        let (width, height) = scaled(self.width, self.height, scale.max(1.0));
        let all = self.pixels(width, height, cancel)?;
        let Rectangle { left, top, width, height } = rectangle(area, all.width(), all.height());
        Ok(all.crop(left, top, width, height))
    }

    /// A PNG with no side over `max_side`.
    pub(crate) fn preview(&self, max_side: u32, cancel: &Cancel) -> Result<Vec<u8>, MediaError> {
        Ok(self.within(max_side, cancel)?.to_png())
    }

    pub(crate) fn within(&self, max_side: u32, cancel: &Cancel) -> Result<Pixels, MediaError> {
        let scale = f64::from(max_side) / f64::from(self.width.max(self.height));
        let (width, height) = scaled(self.width, self.height, scale.min(1.0));
        self.resized(width, height, Filter::CatmullRom, cancel)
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

/// At least one pixel, and none outside the picture.
fn rectangle([left, top, right, bottom]: Area, width: u32, height: u32) -> Rectangle {
    let span = |start: f32, end: f32, side: u32| {
        let pixel = |share: f32| (f64::from(share) * f64::from(side)).round() as u32;
        let start = pixel(start).min(side - 1);
        (start, pixel(end).clamp(start + 1, side) - start)
    };
    let ((left, width), (top, height)) = (span(left, right, width), span(top, bottom, height));
    Rectangle { left, top, width, height }
}
