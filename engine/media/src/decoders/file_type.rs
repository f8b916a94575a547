//! A file's type, from its content.

use image::ImageFormat;

use super::structured::Structure;
use super::{container, pdf, text};
use crate::error::Cause;
use crate::limits::{MAX_FILE_BYTES, MAX_TEXT_BYTES};

/// How much of a file's start [`FileType::of`] needs in order to refuse it.
pub(crate) const SIGNATURE_BYTES: usize = 1024;

pub(crate) struct FileType {
    pub mime: &'static str,
    pub decoder: Decoder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decoder {
    Picture(ImageFormat),
    /// HEIC and AVIF.
    Heif,
    JpegXl,
    Tiff,
    Svg,
    Sound,
    /// With ffmpeg's name for the container.
    Video(&'static str),
    Pdf,
    /// Its decoder tells its media type.
    Structured(Structure),
    Text,
}

impl Decoder {
    /// How much is worth reading after the signature.
    pub fn max_bytes(self) -> u64 {
        match self {
            Self::Text | Self::Svg => MAX_TEXT_BYTES as u64,
            _ => MAX_FILE_BYTES,
        }
    }
}

const TO_PICTURE: &str = "Convert it to PNG or JPEG, and attach that";
const TO_SOUND: &str = "Convert it to WAV or MP3, and attach that";

/// Types that are refused by name: an offset, the signature there, what to call the file, and a way round.
const UNSUPPORTED: &[(usize, &[u8], &str, &str)] = &[
    (4, b"jP  ", "a JPEG 2000 picture", TO_PICTURE),
    (0, b"8BPS", "a Photoshop picture", TO_PICTURE),
    (0, b"\x1f\x8b", "a gzip archive", "Unpack it, and attach what it holds"),
    (0, b"RF64", "an RF64 recording", TO_SOUND),
    (0, b"#!AMR", "an AMR recording", TO_SOUND),
    (0, b"\x30\x26\xb2\x75", "a Windows Media file", "Convert it to MP3 or MP4, and attach that"),
];

impl FileType {
    pub fn of(bytes: &[u8]) -> Result<Self, Cause> {
        let of = |mime, decoder| Ok(Self { mime, decoder });
        let picture = |format: ImageFormat| of(format.to_mime_type(), Decoder::Picture(format));
        let sound = |mime| of(mime, Decoder::Sound);
        let has = |offset: usize, mark: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(mark));
        let start = &bytes[..bytes.len().min(SIGNATURE_BYTES)];

        if pdf::has_late_header(bytes) {
            return of("application/pdf", Decoder::Pdf);
        }
        if let Some(structure) = Structure::of(start) {
            return of("application/octet-stream", Decoder::Structured(structure));
        }
        match without_id3_tags(bytes) {
            _ if bytes.is_empty() => Err(Cause::Empty),
            _ if start.trim_ascii_start().starts_with(b"%PDF-") => of("application/pdf", Decoder::Pdf),
            [0x89, b'P', b'N', b'G', ..] => picture(ImageFormat::Png),
            [0xff, 0xd8, 0xff, ..] => picture(ImageFormat::Jpeg),
            [0xff, 0x0a, ..] => of("image/jxl", Decoder::JpegXl),
            // Before the signatures that are words, as a note may well begin with "BMW" or "caffeine".
            _ if text::is_text(start) => Self::of_text(&String::from_utf8_lossy(start)),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => picture(ImageFormat::WebP),
            _ if has(0, b"GIF8") => picture(ImageFormat::Gif),
            _ if has(0, b"BM") && has(6, &[0; 4]) => picture(ImageFormat::Bmp),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => of("image/tiff", Decoder::Tiff),
            _ if has(4, b"JXL ") => of("image/jxl", Decoder::JpegXl),
            _ if has(4, b"ftyp") => Self::of_iso_media(bytes),
            _ if has(0, b"RIFF") && has(8, b"AVI ") => of("video/x-msvideo", Decoder::Video("avi")),
            _ if has(0, b"OggS") && has(29, b"theora") => of("video/ogg", Decoder::Video("ogg")),
            [0x1a, 0x45, 0xdf, 0xa3, ..] if container::matroska_has_video(bytes) => {
                of("video/webm", Decoder::Video("matroska"))
            }
            [0x1a, 0x45, 0xdf, 0xa3, ..] => sound("audio/webm"),
            _ if has(0, b"OggS") => sound("audio/ogg"),
            _ if has(0, b"RIFF") && has(8, b"WAVE") => sound("audio/wav"),
            _ if has(0, b"FORM") && has(8, b"AIF") => sound("audio/aiff"),
            _ if has(0, b"caff") => sound("audio/x-caf"),
            [b'f', b'L', b'a', b'C', ..] => sound("audio/flac"),
            // After MPEG's sync bits, a layer of 1 is MP3 and a layer of 0 is AAC.
            [0xff, second, ..] if second & 0xe6 == 0xe2 => sound("audio/mpeg"),
            [0xff, second, ..] if second & 0xf6 == 0xf0 => sound("audio/aac"),
            _ if has(0, b"ID3") => sound("audio/mpeg"),
            _ => {
                let known = UNSUPPORTED.iter().find(|(offset, mark, ..)| has(*offset, mark));
                Err(known.map_or(Cause::Unknown, |&(.., name, way)| Cause::Convertible(name, way)))
            }
        }
    }

    /// Some files are text whose text is not what their sender means the model to see.
    fn of_text(start: &str) -> Result<Self, Cause> {
        match start.trim_start_matches('\u{feff}').trim_start() {
            start if is_svg(start) => Ok(Self { mime: "image/svg+xml", decoder: Decoder::Svg }),
            _ => Ok(Self { mime: "text/plain", decoder: Decoder::Text }),
        }
    }

    /// HEIC, AVIF, M4A and MP4 share a container, and differ in the brands that its first box lists.
    fn of_iso_media(bytes: &[u8]) -> Result<Self, Cause> {
        let brands = || bytes.chunks_exact(4).take(usize::from(bytes[3]) / 4).skip(2);
        let lists = |wanted: &[&[u8]]| brands().any(|brand| wanted.contains(&brand));
        let (mime, decoder) = if lists(&[b"avif", b"avis"]) {
            ("image/avif", Decoder::Heif)
        } else if lists(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) {
            ("image/heic", Decoder::Heif)
        } else if !lists(&[b"M4A ", b"M4B "]) && container::mp4_has_video(bytes) {
            ("video/mp4", Decoder::Video("mov"))
        } else {
            ("audio/mp4", Decoder::Sound)
        };
        Ok(Self { mime, decoder })
    }
}

fn without_id3_tags(mut bytes: &[u8]) -> &[u8] {
    while let [b'I', b'D', b'3', _, _, _, a, b, c, d, rest @ ..] = bytes {
        let len = [a, b, c, d].iter().fold(0, |len, &&digit| len << 7 | usize::from(digit & 0x7f));
        bytes = rest.get(len..).unwrap_or_default();
    }
    bytes
}

fn is_svg(start: &str) -> bool {
    let outside_comments =
        start.split("<!--").map(|part| part.split_once("-->").map_or(part, |(_, after)| after));
    let root =
        outside_comments.flat_map(|part| part.split('<').skip(1)).find(|tag| !tag.starts_with(['?', '!']));
    // A component of a web page may begin with this tag too, and shows itself by its braces.
    start.starts_with('<') && root.is_some_and(|tag| tag.starts_with("svg") && !tag.contains("={"))
}
