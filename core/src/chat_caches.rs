//! How long the engine's caches and transcripts of conversations stay on disk.

use std::time::Duration;

use crate::home::Home;

/// Every `bezel-cli ask` is this one chat to the engine, so a follow-up does not read its files again.
pub const CLI_CHAT: &str = "bezel-cli ask";

/// The command line has no way to delete its conversation, so that goes by itself.
const CLI_CHAT_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Removes what the command line saved of its conversations more than an hour ago.
pub fn expire_cli_chat(home: &Home) {
    bezel_engine::expire_chat(home.cache(), CLI_CHAT, CLI_CHAT_LIFETIME);
}

/// Removes what is saved of every chat that is gone. `uids` are those of all that are not.
pub(crate) fn sweep(home: &Home, uids: &[String]) {
    expire_cli_chat(home);
    bezel_engine::sweep_chats(home.cache(), uids.iter().map(String::as_str).chain([CLI_CHAT]));
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::path::PathBuf;
    use std::time::SystemTime;

    use sha2::{Digest, Sha256};

    use super::*;
    use crate::chats::Store;

    /// Where 0.1.0 saved it.
    fn save(home: &Home, chat: &str, name: &str, age: Duration) -> PathBuf {
        let folder = home.cache().join("chats").join(hex::encode(&Sha256::digest(chat)[..12]));
        fs::create_dir_all(&folder).unwrap();
        File::create(folder.join(name)).unwrap().set_modified(SystemTime::now() - age).unwrap();
        folder.join(name)
    }

    #[test]
    fn a_start_sweeps_the_caches_of_deleted_chats_and_the_command_lines_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let (home, old) = (Home::at(folder.path()), 2 * CLI_CHAT_LIFETIME);
        let store = Store::open(&home).unwrap();
        let living = store.uid(store.blank_chat(&[]).unwrap()).unwrap();
        drop(store);
        let files = [
            save(&home, &living, "cache", old),
            save(&home, "deleted", "cache", Duration::ZERO),
            save(&home, CLI_CHAT, "cache", Duration::ZERO),
            save(&home, CLI_CHAT, "transcript", old),
        ];
        Store::open(&home).unwrap();
        assert_eq!(files.map(|file| file.exists()), [true, false, true, false]);
    }
}
