//! Turns the attachments that no model takes as they are into the parts that stand for them.

use bezel_media::{Block, Content as Media, Document};

use crate::request::Content;
use crate::{Attachment, AttachmentKind, Message, Part, Request};

/// A request whose messages have been through [`expand`], which must happen once only.
#[derive(Clone)]
pub(crate) struct Expanded(pub Request);

/// A document becomes text and pictures. A video's sound goes at the end, where Google advises sound to be.
pub(super) fn expand(message: &Message, hears: bool) -> Message {
    let Content::Parts(given) = &message.content else { return message.clone() };
    let is_document =
        |part: &&Part| matches!(part, Part::Attachment(file) if file.kind() == AttachmentKind::Document);
    // A name is given only where it tells documents apart, so that renaming a file changes no answer.
    let are_named = given.iter().filter(is_document).count() > 1;
    let (mut parts, mut sounds) = (Vec::new(), Vec::new());
    for part in given {
        let Part::Attachment(attachment) = part else {
            parts.push(part.clone());
            continue;
        };
        match attachment.content() {
            Media::Document(document) => parts.extend(document_parts(document, attachment, are_named)),
            Media::Video(video) => {
                let sound = video.sound.clone().filter(|_| hears);
                sounds.extend(sound.map(|sound| Part::Attachment(attachment.part(0, Media::Audio(sound)))));
                parts.push(part.clone());
            }
            Media::Image(_) | Media::Audio(_) => parts.push(part.clone()),
        }
    }
    parts.extend(sounds);
    Message::new(message.role, parts)
}

/// What stands in a message for `whole`, which is this document. The tags set it off from the question.
pub(crate) fn document_parts(document: &Document, whole: &Attachment, is_named: bool) -> Vec<Part> {
    let mut text =
        if is_named { format!("<document name={:?}>\n", whole.name()) } else { "<document>\n".into() };
    let mut parts = Vec::new();
    for (number, section) in (1..).zip(&document.sections) {
        if let Some(label) = &section.label {
            text += &format!("[{label}]\n");
        }
        for block in &section.blocks {
            let part = match block {
                Block::Text(content) => {
                    text += &format!("{content}\n");
                    continue;
                }
                Block::Picture(picture) => whole.part(number, Media::Image(picture.clone())),
                Block::File(file) => file.clone(),
            };
            parts.push(Part::Text(std::mem::take(&mut text)));
            match part.document() {
                Some(inner) => parts.extend(document_parts(inner, &part, true)),
                None => parts.push(Part::Attachment(part)),
            }
        }
    }
    parts.push(Part::Text(text + "</document>"));
    parts
}
