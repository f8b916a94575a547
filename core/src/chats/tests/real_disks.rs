//! Real disks that are full or read-only. `.ci/checks/disks` runs these where they may mount one.

use std::process::Command;

use super::migration::{CHATS, assert_has_every_chat, write_schema_2};
use super::*;

/// A tmpfs of 16 MB.
struct Disk(TempDir);

impl Disk {
    fn mount() -> Self {
        let disk = Self(tempfile::tempdir().unwrap());
        disk.run("mount -t tmpfs -o size=16m none");
        disk
    }

    fn run(&self, command: &str) {
        let mut words = command.split(' ');
        let status = Command::new(words.next().unwrap()).args(words).arg(self.0.path()).status();
        assert!(status.unwrap().success(), "{command}");
    }

    /// Leaves `free` bytes.
    fn fill(&self, free: u64) {
        let mut filler = fs::File::create(self.0.path().join("filler")).unwrap();
        std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
        filler.set_len(filler.metadata().unwrap().len() - free).unwrap();
    }

    fn empty(&self) {
        fs::remove_file(self.0.path().join("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(self.0.path()).status().ok();
    }
}

/// Reads, opens and types as a user would while every write fails with `code`, and goes on after `mend`.
fn assert_works_until_mended(store: Store, home: &Home, code: ErrorCode, mend: impl FnOnce()) {
    assert_has_every_chat(&store);
    let elsewhere = fixture();
    let archive = elsewhere.folder.path().join("chats.zip");
    assert_eq!(store.export_file(&archive), [""; 0]);
    assert_eq!(elsewhere.store.import_file(&archive).unwrap().missing_files, [""; 0]);
    assert!(elsewhere.store.export().unwrap() == store.export().unwrap());

    // The release's pinned chat has two versions of its first answer.
    let pinned = store.chats(1).unwrap()[0].id;
    let hidden = store.message(store.message(store.branch(pinned).unwrap()[1]).unwrap().versions[0]).unwrap();
    assert!(!store.branch(pinned).unwrap().contains(&hidden.id));
    store.show(&hidden).unwrap();
    assert!(store.branch(pinned).unwrap().contains(&hidden.id));

    store.latest_chat(&[]).unwrap();
    let first = store.blank_chat(&[]).unwrap();
    let blank = store.blank_chat(&[first]).unwrap();
    assert!(blank != first && store.chat(blank).unwrap().title.is_none() && store.shown(blank).is_empty());
    let uid = store.uid(blank).unwrap();
    let typed = "typed ".repeat(100_000);
    assert_eq!(store.save_draft(blank, &typed).unwrap_err().code, code);
    assert_eq!(store.blank_chat(&[]).unwrap(), blank);
    assert_eq!(store.add_question(blank, None, "Sent?", &[]).unwrap_err().code, code);
    assert_eq!(store.rename(CHATS.start, "Renamed").unwrap_err().code, code);
    assert_has_every_chat(&store);

    mend();
    store.rename(CHATS.start, "Renamed").unwrap();
    drop(store);
    let store = Store::open(home).unwrap();
    assert!(!store.is_copy.get());
    assert_has_every_chat(&store);
    assert_eq!(store.chat(CHATS.start).unwrap().title.unwrap(), "Renamed");
    assert!(store.branch(pinned).unwrap().contains(&hidden.id));
    assert!(store.draft(blank).unwrap().text == typed && store.uid(blank).unwrap() == uid);
    assert!(home.data().join(backup::FILE_NAME).exists());
}

/// Each state in which a run can leave the database.
fn each_state(test: impl Fn(&Disk, &Home)) {
    for schema in [2, 3] {
        for leftovers in ["nothing", "the WAL", "the WAL and its index"] {
            println!("schema {schema}, with {leftovers} left over");
            let disk = Disk::mount();
            let home = Home::at(disk.0.path());
            write_schema_2(&home);
            if schema == 3 {
                let store = Store::open(&home).unwrap();
                let keep_wal = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
                store.db.borrow().set_db_config(keep_wal, true).unwrap();
            }
            match leftovers {
                "nothing" => {
                    let db = Connection::open(home.data().join(database::FILE_NAME)).unwrap();
                    database::checkpoint(&db).unwrap();
                }
                "the WAL" => fs::remove_file(home.data().join(database::WAL_INDEX)).unwrap(),
                _ => {}
            }
            assert_eq!(home.data().join(database::WAL).exists(), leftovers != "nothing");
            test(&disk, &home);
        }
    }
}

#[test]
#[ignore = "mounts a disk"]
fn a_full_disk() {
    for free in [0, 200_000] {
        each_state(|disk, home| {
            disk.fill(free);
            assert_works_until_mended(Store::open(home).unwrap(), home, ErrorCode::DiskFull, || disk.empty());
        });
    }
}

#[test]
#[ignore = "mounts a disk"]
fn a_disk_that_fills_while_the_store_is_open() {
    each_state(|disk, home| {
        let store = Store::open(home).unwrap();
        database::checkpoint(&store.db.borrow()).unwrap();
        disk.fill(0);
        assert_works_until_mended(store, home, ErrorCode::DiskFull, || disk.empty());
    });
}

#[test]
#[ignore = "mounts a disk"]
fn a_read_only_disk_or_folder() {
    for (lock, unlock) in
        [("mount -o remount,ro none", "mount -o remount,rw none"), ("chmod -R a-w", "chmod -R u+w")]
    {
        each_state(|disk, home| {
            disk.run(lock);
            let store = Store::open(home).unwrap();
            let staged = store.files.stage(&b"dropped"[..]).map_err(Error::file("copy", "a.png".as_ref()));
            assert_eq!(staged.err().unwrap().code, ErrorCode::ReadOnly);
            assert_works_until_mended(store, home, ErrorCode::ReadOnly, || disk.run(unlock));
        });
    }
}

#[test]
#[ignore = "mounts a disk"]
fn a_first_start_on_a_full_or_read_only_disk() {
    for code in [ErrorCode::DiskFull, ErrorCode::ReadOnly] {
        let disk = Disk::mount();
        let home = Home::at(disk.0.path());
        disk.fill(0);
        if code == ErrorCode::ReadOnly {
            disk.run("mount -o remount,ro none");
        }
        let store = Store::open(&home).unwrap();
        let blank = store.latest_chat(&[]).unwrap();
        assert_eq!(store.add_question(blank, None, "Sent?", &[]).unwrap_err().code, code);
        let settings = crate::settings::SettingsFile::open(home.data());
        assert_eq!(settings.update(|saved| saved.settings.think = true).unwrap_err().code, code);
        let exported = archive::write(
            &disk.0.path().join("chats.zip"),
            &Default::default(),
            &store.files,
            &Cancel::new(),
        );
        assert_eq!(exported.unwrap_err().code, code);

        disk.run("mount -o remount,rw none");
        disk.empty();
        store.turn(blank, None, "q", "a");
        drop(store);
        assert_eq!(Store::open(&home).unwrap().shown(blank), ["q", "a"]);
    }
}
