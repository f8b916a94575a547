use std::io::Cursor;

use bezel_engine::{Attachment, Cancel};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const BOX: &str = r#"{"box_2d": [100, 200, 300, 400], "label": "cat"}"#;

fn labels_and_rest(text: &str) -> (Vec<String>, String) {
    let (mut labels, mut rest) = (Vec::new(), String::new());
    for segment in segments(text) {
        rest += if segment.boxes.is_empty() { segment.source } else { &segment.rest };
        labels.extend(segment.boxes.into_iter().map(|listed| listed.label));
    }
    (labels, rest)
}

#[test]
fn a_list_is_found_however_it_is_written() {
    for (text, labels, rest) in [
        (format!("Here:\n```json\n[{BOX},\n{BOX}]\n```\nDone."), &["cat", "cat"][..], "Here:\n\nDone."),
        (format!("It is {BOX}."), &["cat"], "It is."),
        (format!("[{BOX}][][{BOX}]"), &["cat", "cat"], ""),
        ("{'label': 'dog', 'box_2d': ['1', 2.5, 3, 4,], 'score': 0.5}".into(), &["dog"], ""),
        (r#"{"text": "a } \"b\"", "box_2d": [1,2,3,4], "label": "sign"}"#.into(), &[r#"sign: a } "b""#], ""),
        (format!("```json\n[{BOX}, {{\"box_2d\": [1, 2"), &["cat"], "{\"box_2d\": [1, 2"),
        (format!("[{BOX}, {{\"box_2d\": [1, 2"), &["cat"], "{\"box_2d\": [1, 2"),
        (
            format!("```\n[{{\"box_2d\": [1], \"label\": \"x\"}}, {BOX}]```"),
            &["cat"],
            "{\"box_2d\": [1], \"label\": \"x\"},",
        ),
    ] {
        assert_eq!(
            labels_and_rest(&text),
            (labels.iter().map(|&it| it.into()).collect(), rest.into()),
            "{text}"
        );
    }
    let program = format!("```python\nfound = {BOX}\n```");
    assert_eq!(labels_and_rest(&program), (Vec::new(), program));
}

#[test]
fn y_comes_first_and_corners_are_ordered_and_clamped() {
    let [segment] = &segments(r#"{"box_2d": [1024, 750, 250, -3]}"#)[..] else { panic!() };
    assert_eq!(segment.boxes[0].area, [0.0, 0.25, 0.75, 1.0]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_is_lost_from_a_broken_list(
        pieces in prop::collection::vec(
            prop::sample::select(vec![BOX, BOX, "```json\n", "\n```\n", "[", "]", ", ", "\n", " 語 ", "{\"box_2d\": [1, ", "}"]),
            0..12,
        ),
        kept in 0usize..400,
    ) {
        let text: String = pieces.concat().chars().take(kept).collect();
        prop_assert_eq!(segments(&text).iter().map(|segment| segment.source).collect::<String>(), text.as_str());
        let (labels, rest) = labels_and_rest(&text);
        prop_assert_eq!(rest.matches('語').count(), text.matches('語').count());
        prop_assert_eq!(labels.len() + rest.matches("cat").count(), text.matches("cat").count());
    }
}

const BLUE: Rgb<u8> = Rgb([0, 0, 255]);

fn drawn(width: u32, height: u32, [left, top, right, bottom]: Area) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        let (x, y) = ((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32);
        if (left..right).contains(&x) && (top..bottom).contains(&y) { BLUE } else { Rgb([255; 3]) }
    })
}

fn png(pixels: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    pixels.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// As a camera stores it.
fn photo(upright: &RgbImage, exif: u8) -> Attachment {
    let mut stored = DynamicImage::from(upright.clone());
    stored
        .apply_orientation(Orientation::from_exif([1, 2, 3, 4, 5, 8, 7, 6][usize::from(exif) - 1]).unwrap());
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 95);
    let tiff = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[exif, 0, 0, 0, 0, 0, 0, 0][..]].concat();
    encoder.set_exif_metadata(tiff).unwrap();
    stored.write_with_encoder(encoder).unwrap();
    Attachment::from_bytes("photo.jpg", bytes).unwrap()
}

fn bounds(png: &[u8], is_wanted: impl Fn([u8; 3]) -> bool) -> Option<Area> {
    let pixels = image::load_from_memory(png).unwrap().into_rgb8();
    let (width, height) = (pixels.width() as f32, pixels.height() as f32);
    let wanted = pixels.enumerate_pixels().filter(|(.., pixel)| is_wanted(pixel.0));
    wanted
        .map(|(x, y, _)| {
            [x as f32 / width, y as f32 / height, (x + 1) as f32 / width, (y + 1) as f32 / height]
        })
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

/// A model that is never wrong says where the blue is in each picture that it is shown. Its box must lie on
/// `truth`, as it is given to the page and as it is drawn.
fn assert_lands_on(file: Attachment, truth: Area) {
    let scene = Scene::of(&[file]);
    let mut answer = String::new();
    for (number, picture) in (1..).zip(scene.pictures()) {
        if let Some(area) = bounds(&picture.thumbnail(1000).unwrap(), |[red, ..]| red < 128) {
            let [x0, y0, x1, y1] = area.map(|share| (1000.0 * share).round());
            answer += &format!(r#"[{{"box_2d": [{y0}, {x0}, {y1}, {x1}], "picture": {number}}}]"#);
        }
    }
    let [mark] = &scene.marks(&segments(&answer)[0].boxes, 0)[..] else { panic!("{answer}") };
    let outline = bounds(&scene.views[0].marked([mark]).unwrap(), |[red, green, blue]| {
        red > 150 && green.max(blue) < 100
    });
    for area in [mark.area, outline.unwrap()] {
        assert!(
            area.iter().zip(truth).all(|(got, wanted)| (got - wanted).abs() < 0.01),
            "{area:?}, {truth:?}"
        );
    }
}

#[test]
fn boxes_land_in_every_orientation_and_in_a_region_of_each() {
    let truth = [0.2, 0.1, 0.4, 0.4];
    let upright = drawn(600, 400, truth);
    for exif in 1..=8 {
        let photo = photo(&upright, exif);
        let region = photo.cut([0.1, 0.0, 0.6, 0.8], &Cancel::new()).unwrap().unwrap();
        let region = Attachment::from_bytes("region.png", region).unwrap();
        assert_eq!(region.dimensions(), Some((300, 320)));
        assert_lands_on(region, [0.2, 0.125, 0.6, 0.5]);
        assert_lands_on(photo, truth);
    }
}

#[test]
fn boxes_land_on_a_sliced_screenshot_and_one_in_two_slices_is_one() {
    for truth in [[0.1, 0.8, 0.5, 0.85], [0.3, 0.495, 0.9, 0.505]] {
        let screenshot = Attachment::from_bytes("page.png", png(&drawn(400, 5000, truth))).unwrap();
        assert_eq!(
            Scene::of(std::slice::from_ref(&screenshot)).names(),
            ["page.png, piece 1", "page.png, piece 2"]
        );
        assert_lands_on(screenshot, truth);
    }
}

#[test]
fn a_label_is_drawn_as_text() {
    let scene = Scene::of(&[Attachment::from_bytes("a.png", png(&drawn(200, 100, [0.0; 4]))).unwrap()]);
    let mark = Mark { view: 0, area: [0.0, 0.5, 0.1, 0.6], label: "</text>&\0\u{FFFF}".into() };
    let [_, top, right, _] =
        bounds(&scene.views[0].marked([&mark]).unwrap(), |[_, green, _]| green < 100).unwrap();
    assert!(top < 0.4 && right > 0.3, "{top}, {right}");
}

#[test]
fn a_page_is_known_by_its_number_and_not_by_the_pictures_before_it() {
    let pages = include_bytes!("../../../tests/fixtures/media/codings/pages.tiff").to_vec();
    let cover = Attachment::from_bytes("cover.png", png(&drawn(20, 20, [0.0; 4]))).unwrap();
    let scene = Scene::of(&[cover, Attachment::from_bytes("pages.tiff", pages).unwrap()]);
    let boxes = segments(r#"[{"box_2d": [1, 2, 3, 4], "page": 2}]"#).remove(0).boxes;
    assert_eq!(scene.views[scene.marks(&boxes, 0)[0].view].label.as_deref(), Some("Page 2"));
}
