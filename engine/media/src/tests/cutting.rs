use image::RgbImage;

use super::*;
use crate::Picture;
use crate::picture::Part;

#[test]
fn a_part_has_the_pixels_of_the_file_and_not_those_that_are_kept() {
    let stripes = RgbImage::from_fn(40, 30, |x, _| [255 * (x % 2) as u8; 3].into());
    let file = attach(Pixels::new(stripes).to_png());
    let Content::Image(whole @ Picture { part: Part::Whole(_), .. }) = file.content() else { panic!() };
    // As of a picture that is too large to keep.
    crate::cache::insert(
        crate::cache::Key::Picture(file.digest()),
        Pixels::new(RgbImage::new(20, 15)).into(),
    );
    let part = whole.cut([0.25, 0.0, 0.3, 0.01], &Cancel::new()).ok().unwrap();
    assert_eq!(part.rgb(), [0, 0, 0, 255, 255, 255]);
}
