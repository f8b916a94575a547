//! Documents, which reach the model as text and as pictures of pages.

use super::{Attachment, Content, Picture};
use crate::Part;

#[derive(Clone)]
pub(crate) enum Document {
    Text(String),
    Pages(Vec<Page>),
}

#[derive(Clone)]
pub(crate) struct Page {
    /// `None` if the page must be looked at, as a scan must.
    pub text: Option<String>,
    pub picture: Picture,
}

impl Document {
    /// What stands in a message for `whole`, which is this document. The tags set it off from the question.
    pub(crate) fn parts(&self, whole: &Attachment, is_named: bool) -> Vec<Part> {
        let mut text =
            if is_named { format!("<document name={:?}>\n", whole.name()) } else { "<document>\n".into() };
        let mut parts = Vec::new();
        match self {
            Self::Text(content) => text += &format!("{content}\n"),
            Self::Pages(pages) => {
                for (number, page) in (1..).zip(pages) {
                    if pages.len() > 1 {
                        text += &format!("[Page {number}]\n");
                    }
                    match &page.text {
                        Some(content) => text += &format!("{content}\n"),
                        None => parts.extend([
                            Part::Text(std::mem::take(&mut text)),
                            Part::Attachment(whole.part(number, Content::Image(page.picture.clone()))),
                        ]),
                    }
                }
            }
        }
        parts.push(Part::Text(text + "</document>"));
        parts
    }
}
