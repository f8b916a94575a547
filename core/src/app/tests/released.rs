//! What each release stored opens whole. `tests/fixtures/released/<version>` is never changed once released.

use std::io::Read;

use bezel_engine::Cancel;

use super::*;
use crate::chats::archive;

fn releases() -> Vec<PathBuf> {
    let releases: Vec<_> =
        fs::read_dir(fixture("released")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { fs::copy(from, to).map(drop).unwrap() }
    }
}

/// Later versions may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().for_each(|(name, then)| assert_holds(&now[name], then)),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

fn assert_has_every_chat(page: &Page, release: &Path) {
    let mut zip = zip::ZipArchive::new(fs::File::open(release.join("chats.zip")).unwrap()).unwrap();
    let then = serde_json::from_reader(zip.by_name("chats.json").unwrap()).unwrap();
    assert_holds(&json!(page.services().chats.store().unwrap().export().unwrap()), &then);
    for index in 0..zip.len() {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        if let Some(hash) = entry.enclosed_name().unwrap().to_str().unwrap().strip_prefix("attachments") {
            assert!(page.app.attachment(&format!("{}.original", &hash[1..])).unwrap() == bytes);
        }
    }
    assert_eq!(page.call("search", json!({ "query": "digit seven" })).as_array().unwrap().len(), 1);
}

#[test]
fn every_released_data_folder_opens_whole() {
    for release in releases() {
        let folder = tempfile::tempdir().unwrap();
        copy_folder(&release.join("data"), &folder.path().join("data"));
        let then: Value =
            serde_json::from_slice(&fs::read(release.join("data/settings.json")).unwrap()).unwrap();
        let now = crate::settings::SettingsFile::open(&folder.path().join("data")).get().settings;
        assert_holds(&json!(now), &then["settings"]);
        assert_has_every_chat(&Page::open(folder.path(), "toy"), &release);
    }
}

#[test]
fn every_released_archive_is_imported_whole() {
    for release in releases() {
        let (page, _folder) = toy();
        let unpacked =
            archive::read(&release.join("chats.zip"), &page.services().attachments.files, &Cancel::new())
                .unwrap();
        page.services().chats.store().unwrap().import(unpacked, &Cancel::new()).unwrap();
        assert_has_every_chat(&page, &release);
    }
}

#[test]
#[ignore = "writes this version's fixtures"]
fn write_fixtures() {
    let (mut page, folder) = toy();
    page.set(json!({ "think": true, "theme": "dark", "systemPrompt": "Be brief." }));
    page.drop_file(fixture("media/red-top.png"));
    let answer = page.ask("What do you see?");
    page.answer_to("regenerate", json!({ "message": answer["id"] }));
    page.ask("What colour is it?");
    page.answer_to("edit", json!({ "message": page.messages()[2]["id"], "text": "Where is it?" }));
    page.call("edit", json!({ "message": page.messages()[3]["id"], "text": "Вверху, 上" }));
    page.call("pin_chat", json!({ "pinned": true }));
    page.call("save_draft", json!({ "text": "And this?" }));
    page.drop_file(fixture("media/formats/letter.pdf"));
    let drafted = page.call("draft", json!({}))["attachments"][0]["id"].take();
    page.call("set_detail", json!({ "attachment": drafted, "detail": 140 }));

    page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
    for name in ["media/blue-left.png", "media/seven.wav"] {
        page.drop_file(fixture(name));
    }
    page.answer_to("ask_each", json!({ "text": "" }));
    page.next("answerEnded");
    page.call("rename_chat", json!({ "title": "Two files" }));

    let release = fixture("released").join(env!("CARGO_PKG_VERSION"));
    let (data, chats) =
        (folder.path().join("data"), page.services().chats.store().unwrap().archive().unwrap());
    fs::create_dir(&release).unwrap();
    archive::write(&release.join("chats.zip"), &chats, &page.services().attachments.files, &Cancel::new())
        .unwrap();
    page.app.close();
    copy_folder(&data.join("attachments"), &release.join("data/attachments"));
    fs::copy(data.join("chats.db"), release.join("data/chats.db")).unwrap();
    // The rest of the file names a folder of this machine.
    let settings = json!({ "settings": page.services().settings.get().settings });
    fs::write(release.join("data/settings.json"), settings.to_string()).unwrap();
}
