//! HEIC, as phones save photos, and AVIF, as the web serves them. They are one container with two codecs.

mod av1;
mod hevc;
mod planes;

use std::collections::HashSet;

use heic_rs::boxes::BoxIter;
use heic_rs::meta::Meta;
use heic_rs::meta::iref::{RefKind, sources, targets};
use heic_rs::props::simple::AuxKind;
use heic_rs::props::{self, ItemProps};
use heic_rs::{Error, Mirror, Range, Rotation, Transform, grid, transform};
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use rayon::prelude::*;

use self::planes::{Coding, Planes};
use super::animation::FIRST_FRAME_ONLY;
use super::colour::ColourSpace;
use super::raster::{Raster, admit, unmultiply};
use super::{Chunk, Input, Sink};
use crate::Cancel;
use crate::error::Cause;

pub(super) fn decode(Input { bytes, cancel, .. }: Input, sink: Sink) -> Result<Raster, Cause> {
    let has_sequence = BoxIter::new(bytes).flatten().any(|it| it.is(b"moov"));
    let meta = heic_rs::meta::parse(bytes).map_err(|error| match error {
        Error::MissingBox("meta") if has_sequence => {
            Cause::picture_encoding("a sequence with no still picture")
        }
        other => other.into(),
    })?;
    let file = Heif { bytes, meta, cancel };
    let raster = file.primary_picture()?;
    if has_sequence {
        sink(Chunk::Note(FIRST_FRAME_ONLY.into()))?;
    } else if let count @ 2.. = file.count_pictures() {
        sink(Chunk::Note(format!("Only the main one of its {count} pictures is read.")))?;
    }
    Ok(raster)
}

struct Heif<'a> {
    bytes: &'a [u8],
    meta: Meta<'a>,
    cancel: &'a Cancel,
}

/// What an item's samples are.
#[derive(Clone, Copy)]
enum Role {
    /// Coded as the grid that it is a tile of says, if that says.
    Colour(Option<Coding>),
    Alpha,
}

impl Heif<'_> {
    fn primary_picture(&self) -> Result<Raster, Cause> {
        let item = self.meta.primary;
        let properties = self.properties(item)?;
        let (pixels, coding) = self.pixels(item, Role::Colour(None))?;
        let mut image = self.with_alpha(item, pixels)?;
        // The container turns the picture, and its EXIF only says so again.
        for transform in &properties.transforms {
            apply(*transform, &mut image)?;
        }
        // A photo is a grid of tiles, and some cameras describe only those.
        let first_tile = targets(&self.meta.refs, item, RefKind::Dimg).first();
        let icc = properties.icc.or_else(|| self.properties(*first_tile?).ok()?.icc);
        let colours = match icc.map(ColourSpace::of_icc) {
            Some(ColourSpace::Srgb) | None => ColourSpace::of_codes(coding.primaries, coding.transfer),
            Some(colours) => colours,
        };
        Ok(Raster { image, colours, orientation: Orientation::NoTransforms })
    }

    fn with_alpha(&self, item: u32, pixels: RgbImage) -> Result<DynamicImage, Cause> {
        let is_alpha = |&other: &u32| {
            self.properties(other).is_ok_and(|it| it.auxc.is_some_and(|aux| aux.kind == AuxKind::Alpha))
        };
        let Some(alpha) = sources(&self.meta.refs, item, RefKind::Auxl).into_iter().find(is_alpha) else {
            return Ok(pixels.into());
        };
        let (mut mask, _) = self.pixels(alpha, Role::Alpha)?;
        if mask.dimensions() != pixels.dimensions() {
            mask = imageops::resize(&mask, pixels.width(), pixels.height(), FilterType::Triangle);
        }
        let mut image = DynamicImage::from(pixels).into_rgba8();
        for (pixel, opacity) in image.pixels_mut().zip(mask.pixels()) {
            pixel[3] = opacity[0];
        }
        if !targets(&self.meta.refs, item, RefKind::Other(*b"prem")).is_empty() {
            unmultiply(&mut image);
        }
        Ok(image.into())
    }

    fn pixels(&self, item: u32, role: Role) -> Result<(RgbImage, Coding), Cause> {
        let properties = self.properties(item)?;
        if !self.meta.item(item).is_some_and(|it| it.is_grid()) {
            let size = properties.ispe.ok_or(Error::MissingBox("ispe"))?;
            admit(size.width, size.height)?;
            let planes = self.planes(item, role)?;
            let mut pixels = RgbImage::new(planes.width as u32, planes.height as u32);
            planes.paint(&mut pixels, planes.width, 0)?;
            // A codec pads an odd size. Some writers give the size after turning, which crops nothing.
            let is_padded = size.width <= pixels.width() && size.height <= pixels.height();
            if is_padded && pixels.dimensions() != (size.width, size.height) {
                pixels = imageops::crop_imm(&pixels, 0, 0, size.width, size.height).to_image();
            }
            return Ok((pixels, planes.coding));
        }
        let role = if let Role::Colour(_) = role { Role::Colour(stated_coding(&properties)) } else { role };
        self.mosaic(item, role)
    }

    /// A row of tiles to each thread, so that only a few tiles are in memory at once.
    fn mosaic(&self, item: u32, role: Role) -> Result<(RgbImage, Coding), Cause> {
        let grid = grid::parse(&self.meta.item_data(self.bytes, item)?)?;
        let tiles = targets(&self.meta.refs, item, RefKind::Dimg);
        grid::check_tiles(&grid, tiles)?;
        admit(grid.output_width, grid.output_height)?;
        let size = self.properties(tiles[0])?.ispe.ok_or(Error::MissingBox("ispe"))?;
        let covers = |tile: u32, count: u32, side: u32| u64::from(tile) * u64::from(count) >= side.into();
        if !covers(size.width, grid.columns, grid.output_width)
            || !covers(size.height, grid.rows, grid.output_height)
        {
            return Err(Cause::damaged("its tiles do not cover it"));
        }
        let (width, tile_width) = (grid.output_width as usize, size.width as usize);
        let mut pixels = RgbImage::new(grid.output_width, grid.output_height);
        let bands = pixels.par_chunks_mut(3 * width * size.height as usize);
        let codings = bands.zip(tiles.par_chunks(grid.columns as usize)).map(|(band, row)| {
            let mut coding = None;
            for (left, &tile) in (0..width).step_by(tile_width).zip(row) {
                let planes = self.planes(tile, role)?;
                if planes.width < tile_width || planes.height < size.height as usize {
                    return Err(Cause::damaged("its tiles differ in size"));
                }
                planes.paint(band, width, left)?;
                coding = Some(planes.coding);
            }
            Ok(coding.expect("a row has a tile"))
        });
        let codings: Vec<_> = codings.collect::<Result<_, Cause>>()?;
        Ok((pixels, codings[0]))
    }

    /// Decodes one coded picture.
    fn planes(&self, item: u32, role: Role) -> Result<Planes, Cause> {
        self.cancel.check()?;
        let properties = self.properties(item)?;
        let data = || self.meta.item_data(self.bytes, item);
        let mut planes = match &self.meta.item(item).ok_or(Error::MissingItem(item))?.item_type {
            b"hvc1" => hevc::decode(properties.hvcc.as_ref().ok_or(Error::MissingBox("hvcC"))?, &data()?)?,
            b"av01" => av1::decode(&data()?)?,
            other => {
                let kind = other.escape_ascii();
                return Err(Cause::picture_encoding(format_args!("a HEIF picture of the type `{kind}`")));
            }
        };
        match role {
            // An iPhone says nothing in the container, and leaves it to the codec's own header.
            Role::Colour(of_grid) => {
                planes.coding = of_grid.or(stated_coding(&properties)).unwrap_or(planes.coding)
            }
            Role::Alpha => {
                planes.chroma = None;
                planes.coding.is_full_range = true;
            }
        }
        Ok(planes)
    }

    fn properties(&self, item: u32) -> Result<ItemProps<'_>, Error> {
        props::gather(&self.meta.props, item)
    }

    /// Without tiles, thumbnails, masks and depth maps.
    fn count_pictures(&self) -> usize {
        let mut parts = HashSet::new();
        for reference in &self.meta.refs {
            match reference.kind {
                RefKind::Dimg => parts.extend(reference.to.iter().copied()),
                RefKind::Thmb | RefKind::Auxl => parts.extend([reference.from]),
                _ => {}
            }
        }
        let pictures =
            self.meta.items.iter().filter(|it| matches!(&it.item_type, b"hvc1" | b"av01" | b"grid"));
        pictures.filter(|it| it.id == self.meta.primary || !(it.hidden || parts.contains(&it.id))).count()
    }
}

fn stated_coding(properties: &ItemProps) -> Option<Coding> {
    properties.nclx.map(|nclx| Coding {
        primaries: nclx.primaries,
        transfer: nclx.transfer,
        matrix: nclx.matrix_code,
        is_full_range: nclx.range == Range::Full,
    })
}

fn apply(transform: Transform, image: &mut DynamicImage) -> Result<(), Cause> {
    let orientation = match transform {
        Transform::Crop(aperture) => {
            let (left, top, width, height) = transform::crop_rect(image.width(), image.height(), aperture)?;
            *image = image.crop_imm(left, top, width, height);
            return Ok(());
        }
        Transform::Rotate(Rotation::None) => Orientation::NoTransforms,
        Transform::Rotate(Rotation::Ccw90) => Orientation::Rotate270,
        Transform::Rotate(Rotation::Ccw180) => Orientation::Rotate180,
        Transform::Rotate(Rotation::Ccw270) => Orientation::Rotate90,
        // The parser names these by the standard's first edition. Later ones, and all writers, mean the other.
        Transform::Mirror(Mirror::LeftRight) => Orientation::FlipVertical,
        Transform::Mirror(Mirror::TopBottom) => Orientation::FlipHorizontal,
    };
    image.apply_orientation(orientation);
    Ok(())
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        match error {
            Error::Truncated(_) => Self::CutOff,
            Error::Unsupported(detail) => Self::picture_encoding(detail),
            other => Self::damaged(other),
        }
    }
}
