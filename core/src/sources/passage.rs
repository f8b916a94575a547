//! A piece of a file, and its place there.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// It holds its own text, so it outlives the file. Part of the archive format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Passage {
    /// What the answer cites it by.
    pub number: u32,
    /// The file's name, after those of its subfolders.
    pub name: String,
    /// Where the file was. `None` for an attachment.
    pub path: Option<String>,
    /// The file's SHA-256 when it was read, which tells whether it has changed since.
    pub hash: Option<String>,
    /// Which of the file's pages, slides or sheets it is from, counted from 0.
    pub section: u32,
    /// Such as "Page 3", "Slide 2" or a sheet's name.
    pub label: Option<String>,
    /// Those that it stands under, the outermost first.
    pub heading: Option<String>,
    /// Or slide, from 1.
    pub page: Option<u32>,
    /// Where the passage begins in a recording.
    pub seconds: Option<f64>,
    /// A recording's media type.
    pub mime: Option<String>,
    pub origin: Origin,
    pub text: String,
}

/// Whose words a passage holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    #[default]
    File,
    /// What the model made out in a picture or a recording.
    Transcript,
    /// The model's note on a part of the file.
    Note,
}

impl Passage {
    /// Such as "tides.pdf, Page 3, Neap tides".
    pub fn place(&self) -> String {
        let mut place = vec![self.name.clone()];
        place.extend(self.label.clone().or(self.page.map(|page| format!("page {page}"))));
        place.extend(self.heading.clone());
        place.extend(self.seconds.map(|seconds| format!("at {}", clock(seconds))));
        place.join(", ")
    }

    /// What a search takes it to say.
    pub(super) fn searchable(&self) -> String {
        let sheet = self.label.as_ref().filter(|_| self.page.is_none());
        let lines: Vec<_> =
            sheet.into_iter().chain(&self.heading).chain([&self.text]).map(String::as_str).collect();
        lines.join("\n")
    }
}

pub(super) fn clock(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}
