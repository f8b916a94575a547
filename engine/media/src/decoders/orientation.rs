//! Which way up a picture is, from wherever its writer noted that.

use std::io::Read;

use flate2::read::ZlibDecoder;
use image::ImageDecoder;
use image::metadata::Orientation;

use super::container;

/// Twice what a JPEG has room for, in hexadecimal.
const MAX_PROFILE_BYTES: u64 = 1 << 18;

pub(super) fn find(decoder: &mut impl ImageDecoder, file: &[u8]) -> Orientation {
    let exif = decoder.exif_metadata().ok().flatten().or_else(|| raw_profile(file)).unwrap_or_default();
    // Some writers of WebP and PNG keep the mark that EXIF has in a JPEG.
    Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif))
        .or_else(|| of_xmp(&decoder.xmp_metadata().ok()??))
        .unwrap_or(Orientation::NoTransforms)
}

/// It is an attribute or an element.
fn of_xmp(xmp: &[u8]) -> Option<Orientation> {
    const NAME: &[u8] = b"tiff:Orientation";
    match &xmp[memchr::memmem::find(xmp, NAME)? + NAME.len()..] {
        [b'=', _, digit, ..] | [b'>', digit, ..] => Orientation::from_exif(digit.checked_sub(b'0')?),
        _ => None,
    }
}

/// ImageMagick keeps a PNG's EXIF as text: a name, a length, and lines of hexadecimal.
fn raw_profile(file: &[u8]) -> Option<Vec<u8>> {
    let find =
        |id| container::png_chunks(file, id).find_map(|it| it.strip_prefix(b"Raw profile type exif\0"));
    let mut text = Vec::new();
    match find(b"tEXt") {
        Some(plain) => text.extend(plain),
        None => {
            let packed = find(b"zTXt")?.get(1..)?;
            ZlibDecoder::new(packed).take(MAX_PROFILE_BYTES).read_to_end(&mut text).ok()?;
        }
    }
    let lines = text.split(|&byte| byte == b'\n').skip(3);
    let digits: Vec<_> = lines.flatten().map_while(|&digit| char::from(digit).to_digit(16)).collect();
    Some(digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}
