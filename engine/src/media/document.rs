//! Documents, which reach the model as text and as pictures of pages.

use super::Picture;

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
