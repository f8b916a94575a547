//! An answer while the disk refuses to take it.

use bezel_test_hub::until;

use super::*;

#[test]
fn an_answer_that_cannot_be_saved_goes_on_and_is_saved_when_the_disk_allows() {
    let (page, folder) = babbler();
    page.call("send", json!({ "text": "Go on." }));
    page.next("answerGrew");
    page.services().chats.pragma("query_only = ON");
    assert_eq!(page.next("failed")["failure"]["code"], "readOnly");
    page.next("answerGrew");
    page.call("stop", json!({}));
    let ended = page.next("answerEnded")["message"].take();
    assert_eq!(ended["answer"]["ending"], "stopped");
    assert_eq!(page.messages()[1], ended, "it can be read meanwhile");

    let db = rusqlite::Connection::open(folder.path().join("data/chats.db")).unwrap();
    let saved_ending = || db.query_row("SELECT ending FROM answers", [], |row| row.get(0)).unwrap();
    assert_eq!(saved_ending(), None::<String>);
    page.services().chats.pragma("query_only = OFF");
    assert_eq!(until(saved_ending), "stopped");
    assert_eq!(page.messages()[1], ended);
}

#[test]
fn a_model_loads_although_the_settings_cannot_be_saved() {
    let (page, folder) = toy();
    let settings = folder.path().join("data/settings.json");
    fs::remove_file(&settings).unwrap();
    fs::create_dir_all(settings.join("in the way")).unwrap();
    page.switch_to("edge");
    assert_eq!(page.call("start", json!({}))["model"]["state"]["kind"], "ready");
}

#[test]
fn after_closing_a_copy_of_the_database_alone_has_the_last_chat() {
    let (page, folder) = toy();
    page.ask("Thank you.");
    page.app.close();
    fs::copy(folder.path().join("data/chats.db"), folder.path().join("copy.db")).unwrap();
    let copy = rusqlite::Connection::open(folder.path().join("copy.db")).unwrap();
    assert_eq!(copy.query_row("SELECT ending FROM answers", [], |row| row.get(0)), Ok("finished".to_owned()));
}
