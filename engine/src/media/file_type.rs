//! A file's type, from its first bytes.

use image::ImageFormat;

use super::error::Cause;

/// How much of a file's start [`FileType::of`] needs in order to refuse it.
pub(super) const SIGNATURE_BYTES: usize = 1024;

pub(super) struct FileType {
    pub mime: &'static str,
    pub decoder: Decoder,
}

#[derive(Clone, Copy)]
pub(super) enum Decoder {
    Picture(ImageFormat),
    Sound,
}

/// Types that are refused by name: an offset, the signature there, and what to call the file.
const UNSUPPORTED: &[(usize, &[u8], &str)] = &[
    (0, b"GIF8", "a GIF picture"),
    (0, b"II*\0", "a TIFF picture"),
    (0, b"MM\0*", "a TIFF picture"),
    (0, b"\xff\x0a", "a JPEG XL picture"),
    (4, b"JXL ", "a JPEG XL picture"),
    (4, b"jP  ", "a JPEG 2000 picture"),
    (0, b"8BPS", "a Photoshop picture"),
    (0, b"%PDF-", "a PDF document"),
    (0, b"PK\x03\x04", "a ZIP archive or office document"),
    (0, b"OggS", "an Ogg file (Opus or Vorbis)"),
    (0, b"\x1a\x45\xdf\xa3", "a WebM or Matroska file"),
    (8, b"AVI ", "an AVI video"),
    (8, b"AIFF", "an AIFF recording"),
    (8, b"AIFC", "an AIFF recording"),
    (0, b"RF64", "an RF64 recording"),
    (0, b"caff", "a Core Audio recording"),
    (0, b"#!AMR", "an AMR recording"),
    (0, b"\x30\x26\xb2\x75", "a Windows Media file"),
    (0, b"\xef\xbb\xbf", "a text file"),
    (0, b"\xff\xfe", "a text file"),
    (0, b"\xfe\xff", "a text file"),
];

impl FileType {
    pub fn of(bytes: &[u8]) -> Result<Self, Cause> {
        let picture =
            |format: ImageFormat| Ok(Self { mime: format.to_mime_type(), decoder: Decoder::Picture(format) });
        let sound = |mime| Ok(Self { mime, decoder: Decoder::Sound });
        let has = |offset: usize, mark: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(mark));

        if let Some(&(.., name)) = UNSUPPORTED.iter().find(|(offset, mark, _)| has(*offset, mark)) {
            return Err(Cause::Unsupported(name));
        }
        match without_id3_tags(bytes) {
            _ if bytes.is_empty() => Err(Cause::Empty),
            [0x89, b'P', b'N', b'G', ..] => picture(ImageFormat::Png),
            [0xff, 0xd8, 0xff, ..] => picture(ImageFormat::Jpeg),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => picture(ImageFormat::WebP),
            _ if has(0, b"RIFF") && has(8, b"WAVE") => sound("audio/wav"),
            [b'f', b'L', b'a', b'C', ..] => sound("audio/flac"),
            // After MPEG's sync bits, a layer of 1 is MP3 and a layer of 0 is AAC.
            [0xff, second, ..] if second & 0xe6 == 0xe2 => sound("audio/mpeg"),
            [0xff, second, ..] if second & 0xf6 == 0xf0 => Err(Cause::Unsupported("an AAC recording")),
            _ if has(0, b"ID3") => sound("audio/mpeg"),
            _ if has(0, b"BM") && has(6, &[0; 4]) => Err(Cause::Unsupported("a BMP picture")),
            _ if has(4, b"ftyp") => Err(Cause::Unsupported(name_iso_media(bytes))),
            _ => Err(name_text(bytes).map_or(Cause::Unknown, Cause::Unsupported)),
        }
    }
}

fn without_id3_tags(mut bytes: &[u8]) -> &[u8] {
    while let [b'I', b'D', b'3', _, _, _, a, b, c, d, rest @ ..] = bytes {
        let len = [a, b, c, d].iter().fold(0, |len, &&digit| len << 7 | usize::from(digit & 0x7f));
        bytes = rest.get(len..).unwrap_or_default();
    }
    bytes
}

/// HEIC, AVIF, M4A and MP4 share a container, and differ in the brands that its first box lists.
fn name_iso_media(bytes: &[u8]) -> &'static str {
    let brands = || bytes.chunks_exact(4).take(usize::from(bytes[3]) / 4).skip(2);
    let lists = |wanted: &[&[u8]]| brands().any(|brand| wanted.contains(&brand));
    if lists(&[b"avif", b"avis"]) {
        "an AVIF picture"
    } else if lists(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
        "a HEIC picture"
    } else if lists(&[b"M4A ", b"M4B "]) {
        "an M4A recording (AAC or ALAC)"
    } else {
        "an MP4 or QuickTime video"
    }
}

fn name_text(bytes: &[u8]) -> Option<&'static str> {
    let start = &bytes[..bytes.len().min(SIGNATURE_BYTES)];
    let is_utf8 = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let is_text = is_utf8 && start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let is_svg = start.windows(4).any(|window| window == b"<svg");
    is_text.then_some(if is_svg { "an SVG drawing" } else { "a text file" })
}
