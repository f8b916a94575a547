//! Where a long picture, such as a screenshot of a whole page, is cut so that its text stays readable.

use std::ops::Range;

/// A longer picture is read only this far.
const MAX_SLICES: u32 = 32;

/// Of the long side to the short one. A little over three, for phones whose screens are almost that.
const MAX_ORDINARY_RATIO: f64 = 3.2;

/// The default budget shows a slice of this size at two thirds of its width, which a screen's text survives.
const SLICE_PIXELS: u32 = 1_400_000;

/// A thinner picture holds no text.
const MIN_BREADTH: u32 = 16;

/// A slice shares one part in so many with the next, so that every line is whole in one of them.
const OVERLAP_PARTS: u32 = 12;

pub(crate) struct Slicing {
    pub is_tall: bool,
    /// Of the picture's long side.
    length: u32,
    max_slice: u32,
}

impl Slicing {
    /// `None` for a picture that is seen whole.
    pub fn of(width: u32, height: u32) -> Option<Self> {
        let (is_tall, breadth, length) = (height > width, width.min(height), width.max(height));
        if breadth < MIN_BREADTH || f64::from(length) <= MAX_ORDINARY_RATIO * f64::from(breadth) {
            return None;
        }
        // Lines run across, so a wide picture is not cut into columns.
        let max_slice = (SLICE_PIXELS / breadth).max(if is_tall { breadth / 2 } else { breadth });
        (length > max_slice).then_some(Self { is_tall, length, max_slice })
    }

    /// How much of the long side the slices reach.
    pub fn covered(&self) -> u32 {
        self.length.min(self.overlap() + MAX_SLICES * (self.max_slice - self.overlap()))
    }

    /// Along the long side, and all about as long.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        let overlap = self.overlap();
        let span = self.covered() - overlap;
        let count = span.div_ceil(self.max_slice - overlap);
        (0..count).map(move |index| span * index / count..span * (index + 1) / count + overlap)
    }

    fn overlap(&self) -> u32 {
        self.max_slice / OVERLAP_PARTS
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    #[test]
    fn ordinary_shapes_and_slivers_stay_whole() {
        for (width, height) in [(4032, 3024), (1080, 2640), (3000, 9000), (1200, 90), (512, 6), (1, 10_000)] {
            assert!(Slicing::of(width, height).is_none(), "{width} x {height}");
        }
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn slices_overlap_and_leave_no_gap(width in 16u32..4000, height in 13_000u32..200_000) {
            let Some(slicing) = Slicing::of(width, height) else { return Ok(()) };
            let ranges: Vec<_> = slicing.ranges().collect();
            prop_assert!((2..=MAX_SLICES as usize).contains(&ranges.len()));
            prop_assert_eq!((ranges[0].start, ranges.last().unwrap().end), (0, slicing.covered()));
            prop_assert!(slicing.covered() == height || ranges.len() == MAX_SLICES as usize);
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end >= pair[1].start + 60));
            prop_assert!(ranges.iter().all(|range| range.len() <= slicing.max_slice as usize));
        }
    }
}
