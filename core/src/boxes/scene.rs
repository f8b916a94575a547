//! The pictures that a model was shown, as a person sees them: a long one whole, and not in its slices.

use bezel_engine::{Attachment, MediaError, Part, Reading};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Area, Listed};

/// In pixels. A marked picture is for a message or a slide.
const MARKED_PIXELS: f64 = 6e6;
/// No webview draws a longer picture.
const LONGEST_SIDE: f64 = 16_000.0;
/// Two boxes of one label that share this much of the smaller are one thing, seen in two slices.
const SHARE_OF_ONE_THING: f32 = 0.7;

/// A picture, a page or a frame.
pub struct View {
    /// The index of its file, and its own among that file's views.
    pub file: usize,
    pub number: usize,
    /// Such as "Page 2".
    pub label: Option<String>,
    pub picture: Attachment,
}

/// One picture of the prompt.
struct Shown {
    picture: Attachment,
    view: usize,
    area: Area,
}

pub struct Scene {
    pub views: Vec<View>,
    shown: Vec<Shown>,
}

/// A box on a view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Mark {
    pub view: usize,
    pub area: Area,
    pub label: String,
}

impl Scene {
    pub fn of(files: &[Attachment]) -> Self {
        let (mut views, mut shown) = (Vec::<View>::new(), Vec::new());
        for (file, attachment) in files.iter().enumerate() {
            let first = views.len();
            for section in Reading::of(attachment).sections {
                for part in section.parts {
                    let Part::Attachment(picture) = part else { continue };
                    let Some((whole, area)) = picture.place_in_whole() else { continue };
                    let is_first_slice = area[..2] == [0.0, 0.0];
                    if is_first_slice {
                        let (number, label) = (views.len() - first, section.label.clone());
                        views.push(View { file, number, label, picture: whole });
                    }
                    shown.push(Shown { picture, view: views.len() - 1, area });
                }
            }
        }
        Self { views, shown }
    }

    /// As the model gets them.
    pub fn pictures(&self) -> impl ExactSizeIterator<Item = &Attachment> {
        self.shown.iter().map(|shown| &shown.picture)
    }

    /// Of each of [`Scene::pictures`].
    pub fn names(&self) -> Vec<String> {
        let name = |(index, shown): (usize, &Shown)| {
            let View { label, picture, .. } = &self.views[shown.view];
            let slices = |some: &[Shown]| some.iter().filter(|other| other.view == shown.view).count();
            let slice = (slices(&self.shown) > 1).then(|| format!("piece {}", slices(&self.shown[..=index])));
            let words: Vec<_> =
                [Some(picture.name().into()), label.clone(), slice].into_iter().flatten().collect();
            words.join(", ")
        };
        self.shown.iter().enumerate().map(name).collect()
    }

    /// Whether the box could be on any of several pictures.
    pub fn is_ambiguous(&self, listed: &Listed) -> bool {
        self.shown.len() > 1 && self.index_of(listed).is_none()
    }

    /// A box that does not name its picture goes on the one with the index `guess`.
    pub fn marks(&self, boxes: &[Listed], guess: usize) -> Vec<Mark> {
        let mut marks: Vec<(usize, Mark)> = Vec::new();
        for listed in boxes {
            let index = self.index_of(listed).unwrap_or(guess);
            let Some(Shown { view, area: [left, top, right, bottom], .. }) = self.shown.get(index) else {
                continue;
            };
            let across = |share: f32| left + share * (right - left);
            let down = |share: f32| top + share * (bottom - top);
            let [x0, y0, x1, y1] = listed.area;
            let mark = Mark {
                view: *view,
                area: [across(x0), down(y0), across(x1), down(y1)],
                label: listed.label.clone(),
            };
            match marks.iter_mut().find(|(its_index, other)| *its_index != index && other.is_one_with(&mark))
            {
                // The slice that has more of it has the better box.
                Some((_, other)) if size(mark.area) > size(other.area) => *other = mark,
                Some(_) => {}
                None => marks.push((index, mark)),
            }
        }
        marks.into_iter().map(|(_, mark)| mark).collect()
    }

    fn index_of(&self, listed: &Listed) -> Option<usize> {
        if let Some(picture) = listed.picture {
            return picture.checked_sub(1).filter(|&index| index < self.shown.len());
        }
        let page = Some(format!("Page {}", listed.page?));
        let mut on_it = (0..self.shown.len()).filter(|&at| self.views[self.shown[at].view].label == page);
        on_it.next().filter(|_| on_it.next().is_none())
    }
}

impl View {
    /// As a PNG.
    pub fn marked<'a>(&self, marks: impl IntoIterator<Item = &'a Mark>) -> Result<Vec<u8>, MediaError> {
        let boxes: Vec<_> = marks.into_iter().map(|mark| (mark.area, mark.label.as_str())).collect();
        Ok(self.picture.marked(&boxes, self.side_for(MARKED_PIXELS))?.expect("a view is a picture"))
    }

    pub(crate) fn size(&self) -> (u32, u32) {
        self.picture.dimensions().expect("a view is a picture")
    }

    /// Its longest side when it has this many pixels.
    pub(crate) fn side_for(&self, pixels: f64) -> u32 {
        let (width, height) = self.size();
        let aspect = f64::from(width.max(height)) / f64::from(width.min(height));
        (pixels * aspect).sqrt().min(LONGEST_SIDE) as u32
    }
}

impl Mark {
    fn is_one_with(&self, other: &Self) -> bool {
        let (a, b) = (self.area, other.area);
        let shared = size([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
        (self.view, &self.label) == (other.view, &other.label)
            && shared > SHARE_OF_ONE_THING * size(a).min(size(b))
    }
}

fn size([left, top, right, bottom]: Area) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}
