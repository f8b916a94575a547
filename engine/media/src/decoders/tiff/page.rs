//! One picture of a TIFF file, put together from its strips or tiles.

use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageFormat};

use super::colours::Colours;
use super::compression::{Compression, Shape};
use super::directory::{Directory, tag};
use super::samples::Samples;
use crate::Cancel;
use crate::decoders::colour::ColourSpace;
use crate::decoders::photo;
use crate::decoders::raster::{Raster, admit, check_size, turned};
use crate::error::Cause;

/// No picture has more beside its colours. Satellites' bands do.
const MAX_SAMPLES_PER_PIXEL: u64 = 16;

/// One whose encoding is supported, and whose data is all in the file.
pub(super) struct Page<'a> {
    directory: Directory<'a>,
    width: u32,
    height: u32,
    orientation: Orientation,
    /// A fax of standard resolution has half as many rows to the inch as columns.
    has_tall_pixels: bool,
    data: Data<'a>,
}

enum Data<'a> {
    Blocks(Blocks<'a>),
    /// A whole JPEG file, as scanners wrapped one before TIFF had a better way.
    OldJpeg(&'a [u8]),
}

/// Strips, which are as wide as the picture, or tiles.
struct Blocks<'a> {
    /// Row after row, and then plane after plane.
    bytes: Vec<&'a [u8]>,
    width: usize,
    height: usize,
    /// The samples of a pixel that lie together: all, or one if each has a plane of its own.
    interleaved: usize,
    compression: Compression<'a>,
    samples: Samples,
    colours: Colours,
}

impl<'a> Page<'a> {
    pub fn of(directory: Directory<'a>) -> Result<Self, Cause> {
        const OLD_JPEG: u64 = 6;
        let (width, height) = size(&directory, tag::WIDTH, tag::HEIGHT)?;
        let data = match directory.number(tag::COMPRESSION) {
            Some(OLD_JPEG) => Data::OldJpeg(old_jpeg(&directory)?),
            _ => Data::Blocks(Blocks::of(&directory, width as usize, height as usize)?),
        };
        let resolution = |tag| match directory.numbers(tag).as_deref() {
            Ok(&[dots, inches]) => dots as f64 / inches as f64,
            _ => f64::NAN,
        };
        let ratio = resolution(tag::X_RESOLUTION) / resolution(tag::Y_RESOLUTION);
        let is_bilevel = directory.number(tag::BITS_PER_SAMPLE).unwrap_or(1) == 1;
        let has_tall_pixels =
            is_bilevel && (1.9..2.2).contains(&ratio) && check_size(width, 2 * height).is_ok();
        let orientation =
            directory.number(tag::ORIENTATION).and_then(|code| Orientation::from_exif(code as u8));
        let orientation = orientation.unwrap_or(Orientation::NoTransforms);
        Ok(Self { directory, width, height, orientation, has_tall_pixels, data })
    }

    pub fn upright_size(&self) -> (u32, u32) {
        turned((self.width, self.height << u32::from(self.has_tall_pixels)), self.orientation)
    }

    pub fn decode(&self, cancel: &Cancel) -> Result<Raster, Cause> {
        admit(self.width, self.height)?;
        let colours = ColourSpace::of_icc(self.directory.bytes(tag::ICC_PROFILE).unwrap_or_default());
        let mut image: DynamicImage = match &self.data {
            Data::OldJpeg(jpeg) => {
                photo::decode(jpeg, ImageFormat::Jpeg)?.image.crop_imm(0, 0, self.width, self.height)
            }
            Data::Blocks(blocks) => {
                let levels = blocks.assemble(self.width as usize, self.height as usize, cancel)?;
                blocks.colours.picture(self.width, self.height, levels, &colours)
            }
        };
        if self.has_tall_pixels {
            image = image.resize_exact(self.width, 2 * self.height, FilterType::Nearest);
        }
        Ok(Raster { image, colours, orientation: self.orientation })
    }
}

impl<'a> Blocks<'a> {
    fn of(directory: &Directory<'a>, page_width: usize, page_height: usize) -> Result<Self, Cause> {
        const PLANAR: u64 = 2;
        let per_pixel = match directory.number(tag::SAMPLES_PER_PIXEL).unwrap_or(1) {
            count @ 1..=MAX_SAMPLES_PER_PIXEL => count as usize,
            count => return Err(Cause::picture_encoding(format_args!("TIFF with {count} channels"))),
        };
        let compression = Compression::of(directory)?;
        let colours = Colours::of(directory, per_pixel, &compression)?;
        let samples = Samples::of(directory, &colours, &compression)?;
        let interleaved =
            if directory.number(tag::PLANAR_CONFIGURATION) == Some(PLANAR) { 1 } else { per_pixel };
        let (width, height) = if directory.has(tag::TILE_WIDTH) {
            let (width, height) = size(directory, tag::TILE_WIDTH, tag::TILE_HEIGHT)?;
            (width as usize, height as usize)
        } else {
            let rows = directory.number(tag::ROWS_PER_STRIP).filter(|&rows| rows > 0).unwrap_or(u64::MAX);
            (page_width, rows.min(page_height as u64) as usize)
        };
        // Some writers overstate the length of what is not compressed.
        let plain_len = (samples.row_bytes(width * interleaved) * height) as u64;
        let bytes = block_bytes(directory, if compression.is_none() { plain_len } else { u64::MAX })?;
        if bytes.len() < page_width.div_ceil(width) * page_height.div_ceil(height) * (per_pixel / interleaved)
        {
            return Err(Cause::damaged("some of its strips or tiles are not listed"));
        }
        Ok(Self { bytes, width, height, interleaved, compression, samples, colours })
    }

    /// The page's pixels, with a byte for each channel that its colours use.
    fn assemble(&self, width: usize, height: usize, cancel: &Cancel) -> Result<Vec<u8>, Cause> {
        let channels = self.colours.channels();
        let (mut levels, mut blocks, mut row) =
            (vec![0; width * height * channels], self.bytes.iter(), Vec::new());
        for first_channel in (0..channels).step_by(self.interleaved) {
            let kept = self.interleaved.min(channels - first_channel);
            for top in (0..height).step_by(self.height) {
                for (left, block) in (0..width).step_by(self.width).zip(&mut blocks) {
                    cancel.check()?;
                    let row_bytes = self.samples.row_bytes(self.width * self.interleaved);
                    let shape = Shape { width: self.width, rows: self.height.min(height - top), row_bytes };
                    let mut unpacked = self.compression.unpack(block, shape)?;
                    for (y, packed) in (top..).zip(unpacked.chunks_exact_mut(row_bytes)) {
                        self.samples.read_row(packed, self.width, self.interleaved, &mut row);
                        let target = &mut levels[(y * width + left) * channels..(y + 1) * width * channels];
                        copy_channels(&row, self.interleaved, &mut target[first_channel..], channels, kept);
                    }
                }
            }
        }
        Ok(levels)
    }
}

/// The first `kept` channels of as many pixels as both rows have.
fn copy_channels(source: &[u8], source_step: usize, target: &mut [u8], target_step: usize, kept: usize) {
    if source_step == target_step {
        let len = source.len().min(target.len());
        return target[..len].copy_from_slice(&source[..len]);
    }
    for (from, to) in source.chunks(source_step).zip(target.chunks_mut(target_step)) {
        to[..kept].copy_from_slice(&from[..kept]);
    }
}

fn size(directory: &Directory, width_tag: u16, height_tag: u16) -> Result<(u32, u32), Cause> {
    let side = |tag| directory.number(tag).map_or(0, |side| u32::try_from(side).unwrap_or(u32::MAX));
    let (width, height) = (side(width_tag), side(height_tag));
    check_size(width, height)?;
    Ok((width, height))
}

fn block_bytes<'a>(directory: &Directory<'a>, max_len: u64) -> Result<Vec<&'a [u8]>, Cause> {
    let either =
        |tile_tag, strip_tag| directory.numbers(if directory.has(tile_tag) { tile_tag } else { strip_tag });
    let offsets = either(tag::TILE_OFFSETS, tag::STRIP_OFFSETS)?;
    let counts = either(tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS)?;
    let block = |(index, &offset): (usize, &u64)| {
        // Some writers leave the lengths out.
        let to_the_end = (directory.file.len() as u64).saturating_sub(offset);
        directory
            .slice(offset, counts.get(index).copied().unwrap_or(to_the_end).min(max_len))
            .ok_or(Cause::CutOff)
    };
    offsets.iter().enumerate().map(block).collect()
}

fn old_jpeg<'a>(directory: &Directory<'a>) -> Result<&'a [u8], Cause> {
    let start =
        directory.number(tag::JPEG_INTERCHANGE_FORMAT).or_else(|| directory.number(tag::STRIP_OFFSETS));
    let jpeg = start.and_then(|start| directory.file.get(usize::try_from(start).ok()?..));
    // Otherwise its tables and scans lie scattered over the file.
    let jpeg = jpeg.filter(|jpeg| jpeg.starts_with(&[0xff, 0xd8]));
    let is_in_one_piece = block_bytes(directory, u64::MAX)?.len() <= 1;
    jpeg.filter(|_| is_in_one_piece)
        .ok_or_else(|| Cause::picture_encoding("TIFF with old-style JPEG in pieces"))
}
