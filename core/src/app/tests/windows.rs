//! Two windows at once.

use std::thread;

use super::*;

fn kinds(page: &Page) -> Vec<String> {
    page.events.try_iter().map(|event| event["type"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn two_windows_each_have_their_own_draft_and_are_answered_at_once() {
    let (left, _folder) = toy();
    let right = left.another_window();
    assert_ne!(left.chat, right.chat);

    let converse = |page: Page, picture: &str, colour: &str| {
        assert_eq!(page.drop_file(fixture("media").join(picture)), None);
        let draft = page.call("draft", json!({}))["attachments"].take();
        assert_eq!((draft.as_array().unwrap().len(), &draft[0]["name"]), (1, &json!(picture)));
        page.call("send", json!({ "text": "What colour is it?" }));
        while page.next("answerEnded")["message"]["chat"] != page.chat {}
        assert_eq!(page.texts(), ["What colour is it?", &format!("It is {colour}.")]);
        page
    };
    let (left, right) = thread::scope(|scope| {
        let left = scope.spawn(|| converse(left, "red-top.png", "red"));
        let right = converse(right, "blue-left.png", "blue");
        (left.join().unwrap(), right)
    });
    assert_eq!(left.call("chats", json!({ "limit": 9 })), right.call("chats", json!({ "limit": 9 })));
    assert_eq!(left.call("chats", json!({ "limit": 9 })).as_array().unwrap().len(), 2);
}

#[test]
fn a_window_hears_of_what_is_shared_and_not_of_anothers_own_doings() {
    let (left, _folder) = toy();
    left.ask("Hello!");
    let right = left.another_window();
    kinds(&left);

    left.app.drag(true);
    left.app.choose_menu_item("New Chat");
    left.call("attach_sample", json!({}));
    left.call("rename_chat", json!({ "title": "Greeting" }));
    left.call("unload_model", json!({}));
    assert_eq!(kinds(&left), ["drag", "menu", "attaching", "attached", "model"]);
    assert_eq!(kinds(&right), ["chatsChanged", "model"]);
}

#[test]
fn a_recording_belongs_to_its_window() {
    let (left, _folder) = toy();
    let right = left.another_window();
    *left.desktop.microphone.lock() = Some(0.5);
    thread::scope(|scope| {
        let (app, chat) = (left.app.clone(), left.chat.clone());
        let recording = scope.spawn(move || app.call("record", json!({ "chat": chat })));
        left.next("recording");
        right.call("end_recording", json!({ "keep": false }));
        assert!(right.attempt("record", json!({})).unwrap_err().message.contains("unplugged"));
        left.app.close();
        recording.join().unwrap().unwrap();
    });
    assert_eq!(left.call("draft", json!({}))["attachments"][0]["name"], "Recording.wav");
    assert_eq!(right.call("draft", json!({}))["attachments"], json!([]));
}

#[test]
fn an_answer_and_a_new_chats_draft_outlive_their_window() {
    let (left, _folder) = babbler();
    let mut right = left.another_window();
    right.call("send", json!({ "text": "Go on." }));
    let answering = right.chat.clone();
    right.chat = right.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
    right.call("save_draft", json!({ "text": "Half a thought" }));
    drop(right);

    left.next("answerGrew");
    left.app.call("stop", json!({ "chat": answering })).unwrap();
    assert_eq!(left.next("answerEnded")["message"]["answer"]["ending"], "stopped");
    assert_eq!(left.call("open_chat", json!({ "place": "new" }))["draft"]["text"], "Half a thought");
}
