//! What a sequence remembers, and what each of its tokens may see.

mod history;
mod kv;
mod mask;
mod step;
mod store;

pub(crate) use self::history::History;
pub(crate) use self::kv::{KvCache, RingSpec};
pub(crate) use self::step::{Segment, SoftTokens, Step, View};
pub use self::store::forget_chat;
pub(crate) use self::store::{ChatStore, chat_folder};
