//! TIFF, as scanners, fax programs and editors write it: one picture, or a document of several pages.
//!
//! The `tiff` crate reads neither Group 3 faxes, palettes, reversed bits nor planar tiles, so the layout is read
//! here. Each compression is still a library's.

mod colours;
mod compression;
mod directory;
mod page;
mod samples;

use self::directory::{Directory, tag};
use self::page::Page;
use super::raster::KEPT_PIXELS;
use super::{Chunk, Decoded, DecodedBlock, DecodedPage, DecodedSection, Input, PageDrawing, Sink};
use crate::allowance;
use crate::error::Cause;
use crate::limits::MAX_PAGES;
use crate::pixels::{Filter, resize};

pub(super) fn decode(input: Input, sink: Sink) -> Result<Decoded, Cause> {
    let Contents { pages, notes } = Contents::of(input.bytes)?;
    // Later pages are decoded when they are shown. Their layout is known to be sound.
    let first = pages[0].1.decode(input.cancel)?;
    for note in notes {
        sink(Chunk::Note(note))?;
    }
    if pages.len() == 1 {
        return first.send(sink);
    }
    let section = |(number, page): &(usize, Page)| {
        let (width, height) = page.upright_size();
        DecodedSection {
            label: Some(format!("Page {number}")),
            blocks: vec![DecodedBlock::Page],
            page: Some(DecodedPage { width, height, embedded_pixels: u64::from(width) * u64::from(height) }),
        }
    };
    Ok(Decoded::document(pages.iter().map(section).collect()))
}

pub(super) fn first_page(input: Input) -> Result<super::Raster, Cause> {
    Contents::of(input.bytes)?.pages[0].1.decode(input.cancel)
}

pub(super) fn draw(input: Input, drawing: PageDrawing) -> Result<image::RgbImage, Cause> {
    let contents = Contents::of(input.bytes)?;
    let (_, page) = contents.pages.get(drawing.index).ok_or(Cause::Changed)?;
    let pixels = page.decode(input.cancel)?.develop(KEPT_PIXELS);
    let is_wanted_smaller = drawing.width < pixels.width() && drawing.height < pixels.height();
    Ok(if is_wanted_smaller {
        resize(&pixels, drawing.width, drawing.height, Filter::CatmullRom)
    } else {
        pixels
    })
}

struct Contents<'a> {
    /// At least one, each with its number.
    pages: Vec<(usize, Page<'a>)>,
    notes: Vec<String>,
}

impl<'a> Contents<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, Cause> {
        let (directories, is_whole) = directory::read_all(bytes)?;
        let pictures = directories.into_iter().filter(|directory| directory.has(tag::WIDTH));
        let (mut copies, mut originals): (Vec<_>, Vec<_>) = pictures.partition(is_copy_or_mask);
        let mut notes = Vec::new();
        if originals.is_empty() && !copies.is_empty() {
            // As in a camera's raw file.
            originals.push(copies.remove(0));
            notes.push("Only a reduced copy of the picture is read.".into());
        }
        if originals.len() > MAX_PAGES {
            return Err(Cause::TooManyPages(originals.len()));
        }
        let (mut pages, mut first_fault, count) = (Vec::new(), None, originals.len());
        for (number, directory) in (1..).zip(originals) {
            allowance::grant_page();
            match Page::of(directory) {
                Ok(page) => pages.push((number, page)),
                Err(fault) => {
                    notes.push(format!("Left out: page {number} {fault}."));
                    first_fault.get_or_insert(fault);
                }
            }
        }
        if pages.is_empty() {
            return Err(first_fault.unwrap_or_else(|| Cause::damaged("it holds no picture")));
        }
        if !is_whole {
            notes.push(format!("Any pages after page {count} are missing: the file ends before them."));
        }
        Ok(Self { pages, notes })
    }
}

/// A thumbnail, a level of a pyramid and a mask have directories as pages do.
fn is_copy_or_mask(directory: &Directory) -> bool {
    const REDUCED_OR_MASK: u64 = 0b101;
    const OLD_REDUCED: u64 = 2;
    directory.number(tag::NEW_SUBFILE_TYPE).is_some_and(|flags| flags & REDUCED_OR_MASK != 0)
        || directory.number(tag::SUBFILE_TYPE) == Some(OLD_REDUCED)
}
