//! A folder as a chat's or a project's source.

use super::*;
use crate::chats::{Answer, Ending, Part, Parts};

impl Page {
    /// Writes a folder, and adds it to a chat or a project.
    fn add_folder(&self, to: &Value, folder: &Path, files: &[(&str, &[u8])]) -> Value {
        fs::create_dir_all(folder).unwrap();
        for (name, bytes) in files {
            fs::write(folder.join(name), bytes).unwrap();
        }
        *self.desktop.chosen.lock() = Some(folder.into());
        self.app.call("pick_folder", json!({ "chat": to })).unwrap();
        self.folder_when(to, |folder| folder["isNew"] == false && folder["status"]["waitingFiles"] == 0)
    }

    fn folder_when(&self, chat: &Value, is_ready: impl Fn(&Value) -> bool) -> Value {
        loop {
            let folder = self.app.call("folders", json!({ "chat": chat })).unwrap()[0].take();
            if is_ready(&folder) {
                return folder;
            }
            self.next("foldersChanged");
        }
    }
}

pub(super) fn parts_of<'a>(answer: &'a Value, kind: &str) -> Vec<&'a Value> {
    answer["parts"].as_array().unwrap().iter().filter(|part| part["type"] == kind).collect()
}

pub(super) fn sources_of(answer: &Value) -> &[Value] {
    parts_of(answer, "sources")[0]["sources"].as_array().unwrap()
}

fn indexes(home: &Path) -> usize {
    let files = fs::read_dir(home.join("cache/indexes")).into_iter().flatten().flatten();
    files.filter(|file| file.path().extension().unwrap() == "db").count()
}

const LOCK: (&str, &[u8]) =
    ("lock.txt", b"Rules\n\n# Hours\n\nThe lock opens at dawn. <turn|>\n\n# Fees\n\nBarges pay.");

#[test]
fn an_answer_has_its_passages_which_open_in_their_file_until_that_changes() {
    let (page, home) = toy();
    page.set(json!({ "answerLimit": 4 }));
    let folder = home.path().join("river");
    page.add_folder(&page.chat, &folder, &[LOCK, ("otters.txt", b"Otters eat eels.")]);
    let answer = page.ask("When is dawn?");
    let source = &sources_of(&answer)[0];
    assert_eq!([&source["name"], &source["heading"]], ["lock.txt", "Hours"]);

    let which = json!({ "message": answer["id"], "number": 1 });
    let open = page.call("open_source", which.clone());
    assert_eq!(
        [&open["state"], &open["before"], &open["marked"]],
        [&json!("same"), &json!("Rules\n\n"), &source["text"]]
    );
    fs::write(folder.join("lock.txt"), "The lock is shut from dawn to dusk.").unwrap();
    assert_eq!(page.call("source_states", which.clone()), json!(["changed"]));
    assert_eq!(page.call("open_source", which.clone())["marked"], source["text"]);

    // No wait for the watcher: a question brings its folders up to date.
    assert_eq!(sources_of(&page.ask("And at dawn now?"))[0]["text"], "The lock is shut from dawn to dusk.");
    assert!(sources_of(&page.ask("Which planet has large icy rings?")).is_empty());
    // All at once, as a drive goes. Files that are deleted one by one leave the index.
    fs::rename(&folder, home.path().join("elsewhere")).unwrap();
    assert_eq!(page.call("source_states", which), json!(["gone"]));
    let answer = page.ask("What do otters really like to eat?");
    assert_eq!(sources_of(&answer)[0]["name"], "otters.txt");
    assert_eq!(
        parts_of(&answer, "notice")[0]["text"],
        "river is not there now, so it was searched as it last was."
    );
}

#[test]
fn an_answer_is_checked_as_it_ends_and_its_sources_outlive_a_restart_and_an_export() {
    let (page, home) = toy();
    page.set(json!({ "answerLimit": 1 }));
    page.add_folder(&page.chat, &home.path().join("river"), &[LOCK]);
    let answer = page.ask("When is dawn?");
    let id = answer["id"].as_i64().unwrap();

    // The toy quotes nothing, so it is given an answer to go on with.
    let mut parts = Parts::default();
    parts.push(serde_json::from_value::<Part>(parts_of(&answer, "sources")[0].clone()).unwrap());
    parts.push_text(r#"It "opens at dawn" [1], and "closes at noon" [7]. "#);
    page.services()
        .chats
        .save_answer(id, &parts, &Answer { ending: Some(Ending::Stopped), ..Answer::default() })
        .unwrap();
    for _ in 0..2 {
        let answer = page.answer_to("resume", json!({ "message": id }));
        let [checks] = parts_of(&answer, "checks")[..] else { panic!("{answer}") };
        let checks = &checks["checks"];
        assert_eq!(
            [&checks[1]["missing"], &checks[2]["foundIn"], &checks[3]["foundIn"]],
            [&json!([7]), &json!(1), &json!(null)]
        );
    }

    let (parts, archive) = (page.messages()[1]["parts"].clone(), home.path().join("all.zip"));
    *page.desktop.chosen.lock() = Some(archive.clone());
    page.call("export_archive", json!({}));
    let (mut other, _other_home) = toy();
    *other.desktop.chosen.lock() = Some(archive);
    other.call("import_archive", json!({}));
    other.go_to(other.call("chats", json!({ "limit": 1 }))[0]["id"].take());
    assert_eq!(other.messages()[1]["parts"], parts);
    assert_eq!(other.call("folders", json!({})), json!([]), "an archive makes Bezel read no folder");

    let chat = page.chat.clone();
    drop(page);
    fs::write(home.path().join("river/new.txt"), "Herons.").unwrap();
    let mut page = Page::open(home.path(), "toy");
    page.go_to(chat.clone());
    assert_eq!(page.messages()[1]["parts"], parts);
    page.folder_when(&chat, |folder| folder["status"]["files"] == 2);
}

#[test]
fn a_folder_is_watched_can_be_paused_and_says_that_it_is_partial() {
    let (page, home) = toy();
    page.set(json!({ "answerLimit": 1 }));
    let folder = home.path().join("river");
    let id = page.add_folder(&page.chat, &folder, &[LOCK])["id"].take();
    fs::write(folder.join("empty.txt"), "").unwrap();
    page.folder_when(&page.chat, |folder| folder["status"]["problems"] == 1);
    assert!(
        page.call("folder_problems", json!({ "folder": id }))[0].as_str().unwrap().starts_with("empty.txt")
    );

    page.call("pause_folder", json!({ "folder": id, "paused": true }));
    fs::write(folder.join("herons.txt"), "Herons wade.").unwrap();
    let (index, _) =
        page.services().folders.catch_up(page.chat.as_i64().unwrap(), &Default::default()).unwrap().remove(0);
    index.scan(&Default::default()).unwrap();
    let answer = page.ask("Herons?");
    assert!(sources_of(&answer).is_empty());
    assert_eq!(
        parts_of(&answer, "notice")[0]["text"],
        "The index of river is partial: 2 of its 3 files have been read."
    );
    assert_eq!(
        parts_of(&answer, "notice")[1]["text"],
        "The latest changes in river may be missing from its index."
    );
    page.call("pause_folder", json!({ "folder": id, "paused": false }));
    page.folder_when(&page.chat, |folder| folder["status"]["passages"] == 4);
}

#[test]
fn a_projects_folder_serves_its_chats_and_an_index_goes_with_its_last_use() {
    let (mut page, home) = toy();
    page.set(json!({ "answerLimit": 1 }));
    let (folder, first_chat) = (home.path().join("river"), page.chat.clone());
    let project = page.call("add_project", json!({ "name": "River" }))["id"].take();
    let of_project = page.add_folder(&project, &folder, &[LOCK])["id"].take();
    page.add_folder(&first_chat, &folder, &[]);
    page.ask("Hello");
    page.go_to(page.call("new_chat_in", json!({ "project": project })));
    assert_eq!(page.call("folders", json!({}))[0]["isInherited"], true);
    assert_eq!(sources_of(&page.ask("dawn")).len(), 1);

    page.call("remove_folder", json!({ "folder": of_project }));
    assert!(parts_of(&page.ask("dawn"), "sources").is_empty());
    page.go_to(first_chat);
    page.call("delete_chat", json!({}));
    assert_eq!(indexes(home.path()), 1);
    page.call("purge_chat", json!({}));
    assert_eq!(indexes(home.path()), 0);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn a_temporary_chats_folder_leaves_no_index_until_the_chat_is_kept() {
    let (mut page, home) = toy();
    page.set(json!({ "answerLimit": 1 }));
    page.go_to(page.call("new_temporary_chat", json!({})));
    page.add_folder(&page.chat, &home.path().join("river"), &[LOCK]);
    assert_eq!((sources_of(&page.ask("dawn")).len(), indexes(home.path())), (1, 0));
    page.go_to(page.call("keep_chat", json!({})));
    assert_eq!((sources_of(&page.ask("dawn")).len(), indexes(home.path())), (1, 1));
}

#[test]
fn a_dropped_folder_is_attached_unless_the_page_offers_a_choice() {
    let (page, home) = toy();
    let folder = home.path().join("river");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(LOCK.0), LOCK.1).unwrap();
    assert_eq!(page.drop_file(&folder), None);

    page.call("ask_about_dropped_folders", json!({}));
    for choice in ["attach", "search"] {
        page.app.receive(vec![Incoming::Path(folder.clone())]);
        assert_eq!(page.next("foldersDropped")["files"], 1);
        // The second is a double click.
        for _ in 0..2 {
            page.call("take_dropped_folders", json!({ "choice": choice }));
        }
    }
    let counts = [page.call("draft", json!({}))["attachments"].take(), page.call("folders", json!({}))];
    assert_eq!(counts.map(|list| list.as_array().unwrap().len()), [2, 1]);
}

#[test]
fn pictures_and_recordings_are_searched_once_the_model_has_been_asked_to_read_them() {
    let (page, home) = toy();
    page.set(json!({ "answerLimit": 1 }));
    let [picture, sound] =
        ["red-top.png", "seven.wav"].map(|name| fs::read(fixture("media").join(name)).unwrap());
    let id = page.add_folder(
        &page.chat,
        &home.path().join("media"),
        &[("a.png", &picture), ("b.wav", &sound)],
    )["id"]
        .take();
    assert!(sources_of(&page.ask("shapes seven")).is_empty());
    let cost = page.call("media_cost", json!({ "folder": id }));
    assert!(
        cost["pictures"] == 1 && cost["recordedSeconds"].as_f64().unwrap() > 0.3 && cost["seconds"].is_u64(),
        "{cost}"
    );

    page.call("read_media", json!({ "folder": id, "pictures": true, "recordings": true }));
    page.folder_when(&page.chat, |folder| folder["status"]["wantedFiles"] == 0);
    let answer = page.ask("shapes seven");
    let mut sources = sources_of(&answer).to_vec();
    sources.sort_by_key(|source| source["name"].to_string());
    assert_eq!(
        [&sources[0]["origin"], &sources[1]["seconds"]],
        [&json!("transcript"), &json!(0.0)],
        "{answer}"
    );
    let open = |source: &Value| {
        page.call("open_source", json!({ "message": answer["id"], "number": source["number"] }))
    };
    let fetch = |address: &Value| page.app.attachment(address.as_str().unwrap()).unwrap();
    assert!(fetch(&open(&sources[0])["picture"]["address"]).starts_with(b"\x89PNG"));
    assert_eq!(fetch(&open(&sources[1])["recording"]), sound);
}

#[test]
fn a_quick_chat_takes_its_folder_to_the_disk() {
    let (main, home) = toy();
    let mut quick = main.another_window();
    let chat = quick.call("new_quick_chat", json!({}));
    quick.go_to(chat.clone());
    quick.add_folder(&chat, &home.path().join("canal"), &[LOCK]);
    quick.call("submit_saved", json!({ "text": "When does the lock open?", "each": false }));
    assert_eq!(sources_of(&quick.next("answerEnded")["message"])[0]["name"], "lock.txt");
}
