//! Files that other processes may read, replace or delete while the engine uses them.

mod folder;
mod lock;
mod mapping;
mod replace;
#[cfg(unix)]
mod sigbus;

pub(crate) use self::folder::create_folder;
pub(crate) use self::lock::FolderLock;
pub(crate) use self::mapping::Mapping;
pub(crate) use self::replace::replace;
