//! The rarer ways in which a picture is coded, as other programs wrote them.

use image::{Rgb, RgbImage};
use proptest::prelude::*;

use super::pictures::{CORNERS, largest_difference, pixels, quadrants};
use super::refusals::assert_refused;
use super::{attach, fixture, fixture_path, picture, seeded};
use crate::{Attachment, AttachmentKind, Block, Cancel, Filter, MediaErrorKind};

pub(super) fn coding(name: &str) -> Vec<u8> {
    fixture(&format!("codings/{name}"))
}

fn names(prefix: &str) -> Vec<String> {
    let files = fixture_path("codings").read_dir().unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    names.sort();
    assert!(names.len() > 2);
    names
}

fn seen(name: &str) -> RgbImage {
    let attachment = Attachment::from_bytes(name, coding(name)).unwrap();
    assert_eq!(attachment.notes(), [""; 0], "{name}");
    pixels(picture(&attachment))
}

#[test]
fn every_coding_is_upright_and_has_the_right_colours() {
    for name in names("corners-") {
        let seen = seen(&name);
        assert_eq!(2 * seen.width(), 3 * seen.height(), "{name}");
        let expected = quadrants(seen.width(), seen.height(), CORNERS);
        let errors = seen.iter().zip(expected.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
        let error = errors.sum::<f64>() / seen.len() as f64;
        // Two have noise of 12 levels added, which is 6 on average.
        let limit = if name.starts_with("corners-4") { 7.0 } else { 3.5 };
        assert!(error < limit, "{name} is off by {error}");
    }
}

#[test]
fn what_is_clear_is_white() {
    for name in names("half-clear") {
        let seen = seen(&name);
        assert!(largest_difference(&seen[(20, 16)].0, &[255; 3]) <= 2, "{name}");
        assert!(largest_difference(&seen[(76, 16)].0, &CORNERS[1]) <= 3, "{name}");
    }
}

#[test]
fn every_fax_is_exact() {
    let stripes = |x: u32, y: u32| Rgb([if (x + y) % 7 < 3 { 255 } else { 0 }; 3]);
    for name in names("fax-") {
        assert!(seen(&name) == RgbImage::from_fn(45, 20, stripes), "{name}");
    }
    assert!(seen("standard-fax.tiff") == RgbImage::from_fn(45, 40, |x, y| stripes(x, y / 2)));
}

#[test]
fn a_tiff_gives_all_its_pages_and_no_thumbnail() {
    let bytes = coding("pages.tiff");
    assert_eq!(
        AttachmentKind::of(&bytes),
        Some(AttachmentKind::Image),
        "it is still taken where a picture is"
    );
    let attachment = attach(bytes);
    assert_eq!((attachment.kind(), attachment.pages()), (AttachmentKind::Document, Some(3)));
    for (number, section) in (1..).zip(&attachment.document().unwrap().sections) {
        assert_eq!(section.label, Some(format!("Page {number}")));
        let [Block::Picture(page)] = &section.blocks[..] else { panic!("page {number} is no picture") };
        let drawn = page.resized(3, 2, Filter::CatmullRom, &Cancel::new()).unwrap();
        assert_eq!(drawn.rgb(), CORNERS[number - 1].repeat(6));
    }
}

#[test]
fn a_tiff_that_has_lost_pages_says_so() {
    let bytes = coding("pages.tiff");
    let attachment = attach(&bytes[..bytes.len() * 2 / 3]);
    assert_eq!(attachment.pages(), Some(2));
    assert!(attachment.notes().concat().contains("after page 2 are missing"), "{:?}", attachment.notes());
}

#[test]
fn a_valid_file_that_is_not_read_is_told_its_encoding_and_a_way_round() {
    let mut arithmetic = fixture("green-right.jpg");
    let frame_header = arithmetic.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    arithmetic[frame_header + 1] = 0xc9;
    for (bytes, encoding) in [(coding("lzma.tiff"), "LZMA compression"), (arithmetic, "arithmetic coding")] {
        assert_refused(&bytes, &format!("{encoding}. Convert it to PNG or JPEG"));
        assert_eq!(Attachment::from_bytes("file", bytes).unwrap_err().kind(), MediaErrorKind::Unsupported);
    }
}

#[test]
fn every_coding_is_refused_when_it_is_cut_off() {
    for name in names("corners-").into_iter().filter(|name| name != "corners-after-thumbnail.tiff") {
        let bytes = coding(&name);
        let error = Attachment::from_bytes(&name, &bytes[..bytes.len() * 2 / 3]).unwrap_err();
        assert!(error.to_string().contains("is cut off"), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_scrambled_tiff_never_trips_its_reader(
        name in prop::sample::select(names("").into_iter().filter(|it| it.ends_with("tiff")).collect::<Vec<_>>()),
        place in any::<prop::sample::Index>(),
        byte in 0u8..9,
    ) {
        let mut bytes = coding(&name);
        // The directory is at one end or the other.
        let place = (bytes.len() - 150 + place.index(450)) % bytes.len();
        bytes[place] = byte;
        if let Err(error) = Attachment::from_bytes("scrambled", bytes) {
            prop_assert!(!error.to_string().contains("gave up"), "{}", error);
        }
    }
}
