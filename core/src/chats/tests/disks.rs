//! What serves a full or read-only disk, as far as it can be tested without one.

use super::migration::{CHATS, assert_has_every_chat, write_schema_2};
use super::*;

#[test]
fn a_copy_in_memory_has_the_wal_too_and_changes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().join("Тест %41 #模型"));
    write_schema_2(&home);
    fs::remove_file(home.data().join(database::WAL_INDEX)).unwrap();
    let contents = || {
        let paths = fs::read_dir(home.data()).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = contents();
    let store = Store::open_copy(&home).unwrap();
    assert_has_every_chat(&store);
    assert!(contents() == before);

    store.rename(CHATS.start, "Renamed").unwrap();
    drop(store);
    assert_eq!(Store::open(&home).unwrap().chat(CHATS.start).unwrap().title.unwrap(), "Renamed");
}

#[test]
fn what_waits_for_the_disk_is_saved_on_closing() {
    let limits = [
        ("max_page_count = 1", "max_page_count = 99999", ErrorCode::DiskFull),
        ("query_only = ON", "query_only = OFF", ErrorCode::ReadOnly),
    ];
    for (limit, lifted, code) in limits {
        let Fixture { store, home, folder: _folder } = fixture();
        let typed = "typed ".repeat(10_000);
        store.db.borrow().execute_batch(&format!("PRAGMA {limit}")).unwrap();
        let blank = store.blank_chat(&[]).unwrap();
        assert_eq!(store.save_draft(blank, &typed).unwrap_err().code, code);
        assert!(store.draft(blank).unwrap().text == typed);
        store.db.borrow().execute_batch(&format!("PRAGMA {lifted}")).unwrap();
        store.close().unwrap();
        drop(store);
        assert!(Store::open(&home).unwrap().draft(blank).unwrap().text == typed);
    }
}
