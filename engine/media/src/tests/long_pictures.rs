//! Screenshots of whole pages.

use image::{GrayImage, ImageFormat, Luma};

use super::attach;
use super::pictures::encode;
use crate::{Attachment, Cancel, Content, Filter, Picture};

fn slices(attachment: &Attachment) -> Vec<Picture> {
    let Content::Image(picture) = attachment.content() else { panic!("{attachment:?} is no picture") };
    picture.slices()
}

#[test]
fn a_long_picture_is_read_in_overlapping_slices_at_its_own_size() {
    // Each row has the number of its band of 16. The second is turned to lie on its side.
    let bands = GrayImage::from_fn(500, 3200, |_, y| Luma([(y / 16) as u8]));
    for (orientation, size) in [(1, (500, 1716)), (5, (1717, 500))] {
        let slices = slices(&attach(encode(bands.clone(), ImageFormat::Png, orientation)));
        let [first, last] = &slices[..] else { panic!("{} slices", slices.len()) };
        assert!(first.width().abs_diff(size.0) <= 1 && first.height().abs_diff(size.1) <= 1);
        assert!(first.slices().is_empty());
        let ends = [first, last].map(|slice| {
            let pixels =
                slice.resized(slice.width(), slice.height(), Filter::CatmullRom, &Cancel::new()).unwrap();
            (pixels.rgb()[0], *pixels.rgb().last().unwrap())
        });
        assert_eq!(ends, [(0, 107), (92, 199)]);
    }
}

#[test]
fn a_picture_of_ordinary_shape_has_no_slices() {
    assert!(slices(&attach(encode(GrayImage::new(300, 900), ImageFormat::Png, 1))).is_empty());
}
