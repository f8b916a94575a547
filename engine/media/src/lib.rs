//! A file's bytes become a picture, a sound, a video or a document, or a clear refusal. It knows no model.
//!
//! An [`Attachment`] is a light handle: facts, text, and where its source is. `decoders` does the work, in a
//! child process if the program has called [`run_decoder_if_asked`]. Pixels stay in one cache with a budget
//! in bytes, and are decoded again once they have left it.

mod allowance;
mod attachment;
mod cache;
mod cancel;
mod decoders;
mod error;
mod helpers;
mod labelling;
mod limits;
mod marks;
mod off_disk;
mod picture;
mod pixels;
mod process;
mod slicing;
mod sound;
mod source;
mod spool;
#[cfg(test)]
mod tests;

pub use attachment::{Attachment, AttachmentKind, Block, Content, Document, Frame, Section, Video, clock};
pub use cache::clear_cache;
pub use cancel::{Cancel, Cancelled};
pub use decoders::Area;
pub use error::{MediaError, MediaErrorKind};
pub use picture::Picture;
pub use pixels::{Filter, Pixels};
pub use process::run_decoder_if_asked;
pub use sound::Sound;
