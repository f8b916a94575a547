//! Turns the attachments that no model takes as they are into the parts that stand for them.

use crate::reading::{Reader, Takes};
use crate::request::Content;
use crate::{AttachmentKind, Message, Part, Request};

/// A request whose messages have been through [`expand`], which must happen once only.
#[derive(Clone)]
pub(crate) struct Expanded(pub Request);

/// A document becomes text and pictures. Sound from inside a file goes at the end, where Google advises sound to be.
pub(super) fn expand(message: &Message, takes: Takes) -> Message {
    let Content::Parts(given) = &message.content else { return message.clone() };
    let is = |part: &Part, kind| matches!(part, Part::Attachment(file) if file.kind() == kind);
    // A name is given only where it tells documents apart, so that renaming a file changes no answer.
    let are_named = given.iter().filter(|part| is(part, AttachmentKind::Document)).count() > 1;
    let (mut parts, mut sounds) = (Vec::new(), Vec::new());
    for part in given {
        match part {
            Part::Attachment(file) if file.kind() != AttachmentKind::Audio => {
                for inner in Reader::new(takes).parts(file, are_named) {
                    if is(&inner, AttachmentKind::Audio) { sounds.push(inner) } else { parts.push(inner) }
                }
            }
            _ => parts.push(part.clone()),
        }
    }
    parts.extend(sounds);
    Message { content: Content::Parts(parts), ..message.clone() }
}
