use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{DATA_LEN_FIELD, RATE_FIELD, fixture, wav};
use crate::{Attachment, MediaErrorKind};

#[track_caller]
pub(super) fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let message = Attachment::from_bytes("holiday.jpg", bytes).unwrap_err().to_string();
    assert!(message.starts_with("holiday.jpg ") && message.contains(cause), "no {cause:?} in {message:?}");
}

#[test]
fn other_types_are_refused_by_name() {
    let files: &[(&[u8], &str)] = &[
        (b"", "is empty"),
        (b"\0\x01\x02\x03\x04", "not a known kind"),
        (b"\0\0\0\x0cjP  \r\n\x87\n", "JPEG 2000 picture, which is not supported. Convert it to PNG"),
        (b"#!AMR\n\x3c\0\0", "AMR"),
    ];
    for (bytes, cause) in files {
        assert_refused(bytes, cause);
    }
}

#[test]
fn cut_off_files_are_refused() {
    for name in [
        "red-top.png",
        "green-right.jpg",
        "blue-top-exif6.jpg",
        "corners-progressive.jpg",
        "yellow-bottom.webp",
        "seven.wav",
        "nine-48k.flac",
        "zero-44k-stereo.mp3",
    ] {
        let bytes = fixture(name);
        for tenths in [3, 6, 9] {
            let message =
                Attachment::from_bytes(name, &bytes[..bytes.len() * tenths / 10]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{name} is cut off")), "{message} at {tenths}/10");
        }
    }
}

#[test]
fn a_header_that_claims_900_megapixels_is_refused() {
    let mut jpeg = fixture("green-right.jpg");
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame_header + 5..][..4].copy_from_slice(&[30_000u16.to_be_bytes(); 2].concat());
    assert_refused(jpeg, "30000 x 30000 pixels, and the limit is 200 megapixels");
    assert_refused(fixture("claims-900-megapixels.png"), "30000 x 30000 pixels");
}

#[test]
fn more_than_three_hours_are_refused_whether_declared_or_not() {
    let mut declared = wav(16_000, 1, &[0.0; 16]);
    let data_len: u32 = (3 * 3600 + 1) * 16_000 * 4;
    declared[4..8].copy_from_slice(&(data_len + 60).to_le_bytes());
    declared[DATA_LEN_FIELD].copy_from_slice(&data_len.to_le_bytes());
    assert_refused(declared, "the limit is 3 hours");

    // A silent MP3 frame of 72 ms: 8 kHz, mono, 8 kbit/s.
    let frame = [&[0xff, 0xe3, 0x18, 0xc0], &[0; 68][..]].concat();
    assert_refused(frame.repeat(3 * 3600 * 1000 / 72 + 1), "the limit is 3 hours");
}

#[test]
fn impossible_sound_is_refused() {
    assert_refused(wav(16_000, 1, &[]), "holds no sound");
    assert_refused(wav(16_000, 1, &[0.0, f32::NAN]), "not numbers");
    for (rate, cause) in [(u32::MAX, "samples a second"), (0, "damaged")] {
        let mut bytes = wav(16_000, 1, &[0.0]);
        bytes[RATE_FIELD].copy_from_slice(&rate.to_le_bytes());
        assert_refused(bytes, cause);
    }
}

#[test]
fn a_missing_file_and_a_folder_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let missing = Attachment::open(folder.path().join("gone.png")).unwrap_err().to_string();
    assert!(missing.contains("gone.png cannot be read"), "{missing}");
    assert!(Attachment::open(folder.path()).unwrap_err().to_string().ends_with("is a folder, not a file"));
}

#[test]
fn scrambled_headers_are_read_or_refused_by_name() {
    let mut random = StdRng::seed_from_u64(1);
    let files = ["noise.png", "corners-cmyk.jpg", "tone-24bit.flac", "tone.mp3"].map(fixture);
    let others = ["red-top.gif", "red-top.heic", "seven-opus.ogg", "seven-opus.webm", "seven-aac.m4a"];
    let files = files.into_iter().chain(others.map(|name| fixture(&format!("formats/{name}"))));
    for original in files.chain([wav(16_000, 2, &[0.25; 64])]) {
        for _ in 0..20 {
            let mut bytes = original.clone();
            bytes[random.random_range(0..64)] = random.random();
            bytes.truncate(random.random_range(0..2 * bytes.len()));
            if let Err(error) = Attachment::from_bytes("scrambled", bytes) {
                assert!(error.to_string().starts_with("scrambled "));
            }
        }
    }
}

#[test]
fn a_picture_that_is_too_long_to_scale_is_refused() {
    for (width, height) in [(1_000_001, 1), (1, 1_000_001)] {
        let mut tiff = std::io::Cursor::new(Vec::new());
        image::GrayImage::new(width, height).write_to(&mut tiff, image::ImageFormat::Tiff).unwrap();
        assert_refused(tiff.into_inner(), "the limit is 1000000 a side");
    }
}

#[test]
fn a_refusal_has_its_kind() {
    let kind = |bytes: &[u8]| Attachment::from_bytes("file", bytes).unwrap_err().kind();
    assert_eq!(kind(&fixture("red-top.png")[..60]), MediaErrorKind::Damaged);
    assert_eq!(kind(&fixture("claims-900-megapixels.png")), MediaErrorKind::TooLarge);
    assert_eq!(kind(&fixture("formats/locked.pdf")), MediaErrorKind::Unsupported);
    assert_eq!(kind(b"#!AMR\n\x3c\0\0"), MediaErrorKind::Unsupported);
    assert_eq!(Attachment::open("no such file").unwrap_err().kind(), MediaErrorKind::Unreadable);
}
