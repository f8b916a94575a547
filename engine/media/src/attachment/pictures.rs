//! Pointing at a part of a picture.

use super::{Attachment, Content};
use crate::decoders::Area;
use crate::{Cancel, MediaError, labelling};

/// For `bezel-core`, and no part of what `bezel-engine` exports. Each gives `None` unless this is a picture.
#[doc(hidden)]
impl Attachment {
    /// The picture that this is a slice of, or else itself, and where in that it lies.
    pub fn place_in_whole(&self) -> Option<(Self, Area)> {
        let Content::Image(picture) = self.content() else { return None };
        let (whole, area) = picture.place_in_whole();
        Some((self.part(0, Content::Image(whole.clone())), area))
    }

    /// A part of it as a PNG, from all the pixels that its file has.
    pub fn cut(&self, area: Area, cancel: &Cancel) -> Result<Option<Vec<u8>>, MediaError> {
        let Content::Image(picture) = self.content() else { return Ok(None) };
        Ok(Some(picture.cut(area, cancel).map_err(|cause| cause.of(self.name()))?.to_png()))
    }

    /// As [`Attachment::preview`], with labelled boxes.
    pub fn marked(&self, boxes: &[(Area, &str)], max_side: u32) -> Result<Option<Vec<u8>>, MediaError> {
        let Content::Image(picture) = self.content() else { return Ok(None) };
        Ok(Some(labelling::draw(&picture.within(max_side, &Cancel::new())?, boxes).to_png()))
    }
}
