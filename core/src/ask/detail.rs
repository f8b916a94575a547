//! How closely the model looks at a picture or at the pages of a PDF, and in which form it reads a web page.

use bezel_engine::Attachment;

/// The budgets, in tokens, that Gemma 4 was trained with.
pub(crate) const IMAGE_BUDGETS: [u32; 5] = [70, 140, 280, 560, 1120];
/// What a web page's chip has in place of a budget, to ask for [`Detail::Markup`].
pub(crate) const MARKUP: u32 = 0;
const BUDGET_FOR_SMALL_TEXT: u32 = 560;
const NARROWEST_SCREENSHOT: u32 = 1001;

/// A choice for one attachment of a conversation. A sound or a text file takes no notice of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// [`Preset::image_tokens`](super::Preset::image_tokens) whatever the picture. A PDF is read as text.
    Preset,
    /// The same, but the scanned pages of a PDF get enough tokens to be read.
    ReadableScans,
    /// A PDF's pages are all pictures, at the preset's budget.
    Pages,
    /// This many tokens for a picture, or for each page of a PDF, all of which are then pictures.
    Tokens(u32),
    /// A web page's markup, in place of its text.
    Markup,
}

impl Detail {
    pub(crate) const LOWEST: Self = Self::Tokens(IMAGE_BUDGETS[0]);
    pub(crate) const HIGHEST: Self = Self::Tokens(IMAGE_BUDGETS[IMAGE_BUDGETS.len() - 1]);

    /// What a chip in the window stands for, by the budget that it shows.
    pub(crate) fn of_chip(tokens: Option<u32>) -> Self {
        match tokens {
            None => Self::ReadableScans,
            Some(MARKUP) => Self::Markup,
            Some(tokens) => Self::Tokens(tokens),
        }
    }

    /// The budget that a file which is likely to hold small text starts with, where the user can see and change it.
    pub(crate) fn suggested_tokens(file: &Attachment) -> Option<u32> {
        // Screenshots are the wide pictures that are not compressed like a photo.
        let is_wide = file.dimensions().is_some_and(|(width, _)| width >= NARROWEST_SCREENSHOT);
        let is_screenshot = file.mime() == "image/png" && is_wide;
        let is_scan = file.pages().is_some() && !file.has_text();
        (is_screenshot || is_scan).then_some(BUDGET_FOR_SMALL_TEXT)
    }

    /// For a picture whose text is to be written out.
    pub(crate) fn for_reading(picture: Attachment) -> Attachment {
        picture.with_image_tokens(BUDGET_FOR_SMALL_TEXT as usize)
    }

    pub fn apply(self, file: Attachment) -> Attachment {
        match self {
            Self::ReadableScans if file.pages().is_some() => {
                file.with_image_tokens(BUDGET_FOR_SMALL_TEXT as usize)
            }
            Self::Preset | Self::ReadableScans => file,
            Self::Markup => file.with_markup(),
            Self::Pages => file.with_pages_as_pictures(),
            Self::Tokens(tokens) => file.with_pages_as_pictures().with_image_tokens(tokens as usize),
        }
    }
}
