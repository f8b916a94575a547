//! Bezel's inference engine: attachments to prompt to model to tokens.

mod media;

pub use media::{Attachment, AttachmentKind, MediaError};
