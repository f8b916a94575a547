//! What a model is given of a file. The prompt is made of this, and so is all that shows it to the user.

use bezel_media::{Block, Content, Document, Picture, Video, clock};

use crate::{Attachment, AttachmentKind, Part};

/// A file as a model is given it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reading {
    pub sections: Vec<Section>,
    /// What was left out, in a sentence each.
    pub notes: Vec<String>,
}

/// A page, slide, sheet or frame, a stretch of a recording, or all of a file that has none.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Section {
    /// Such as "Slide 2", or a time.
    pub label: Option<String>,
    /// Text, pictures and sounds, and any video that a document holds.
    pub parts: Vec<Part>,
}

/// Whether a model takes a kind of attachment.
pub(crate) type Takes<'a> = &'a dyn Fn(AttachmentKind) -> bool;

impl Reading {
    /// For a model that sees, hears and watches. [`Engine::read`](crate::Engine::read) has it for a real one.
    pub fn of(file: &Attachment) -> Self {
        Self::new(file, &|_| true)
    }

    pub(crate) fn new(file: &Attachment, takes: Takes) -> Self {
        let mut reader = Reader::new(takes);
        let sections = reader.sections(file, false);
        Self { sections, notes: [file.notes(), &reader.notes].concat() }
    }

    /// In order.
    pub fn pictures(&self) -> impl Iterator<Item = &Attachment> {
        self.sections.iter().flat_map(|section| &section.parts).filter_map(|part| match part {
            Part::Attachment(file) if file.kind() == AttachmentKind::Image => Some(file),
            _ => None,
        })
    }
}

pub(crate) struct Reader<'a> {
    takes: Takes<'a>,
    /// What is left out for this model's sake.
    notes: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(takes: Takes<'a>) -> Self {
        Self { takes, notes: Vec::new() }
    }

    /// What stands in a message for a file. Tags set a document off from the question, and a video's sound
    /// follows its frames.
    pub fn parts(&mut self, file: &Attachment, is_named: bool) -> Vec<Part> {
        self.nested_parts(file, is_named, false)
    }

    fn nested_parts(&mut self, file: &Attachment, is_named: bool, is_inner: bool) -> Vec<Part> {
        match file.content() {
            Content::Document(_) => tagged(self.sections(file, is_inner), is_named.then(|| file.name())),
            // Each family of models lays frames out in its own way.
            Content::Video(video) if !self.is_still(video) => {
                [Part::Attachment(file.clone())].into_iter().chain(self.sound_track(file, video)).collect()
            }
            _ => self.sections(file, is_inner).into_iter().flat_map(|section| section.parts).collect(),
        }
    }

    fn sections(&mut self, file: &Attachment, is_inner: bool) -> Vec<Section> {
        let whole = |parts| vec![Section { label: None, parts }];
        match file.content() {
            Content::Image(picture) => whole(slices(file, picture)),
            Content::Audio(_) => whole(vec![Part::Attachment(file.clone())]),
            Content::Video(video) if self.is_still(video) => {
                self.note("Only its first frame is shown, since this model cannot watch video.".into());
                whole(vec![Part::Attachment(file.part(1, Content::Image(video.frames[0].picture.clone())))])
            }
            Content::Video(video) => self.frames(file, video),
            Content::Document(document) => self.document(file, document, is_inner),
        }
    }

    fn is_still(&self, video: &Video) -> bool {
        video.is_animation && !(self.takes)(AttachmentKind::Video)
    }

    fn frames(&mut self, file: &Attachment, video: &Video) -> Vec<Section> {
        let mut sections = Vec::new();
        for (number, frame) in (1..).zip(&video.frames) {
            let picture = file.part(number, Content::Image(frame.picture.clone()));
            sections.push(Section { label: Some(clock(frame.time)), parts: vec![Part::Attachment(picture)] });
        }
        if let Some(sound) = self.sound_track(file, video) {
            sections.push(Section { label: Some("Sound".into()), parts: vec![sound] });
        }
        sections
    }

    fn sound_track(&mut self, file: &Attachment, video: &Video) -> Option<Part> {
        let sound = video.sound.clone()?;
        if !(self.takes)(AttachmentKind::Audio) {
            self.note("Its sound is left out, since this model cannot hear.".into());
            return None;
        }
        Some(Part::Attachment(file.part(0, Content::Audio(sound))))
    }

    /// What a model cannot take is left out with a note. Only a scanned page of the attached file itself stays, for
    /// the model to refuse: an answer without it would be about nothing.
    fn document(&mut self, file: &Attachment, document: &Document, is_inner: bool) -> Vec<Section> {
        let mut sections = Vec::new();
        for (number, section) in (1..).zip(&document.sections) {
            let is_needed = !is_inner && !section.has_text();
            let mut parts = Vec::new();
            for block in &section.blocks {
                match block {
                    Block::Text(text) => parts.push(Part::Text(format!("{text}\n"))),
                    Block::Picture(page) if is_needed || (self.takes)(AttachmentKind::Image) => {
                        parts.extend(slices(&file.part(number, Content::Image(page.clone())), page));
                    }
                    Block::Picture(_) => self.note(BLIND.into()),
                    Block::File(inner) => parts.extend(self.inner_file(inner, file.image_tokens())),
                }
            }
            sections.push(Section { label: section.label.clone(), parts });
        }
        sections
    }

    fn inner_file(&mut self, file: &Attachment, image_tokens: Option<usize>) -> Vec<Part> {
        let kind = match file.content() {
            Content::Video(video) if self.is_still(video) => AttachmentKind::Image,
            _ => file.kind(),
        };
        if kind == AttachmentKind::Document || (self.takes)(kind) {
            let file = image_tokens.map_or_else(|| file.clone(), |it| file.clone().with_image_tokens(it));
            return self.nested_parts(&file, true, true);
        }
        self.note(match kind {
            AttachmentKind::Audio => format!("{} is left out, since this model cannot hear.", file.name()),
            AttachmentKind::Video => {
                format!("{} is left out, since this model cannot watch video.", file.name())
            }
            _ => BLIND.into(),
        });
        Vec::new()
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

const BLIND: &str = "Its pictures are left out, since this model cannot see.";

/// A picture of ordinary shape is its own only slice.
fn slices(file: &Attachment, picture: &Picture) -> Vec<Part> {
    let slices = picture.slices();
    if slices.is_empty() {
        return vec![Part::Attachment(file.clone())];
    }
    (1..)
        .zip(slices)
        .map(|(number, slice)| Part::Attachment(file.part(number, Content::Image(slice))))
        .collect()
}

/// Templates trim each text, so texts that follow one another are joined.
fn tagged(sections: Vec<Section>, name: Option<&str>) -> Vec<Part> {
    let mut text = name.map_or_else(|| "<document>\n".into(), |name| format!("<document name={name:?}>\n"));
    let mut parts = Vec::new();
    for section in sections {
        if let Some(label) = section.label {
            text += &format!("[{label}]\n");
        }
        for part in section.parts {
            match part {
                Part::Text(more) if more.ends_with('\n') => text += &more,
                Part::Text(more) => text += &format!("{more}\n"),
                other if text.is_empty() => parts.push(other),
                other => parts.extend([Part::Text(std::mem::take(&mut text)), other]),
            }
        }
    }
    parts.push(Part::Text(text + "</document>"));
    parts
}
