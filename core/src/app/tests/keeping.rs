//! Nothing typed, recorded or queued is dropped.

use std::thread::{self, JoinHandle};

use bezel_test_hub::until;
use tempfile::TempDir;

use super::*;

impl Page {
    pub(super) fn unsent(&self) -> Value {
        self.call("unsent", json!({}))
    }

    pub(super) fn submit(&self, text: &str) -> Result<Value, Error> {
        self.attempt("submit", json!({ "text": text, "each": false }))
    }

    pub(super) fn change_editor(&self, message: &Value, change: &str) {
        self.call("change_editor", json!({ "message": message, "change": change }));
    }

    /// The last of the files is not even copied until [`Page::read_on`].
    pub(super) fn drop_slowly(&self, paths: &[PathBuf]) {
        let name = paths.last().unwrap().file_name().unwrap().to_str().unwrap();
        self.desktop.stalled.lock().push(name.into());
        self.app.receive(paths.iter().cloned().map(Incoming::Path).collect());
        while self.next("attaching")["name"] != name {}
    }

    pub(super) fn read_on(&self) {
        self.desktop.stalled.lock().clear();
    }

    /// Returns once the page has been told of some sound.
    pub(super) fn begin_recording(&self, level: f32) -> JoinHandle<()> {
        *self.desktop.microphone.lock() = Some(level);
        self.events.try_iter().for_each(drop);
        let (app, chat) = (self.app.clone(), self.chat.clone());
        let recording = thread::spawn(move || drop(app.call("record", json!({ "chat": chat })).unwrap()));
        self.next("recording");
        recording
    }

    /// The next start after a kill now, in the same chat. It runs on a copy, since threads cannot be killed.
    pub(super) fn after_a_kill(&self) -> (Self, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let store = self.services().chats.store().unwrap();
        copy_folder(self.services().home.data(), Home::at(folder.path()).data());
        drop(store);
        self.read_on();
        self.app.close();

        let model = self.services().models.current().unwrap().path.unwrap();
        self.services().models.unload();
        let (desktop, events) = Desktop::new();
        let app = App::open(Home::at(folder.path()), desktop.clone(), model.to_str());
        let page = Self { app, desktop, events, chat: self.chat.clone() };
        page.await_model();
        page.reopen();
        (page, folder)
    }

    /// Returns once no file is on its way.
    pub(super) fn reopen(&self) -> Value {
        let opened = self.call("open_chat", json!({ "place": { "chat": self.chat } }));
        until(|| (!self.unsent().to_string().contains("\"ticket\"")).then_some(()));
        opened
    }

    fn staged_count(&self) -> usize {
        fs::read_dir(self.services().home.data().join("attachments/incoming")).map_or(0, Iterator::count)
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else if entry.file_name() != "chats.db-shm" {
            // A temporary file may be gone by now.
            fs::copy(entry.path(), to.join(entry.file_name())).ok();
        }
    }
}

pub(super) fn names(holder: &Value) -> Vec<&str> {
    holder["attachments"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn a_message_waits_for_its_files_and_goes_whole_from_a_chat_that_was_left() {
    let (page, _folder) = toy();
    page.ask("Hello!");
    page.drop_slowly(&[fixture("media/red-top.png")]);
    page.submit("What colour is it?").unwrap();
    page.submit("Thank you.").unwrap();
    assert_eq!(page.unsent()["queue"][0]["files"]["arriving"][0]["name"], "red-top.png");
    page.call("open_chat", json!({ "place": "new" }));
    page.read_on();
    page.next("answerEnded");
    page.next("answerEnded");
    let messages = page.messages();
    assert_eq!([&messages[2]["text"], &messages[4]["text"]], ["What colour is it?", "Thank you."]);
    assert_eq!((names(&messages[2]), names(&messages[4])), (vec!["red-top.png"], vec![]));
    assert_eq!(page.unsent()["queue"], json!([]));
}

#[test]
fn a_message_whose_file_is_refused_is_held_with_those_after_it() {
    let (page, _folder) = toy();
    page.drop_slowly(&[fixture("media/red-top.png"), fixture("media/claims-900-megapixels.png")]);
    page.submit("First").unwrap();
    page.submit("Second").unwrap();
    page.read_on();
    page.reopen();
    let queue = page.unsent()["queue"].take();
    assert!(queue[0]["held"].as_str().unwrap().contains("claims-900-megapixels.png is too large"));
    assert_eq!(queue[1]["held"], "The message before this was not sent.");

    page.call("save_draft", json!({ "text": "Third" }));
    assert_eq!(page.call("take_back", json!({ "queued": queue[0]["id"] })), "First");
    let draft = page.call("draft", json!({}));
    assert_eq!((&draft["text"], names(&draft)), (&json!("First\n\nThird"), vec!["red-top.png"]));
    assert!(page.texts().is_empty());
}

#[test]
fn files_that_a_kill_cut_short_are_read_at_the_next_start_or_named() {
    let (page, folder) = toy();
    let [copied, in_place, gone] =
        ["copied.png", "in place.png", "gone.png"].map(|name| folder.path().join(name));
    for path in [&copied, &in_place, &gone] {
        fs::copy(fixture("media/red-top.png"), path).unwrap();
    }
    page.drop_slowly(&[copied.clone(), in_place]);
    page.submit("Kept").unwrap();
    page.drop_slowly(std::slice::from_ref(&gone));
    page.submit("Short of a file").unwrap();
    fs::remove_file(copied).and(fs::remove_file(gone)).unwrap();

    let (page, _folder) = page.after_a_kill();
    let queue = page.unsent()["queue"].take();
    assert_eq!(names(&queue[0]["files"]), ["copied.png", "in place.png"]);
    assert_eq!(queue[0]["held"], "Bezel closed before this was sent.");
    assert_eq!(queue[1]["held"], "Bezel closed before it had copied gone.png. Attach it again.");
    assert_eq!(page.staged_count(), 0);
    page.answer_to("send_queued", json!({ "queued": queue[0]["id"] }));
    assert_eq!(names(&page.messages()[0]).len(), 2);
}

#[test]
fn a_stop_holds_the_queue_even_on_a_read_only_disk() {
    let (page, _folder) = babbler();
    page.submit("Go on.").unwrap();
    page.submit("And then?").unwrap();
    assert_eq!(page.unsent()["queue"][0]["held"], Value::Null);
    page.services().chats.pragma("query_only = ON");
    page.call("stop", json!({}));
    page.services().chats.pragma("query_only = OFF");
    until(|| page.services().queue.served.lock().is_empty().then_some(()));
    assert_eq!(page.unsent()["queue"][0]["held"], "You stopped before this was sent.");
    assert_eq!(page.texts().len(), 2);
}

#[test]
fn a_message_loads_the_model_that_it_waits_for() {
    let (page, _folder) = toy();
    page.call("unload_model", json!({}));
    page.submit("Thank you.").unwrap();
    assert_eq!(page.next("answerEnded")["message"]["text"], "You are welcome.");
}

#[test]
fn an_edit_has_its_own_files_and_outlasts_a_discard_and_a_kill() {
    let (page, _folder) = toy();
    page.drop_file(fixture("media/red-top.png"));
    page.ask("What colour is it?");
    let asked = page.messages().remove(0);
    let question = &asked["id"];
    page.change_editor(question, "open");
    page.change_editor(question, "close");
    assert_eq!(page.unsent()["edits"], json!([]), "nothing was changed");

    page.change_editor(question, "open");
    page.call("detach", json!({ "attachment": page.unsent()["edits"][0]["files"]["attachments"][0]["id"] }));
    page.call("attach_to", json!({ "edited": question }));
    page.drop_file(fixture("media/blue-left.png"));
    page.call("save_edit", json!({ "message": question, "text": "What do you see?" }));
    page.call("attach_again", json!({ "attachment": asked["attachments"][0]["id"] }));
    page.change_editor(question, "discard");
    assert_eq!(page.unsent()["edits"], json!([]));
    page.change_editor(question, "restore");

    let (page, _folder) = page.after_a_kill();
    let edit = page.unsent()["edits"][0].take();
    assert_eq!((&edit["open"], names(&edit["files"])), (&json!(true), vec!["blue-left.png"]));
    let answer = page.answer_to("edit", json!({ "message": question, "text": edit["text"] }));
    assert_eq!(answer["text"], "I see a blue shape on the left.");
    let unsent = page.unsent();
    assert_eq!((&unsent["edits"], names(&unsent["draft"])), (&json!([]), vec!["red-top.png"]));
}

#[test]
fn a_recording_outlasts_a_discard_and_a_kill_and_only_a_purge_erases_it() {
    let (page, _folder) = toy();
    for command in ["purge_recording", "restore_recording"] {
        let recording = page.begin_recording(0.5);
        page.call("end_recording", json!({ "keep": false }));
        recording.join().unwrap();
        assert_eq!((names(&page.unsent()["draft"]).len(), page.staged_count()), (0, 1));
        page.call(command, json!({}));
        assert_eq!(page.staged_count(), 0);
    }
    page.begin_recording(0.25);
    let seen = page.next("recording")["seconds"].as_f64().unwrap();
    let (page, _folder) = page.after_a_kill();
    let draft = page.unsent()["draft"].take();
    assert_eq!(names(&draft), ["Recording.wav"; 2]);
    assert!(draft["attachments"][1]["file"]["seconds"].as_f64().unwrap() > seen - 0.001);
}

#[test]
fn a_temporary_chat_is_kept_with_its_queue_and_its_edits() {
    let (mut page, _folder) = toy();
    page.go_to(page.call("new_temporary_chat", json!({})));
    let answer = page.ask("Hello!")["id"].take();
    page.change_editor(&answer, "open");
    page.call("save_edit", json!({ "message": answer, "text": "Changed" }));
    page.drop_slowly(&[fixture("media/red-top.png")]);
    page.submit("Queued").unwrap();
    assert_eq!(page.attempt("keep_chat", json!({})).unwrap_err().code, ErrorCode::Busy);
    page.read_on();
    page.reopen();
    page.go_to(page.call("keep_chat", json!({})));

    let (page, _folder) = page.after_a_kill();
    let unsent = page.unsent();
    let (edit, queued) = (&unsent["edits"][0], &unsent["queue"][0]);
    assert_eq!((&edit["message"], &edit["text"]), (&page.messages()[1]["id"], &json!("Changed")));
    assert_eq!((&queued["text"], names(&queued["files"])), (&json!("Queued"), vec!["red-top.png"]));
    let sent = page.answer_to("send_queued", json!({ "queued": queued["id"] }));
    assert_eq!(sent["answer"]["error"], Value::Null);
}

#[test]
fn a_long_paste_comes_back_exactly_and_is_never_converted() {
    let (page, _folder) = toy();
    for source in [
        "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>",
        "<!doctype html><html><p>Hi</p></html>",
    ] {
        assert!(page.attempt("attach_text", json!({ "text": source })).is_err(), "{source}");
    }
    let text = "  <b>\r\n\t“ä” <|image|> 北京 ".repeat(300);
    page.call("attach_text", json!({ "text": text }));
    let attachment = page.unsent()["draft"]["attachments"][0]["id"].take();
    assert_eq!(page.call("pasted_text", json!({ "attachment": attachment })), text);
}

#[test]
fn a_version_comes_back_with_the_branch_that_it_had_and_a_glance_changes_nothing() {
    let (page, _folder) = toy();
    page.ask("Hello!");
    let older = page.ask("Thank you.")["id"].take();
    let [first, _, second, _] =
        <[Value; 4]>::try_from(page.messages()).unwrap().map(|mut it| it["id"].take());
    let newer = page.answer_to("edit", json!({ "message": second, "text": "Who are you?" }))["id"].take();
    let other = page.answer_to("edit", json!({ "message": first, "text": "Hi" }))["id"].take();
    let last = || page.messages().pop().unwrap()["id"].take();
    for leaf in [&older, &newer, &older] {
        for message in [leaf, &other, &first] {
            page.call("show_version", json!({ "message": message }));
        }
        assert_eq!(last(), *leaf);
    }

    let opened = page.call("open_chat", json!({ "place": { "glance": newer } }));
    assert_eq!([&opened["detour"], &opened["page"]["messages"][3]["id"]], [&newer; 2]);
    assert_eq!((last(), page.reopen()["detour"].take()), (older, Value::Null));
}

#[test]
fn the_chat_the_place_and_the_sidebar_are_as_they_were_left() {
    let (mut page, _folder) = toy();
    let bookmark = json!({ "message": page.ask("Hello!")["id"], "top": -12.5 });
    let first = page.chat.clone();
    page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
    page.call("keep_place", json!({}));
    page.ask("Thank you.");
    page.app.call("keep_place", json!({ "chat": first, "bookmark": bookmark })).unwrap();
    page.call("keep_sidebar", json!({ "shown": false }));

    let (page, _folder) = page.after_a_kill();
    let opened = page.call("open_chat", json!({ "place": "latest" }));
    assert_eq!([&opened["chat"]["id"], &opened["bookmark"]], [&first, &bookmark]);
    assert_eq!(page.call("start", json!({}))["sidebar"], false);
}
