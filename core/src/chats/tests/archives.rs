//! Exporting and importing.

use std::io::Write;

use super::*;

#[test]
fn an_archive_loses_nothing_and_merges() {
    let (here, there) = (fixture(), fixture());
    let chat = here.store.blank_chat(&[]).unwrap();
    let hash = here.store.attach_bytes(chat, "a.png", b"picture").file.hash;
    let first = here.store.turn(chat, None, "q1", "a1");
    here.store.turn(chat, None, "q1 edited", "b1");
    here.store.show(&here.store.message(first).unwrap()).unwrap();
    here.store.mark_as_row(here.store.branch(chat).unwrap()[0], &Default::default()).unwrap();
    here.store.set_pinned(chat, true).unwrap();
    here.store.save_draft(chat, "draft").unwrap();
    here.store.attach_bytes(chat, "b.png", b"drafted");
    here.store.start("other", "chat");

    let path = here.folder.path().join("chats.zip");
    let carry = || {
        here.store.export_file(&path);
        there.store.import_file(&path).unwrap()
    };
    assert_eq!(carry(), Imported { added: 2, updated: 0, unchanged: 0, ..Imported::default() });
    assert_eq!(there.store.export().unwrap(), here.store.export().unwrap());
    assert_eq!(fs::read(there.store.files.original(&hash).unwrap()).unwrap(), b"picture");
    assert_eq!(carry(), Imported { added: 0, updated: 0, unchanged: 2, ..Imported::default() });

    here.store
        .save_answer(
            first,
            &Parts::from_thought_and_text("hm", "a1, continued"),
            &here.store.message(first).unwrap().answer.unwrap(),
        )
        .unwrap();
    here.store.turn(chat, Some(first), "q2", "a2");
    assert_eq!(carry(), Imported { added: 0, updated: 1, unchanged: 1, ..Imported::default() });
    assert_eq!(there.store.found("continued"), ["a1, |continued|"]);
    assert_eq!(there.store.found("a2"), ["|a2|"]);
}

#[test]
fn a_bad_archive_is_refused_by_name_and_changes_nothing() {
    let Fixture { store, home, folder } = fixture();
    let chats = |parent: &str, hash: &str| {
        format!(
            r#"[{{"uid": "c", "title": "T", "created": 1, "updated": 1, "leaf": "a", "messages": [
                {{"uid": "q", "created": 1, "attachments": [{{"name": "x.png", "hash": "{hash}", "mime": ""}}]}},
                {{"uid": "a", "created": 1, "parent": "{parent}", "answer": {{}}}}]}}]"#
        )
    };
    let zeros = "0".repeat(64);
    for (version, chats, cause) in [
        (3, "[]".to_owned(), "newer version"),
        (1, "[{".to_owned(), "damaged"),
        (1, chats("a", &zeros), "do not connect"),
        (1, chats("q", "../chats.db"), "x.png has no valid hash"),
    ] {
        let path = folder.path().join("bad.zip");
        let mut zip = zip::ZipWriter::new(fs::File::create(&path).unwrap());
        let manifest = format!(r#"{{"version": {version}}}"#);
        for (name, text) in
            [("bezel.json", &manifest), ("chats.json", &chats), (&format!("attachments/{zeros}"), &zeros)]
        {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        let message = store.import_file(&path).unwrap_err().message;
        assert!(message.contains("bad.zip") && message.contains(cause), "{message}");
    }
    assert!(store.import_file(&home.data().join("chats.db")).unwrap_err().message.contains("not an archive"));
    assert!(store.chats(9).unwrap().is_empty());
    assert!(!home.data().join("attachments").exists());
}

/// A chat with three files, of which one is then damaged and one lost. Gives their hashes.
fn harm_two_of_three_files(store: &Store) -> [String; 3] {
    let chat = store.blank_chat(&[]).unwrap();
    let hashes = ["sound.png", "damaged.png", "lost.png"]
        .map(|name| store.attach_bytes(chat, name, name.as_bytes()).file.hash);
    store.turn(chat, None, "q", "a");
    fs::write(store.files.original(&hashes[1]).unwrap(), "bit rot").unwrap();
    fs::remove_file(store.files.original(&hashes[2]).unwrap()).unwrap();
    hashes
}

#[test]
fn export_and_import_go_on_without_a_damaged_or_lost_file_and_name_it() {
    let (here, there) = (fixture(), fixture());
    let [sound, damaged, _] = harm_two_of_three_files(&here.store);
    let path = here.folder.path().join("chats.zip");
    assert_eq!(here.store.export_file(&path), ["damaged.png", "lost.png"]);

    let imported = there.store.import_file(&path).unwrap();
    assert_eq!((imported.added, imported.missing_files), (1, vec!["damaged.png".into(), "lost.png".into()]));
    assert_eq!(there.store.export().unwrap(), here.store.export().unwrap());
    assert!(there.store.files.is_intact(&sound));

    // A sound copy here is not missing, and one in an archive mends a damaged one.
    there.store.attach_bytes(there.store.blank_chat(&[]).unwrap(), "again.png", b"damaged.png");
    assert_eq!(there.store.import_file(&path).unwrap().missing_files, ["lost.png"]);
    assert_eq!(there.store.export_file(&path), ["lost.png"]);
    here.store.import_file(&path).unwrap();
    assert!(here.store.files.is_intact(&damaged));
}

/// The release put a damaged file into its archive as it was.
#[test]
fn a_released_archive_with_a_damaged_file_is_imported_without_it() {
    let Fixture { store, folder, .. } = fixture();
    let mut released = zip::ZipArchive::new(fs::File::open(released("chats.zip")).unwrap()).unwrap();
    let path = folder.path().join("chats.zip");
    let mut zip = zip::ZipWriter::new(fs::File::create(&path).unwrap());
    for index in 0..released.len() {
        let entry = released.by_index(index).unwrap();
        if entry.enclosed_name().unwrap().ends_with(LETTER) {
            zip.start_file(format!("attachments/{LETTER}"), zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(b"bit rot").unwrap();
        } else {
            zip.raw_copy_file(entry).unwrap();
        }
    }
    zip.finish().unwrap();

    let imported = store.import_file(&path).unwrap();
    assert_eq!((imported.added, imported.missing_files), (2, vec!["letter.pdf".into()]));
    assert!(!store.files.original(LETTER).unwrap().exists());
    assert_eq!(store.found("digit seven").len(), 1);
}

#[test]
fn a_file_that_was_damaged_inside_the_archive_costs_only_itself() {
    let (here, there) = (fixture(), fixture());
    here.store.attach_bytes(here.store.start("q", "a"), "a.png", b"a picture's bytes");
    let path = here.folder.path().join("chats.zip");
    here.store.export_file(&path);
    let mut bytes = fs::read(&path).unwrap();
    let place = bytes.windows(9).position(|window| window == b"picture's").unwrap();
    bytes[place] ^= 1;
    fs::write(&path, bytes).unwrap();

    let imported = there.store.import_file(&path).unwrap();
    assert_eq!((imported.added, imported.missing_files), (1, vec!["a.png".into()]));
}
