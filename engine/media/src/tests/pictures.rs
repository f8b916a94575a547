use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{DynamicImage, ImageBuffer, ImageEncoder, ImageFormat, LumaA, Rgb, RgbImage, Rgba, RgbaImage};

use super::{attach, fixture, fixture_path, picture};
use crate::decoders::photo;
use crate::{Attachment, AttachmentKind, Filter, Pixels};

/// Top left, top right, bottom left, bottom right.
pub(super) const CORNERS: [[u8; 3]; 4] = [[220, 30, 30], [30, 200, 30], [30, 30, 220], [240, 240, 30]];

pub(super) fn quadrants(width: u32, height: u32, colours: [[u8; 3]; 4]) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb(colours[(2 * (2 * y / height) + 2 * x / width) as usize]))
}

#[track_caller]
fn assert_corners(pixels: &RgbImage, context: &str) {
    for (corner, expected) in (0..).zip(CORNERS) {
        let (x, y) = ((corner % 2 * 2 + 1) * pixels.width() / 4, (corner / 2 * 2 + 1) * pixels.height() / 4);
        let found = pixels.get_pixel(x, y).0;
        assert!(largest_difference(&found, &expected) <= 6, "{context}: corner {corner} is {found:?}");
    }
}

pub(super) fn largest_difference(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

pub(super) fn pixels(picture: Pixels) -> RgbImage {
    RgbImage::from_raw(picture.width(), picture.height(), picture.rgb().to_vec()).unwrap()
}

pub(super) fn encode(image: impl Into<DynamicImage>, format: ImageFormat, orientation: u8) -> Vec<u8> {
    fn write(image: DynamicImage, mut encoder: impl ImageEncoder, orientation: u8) {
        let exif =
            [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0, 0, 0, 0, 0][..]];
        encoder.set_exif_metadata(exif.concat()).unwrap();
        image.write_with_encoder(encoder).unwrap();
    }
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Jpeg => write(image.into(), JpegEncoder::new_with_quality(&mut bytes, 95), orientation),
        ImageFormat::WebP => write(image.into(), WebPEncoder::new_lossless(&mut bytes), orientation),
        _ => write(image.into(), PngEncoder::new(&mut bytes), orientation),
    }
    bytes
}

#[test]
fn every_orientation_is_upright_for_the_model_and_in_the_thumbnail() {
    // Which upright corner each stored corner shows, from the EXIF standard's table.
    let stored_corners = [
        [0, 1, 2, 3],
        [1, 0, 3, 2],
        [3, 2, 1, 0],
        [2, 3, 0, 1],
        [0, 2, 1, 3],
        [1, 3, 0, 2],
        [3, 1, 2, 0],
        [2, 0, 3, 1],
    ];
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP] {
        for (orientation, corners) in (1..).zip(stored_corners) {
            let (width, height) = if orientation <= 4 { (48, 32) } else { (32, 48) };
            let stored = quadrants(width, height, corners.map(|corner| CORNERS[corner]));
            let attachment = attach(encode(stored, format, orientation));
            let context = format!("{format:?} in orientation {orientation}");

            assert_eq!(attachment.dimensions(), Some((48, 32)), "{context}");
            assert_eq!(attachment.mime(), format.to_mime_type());
            assert_corners(&pixels(picture(&attachment)), &context);
            let thumbnail = image::load_from_memory(&attachment.thumbnail(24).unwrap()).unwrap().into_rgb8();
            assert_eq!(thumbnail.dimensions(), (24, 16), "{context}");
            assert_corners(&thumbnail, &context);
        }
    }
}

#[test]
fn transparency_is_laid_over_white() {
    let row = [[17, 201, 94, 0], [10, 20, 30, 255], [0, 100, 255, 128]];
    for format in [ImageFormat::Png, ImageFormat::WebP] {
        let attachment = attach(encode(RgbaImage::from_fn(3, 1, |x, _| Rgba(row[x as usize])), format, 1));
        assert_eq!(picture(&attachment).rgb(), [255, 255, 255, 10, 20, 30, 127, 177, 255]);
    }
    let deep_grey = ImageBuffer::from_fn(2, 1, |x, _| LumaA([0x2020u16, [0, u16::MAX][x as usize]]));
    assert_eq!(picture(&attach(encode(deep_grey, ImageFormat::Png, 1))).rgb(), [255, 255, 255, 32, 32, 32]);
}

#[test]
fn cmyk_and_progressive_jpegs_have_the_right_colours() {
    for name in ["corners-cmyk.jpg", "corners-progressive.jpg"] {
        assert_corners(&pixels(picture(&attach(fixture(name)))), name);
    }
}

#[test]
fn inks_and_greys_are_converted_through_their_profiles() {
    // Worked out from the formulas of the two profiles in make_formats.py.
    let inks = [[158, 204, 225], [228, 179, 172], [227, 212, 163], [138, 133, 132]];
    let greys = [96, 160, 208, 248].map(|level| [level; 3]);
    for (name, expected) in [("inks.jpg", inks), ("inks.tiff", inks), ("greys.jpg", greys)] {
        let pixels = pixels(picture(&attach(fixture(&format!("formats/{name}")))));
        let found = [4, 12, 20, 28].map(|x| pixels.get_pixel(x, 4).0);
        assert!(
            largest_difference(found.as_flattened(), expected.as_flattened()) <= 2,
            "{name} is {found:?}"
        );
    }
}

#[test]
fn the_type_comes_from_the_content() {
    let attachment = Attachment::from_bytes("song.mp3", fixture("yellow-bottom.webp")).unwrap();
    assert_eq!(attachment.name(), "song.mp3");
    assert_eq!((attachment.kind(), attachment.mime()), (AttachmentKind::Image, "image/webp"));
    assert_eq!(attachment.duration(), None);
}

#[test]
fn resizing_agrees_with_pillow() {
    let source = attach(fixture("noise.png"));
    for (name, filter) in [
        ("noise-bicubic-down.png", Filter::CatmullRom),
        ("noise-bicubic-up.png", Filter::CatmullRom),
        ("noise-lanczos.png", Filter::Lanczos3),
    ] {
        let expected = image::open(fixture_path(name)).unwrap().into_rgb8();
        let resized = picture(&source).resized(expected.width(), expected.height(), filter);
        let difference = largest_difference(resized.rgb(), &expected);
        assert!(difference <= 1, "{name} differs by {difference}");
    }
    let (width, height) = source.dimensions().unwrap();
    assert_eq!(picture(&source).resized(width, height, Filter::Lanczos3).rgb(), picture(&source).rgb());
}

#[test]
fn slivers_resize_and_have_thumbnails() {
    for (width, height, thumbnail) in [(1, 1, (1, 1)), (512, 6, (64, 1)), (1, 10_000, (1, 64))] {
        let attachment =
            attach(encode(RgbImage::from_pixel(width, height, Rgb([9; 3])), ImageFormat::Png, 1));
        assert_eq!(picture(&attachment).resized(48, 96, Filter::CatmullRom).rgb(), [9; 48 * 96 * 3]);
        assert_eq!(attach(attachment.thumbnail(64).unwrap()).dimensions(), Some(thumbnail));
    }
}

#[test]
fn a_huge_picture_is_kept_small_and_reports_its_true_size() {
    let on_its_side = quadrants(200, 300, [1, 3, 0, 2].map(|corner| CORNERS[corner]));
    let bytes = encode(on_its_side, ImageFormat::Png, 6);
    let picture = photo::decode(&bytes, ImageFormat::Png).unwrap();
    assert_eq!(picture.upright_size(), (300, 200));
    let kept = picture.develop(60 * 40);
    assert_eq!(kept.dimensions(), (60, 40));
    assert_corners(&pixels(Pixels::new(kept).resized(300, 200, Filter::CatmullRom)), "scaled back up");
}

#[test]
fn an_attachment_outlives_its_file_and_is_known_by_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Тест 模型.png");
    let [red, blue] = ["red-top.png", "blue-left.png"].map(|name| {
        std::fs::write(&path, fixture(name)).unwrap();
        Attachment::open(&path).unwrap()
    });
    folder.close().unwrap();

    assert_eq!(red.name(), "Тест 模型.png");
    assert_ne!(red.digest(), blue.digest());
    let same = attach(fixture("red-top.png"));
    assert_eq!((red.digest(), picture(&red).rgb()), (same.digest(), picture(&same).rgb()));
}
