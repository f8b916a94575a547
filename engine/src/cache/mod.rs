//! What a sequence remembers, and what each of its tokens may see.

mod folders;
mod history;
mod kv;
mod mask;
mod step;
mod store;

pub(crate) use self::folders::chat_folder;
pub use self::folders::{expire_chat, forget_chat, sweep_chats};
pub(crate) use self::history::History;
pub(crate) use self::kv::{KvCache, RingSpec};
pub(crate) use self::step::{Segment, SoftTokens, Step, View};
pub(crate) use self::store::ChatStore;
