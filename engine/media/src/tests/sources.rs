//! Where pixels come from once they have left the cache.

use std::fs;
use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};

use super::{fixture, picture};
use crate::{Attachment, Cancel, MediaErrorKind, clear_cache};

/// The same length in every shade. Each test has shades of its own, since all share one cache.
fn bitmap(shade: u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(200, 200, Rgb([shade; 3])).write_to(&mut bytes, ImageFormat::Bmp).unwrap();
    bytes.into_inner()
}

#[track_caller]
fn assert_decodes_again(attachment: &Attachment, shade: u8) {
    clear_cache();
    assert!(picture(attachment).rgb() == [shade; 200 * 200 * 3]);
}

#[test]
fn a_copy_is_light_and_outlives_its_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bitmap(1)).unwrap();
    let opened =
        [Attachment::open(&file), Attachment::open_as("a", &file), Attachment::from_bytes("a", bitmap(1))];
    file.close().unwrap();
    for attachment in opened.map(Result::unwrap) {
        assert!(attachment.memory_bytes() < 1000);
        assert_decodes_again(&attachment, 1);
    }
}

#[test]
fn a_file_in_place_is_followed_by_every_clone_when_it_moves() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before", "after"].map(|name| folder.path().join(name));
    fs::write(&before, bitmap(2)).unwrap();
    let attachment = Attachment::open_in_place("a", &before, &Cancel::new()).unwrap();
    assert_decodes_again(&attachment, 2);
    fs::rename(&before, &after).unwrap();
    assert_decodes_again(&attachment.clone().moved_to(&after), 2);
    assert_decodes_again(&attachment, 2);
}

#[test]
fn a_file_that_has_changed_or_gone_is_an_error_that_names_it() {
    let letter = fixture("formats/letter.pdf");
    let mut edited = letter.clone();
    edited[7] ^= 1;
    for (original, same_length) in [(bitmap(3), bitmap(4)), (letter, edited)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &original).unwrap();
        let attachment = Attachment::open_in_place("holiday", &file, &Cancel::new()).unwrap();
        let preview = || {
            clear_cache();
            attachment.preview(9, &Cancel::new())
        };
        let expected = preview().unwrap();
        for other in [same_length, vec![0; original.len()], fixture("red-top.png")] {
            fs::write(&file, other).unwrap();
            assert_eq!(
                preview().unwrap_err().to_string(),
                "holiday has changed since it was attached. Attach it again"
            );
        }
        fs::write(&file, &original).unwrap();
        assert_eq!(preview().unwrap(), expected);
        file.close().unwrap();
        assert_eq!(preview().unwrap_err().kind(), MediaErrorKind::Unreadable);
    }
}

#[test]
fn a_handle_counts_its_text() {
    let bytes = Attachment::from_bytes("notes", "word ".repeat(20_000)).unwrap().memory_bytes();
    assert!((99_999..101_000).contains(&bytes), "{bytes}");
}

#[test]
fn cancelled_work_is_an_error_of_that_kind() {
    let attachment = Attachment::from_bytes("a", bitmap(5)).unwrap();
    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(attachment.preview(9, &cancel).unwrap_err().kind(), MediaErrorKind::Cancelled);
    let error = Attachment::from_bytes_with("a", bitmap(5), &cancel).unwrap_err();
    assert_eq!(error.kind(), MediaErrorKind::Cancelled);
}
