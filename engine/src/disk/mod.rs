//! Files that other processes may read, replace or delete while the engine uses them.

mod lock;
mod replace;

pub(crate) use self::lock::FolderLock;
pub(crate) use self::replace::replace;
