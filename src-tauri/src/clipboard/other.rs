//! The clipboard of Windows and macOS.

use std::io::{self, Cursor};

use arboard::{Clipboard, ImageData};
use bezel_core::Incoming;
use image::{ImageFormat, RgbaImage};

pub fn read() -> Vec<Incoming> {
    let Ok(mut clipboard) = Clipboard::new() else { return Vec::new() };
    match clipboard.get().file_list() {
        Ok(paths) if !paths.is_empty() => paths.into_iter().map(Incoming::Path).collect(),
        _ => picture(&mut clipboard).into_iter().collect(),
    }
}

fn picture(clipboard: &mut Clipboard) -> Option<Incoming> {
    let ImageData { width, height, bytes } = clipboard.get_image().ok()?;
    let mut png = Cursor::new(Vec::new());
    RgbaImage::from_raw(width as u32, height as u32, bytes.into_owned())?
        .write_to(&mut png, ImageFormat::Png)
        .ok()?;
    Some(Incoming::Bytes { name: "Pasted picture.png".into(), bytes: png.into_inner() })
}

pub fn read_text() -> Option<String> {
    Clipboard::new().ok()?.get_text().ok()
}

pub fn write_picture(png: Vec<u8>) -> io::Result<()> {
    let pixels = image::load_from_memory(&png).map_err(io::Error::other)?.into_rgba8();
    let (width, height) = (pixels.width() as usize, pixels.height() as usize);
    let picture = ImageData { width, height, bytes: pixels.into_raw().into() };
    Clipboard::new().and_then(|mut clipboard| clipboard.set_image(picture)).map_err(io::Error::other)
}
