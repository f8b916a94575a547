//! Answers from the passages of folders and long files, with their citations checked.
//!
//! `split` cuts a file into [`Passage`]s, an [`Index`] finds them, `notes` has the model read a file in parts,
//! [`gather`] does what a question needs of those, and [`check`] holds the answer to them.

mod checks;
mod embedder;
mod gather;
mod index;
mod notes;
mod passage;
mod query;
mod ranking;
mod split;
mod terms;
#[cfg(test)]
mod tests;
mod ways;

pub use checks::{Check, check};
pub use embedder::PassageEmbedder;
pub(crate) use gather::{FileIndexes, MOST_PASSAGE_TOKENS};
pub use gather::{Gathered, Progress, Sources, gather, preface};
pub(crate) use index::{Decoded, sha256_of, sweep};
pub use index::{Index, Status};
pub use notes::Note;
pub(crate) use notes::{USUAL_NOTE_TOKENS, count_parts};
pub use passage::{Origin, Passage};
pub use query::Query;
pub use ranking::search;
pub(crate) use split::text_of;
pub use ways::{Way, set_aside};
pub(crate) use ways::{largest_beyond, wants_everything};
