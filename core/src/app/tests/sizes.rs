//! What the window is told of things that are large: which does not fit, and how long one will take.

use super::*;

fn attach(page: &Page, name: &str, words: usize) {
    page.app.receive(vec![Incoming::Bytes { name: name.into(), bytes: "Hello! ".repeat(words).into() }]);
    assert_eq!(page.next("attached")["refusal"], Value::Null);
}

#[test]
fn too_long_names_the_part_that_is_large() {
    let (mut page, _folder) = toy();
    page.set(json!({ "context": 64 }));
    page.await_model();
    let begins = |page: &Page, text: &str, start: &str| {
        let refusal = page.attempt("send", json!({ "text": text })).unwrap_err();
        assert!(refusal.code == ErrorCode::ContextFull && refusal.message.starts_with(start), "{refusal}");
        assert_eq!(page.call("measure", json!({ "text": text }))["refusal"], refusal.message);
    };
    for (words, start) in [(80, "The system prompt takes "), (9000, "The system prompt takes far too many")] {
        page.set(json!({ "context": 64, "systemPrompt": "Hello! ".repeat(words) }));
        begins(&page, "Hi", start);
    }
    page.set(json!({ "context": 64, "systemPrompt": "Be brief." }));
    attach(&page, "a.txt", 90);
    page.read_whole(&page.chat);
    begins(&page, "Hi", "a.txt takes ");
    attach(&page, "b.txt", 100);
    page.read_whole(&page.chat);
    begins(&page, "Hi", "The 2 files, of which b.txt is the largest, take ");
    begins(&page, &"Hello! ".repeat(400), "This message takes ");

    let project = page.call("add_project", json!({ "name": "Thesis" }))["id"].take();
    let notes = Incoming::Bytes { name: "notes.txt".into(), bytes: "Hello! ".repeat(90).into() };
    page.app.session.attach(project.as_i64().unwrap(), vec![notes]).unwrap();
    page.read_whole(&project);
    page.go_to(page.call("new_chat_in", json!({ "project": project })));
    begins(&page, "Hi", "The project’s files take ");
}

#[test]
fn a_large_file_and_a_long_wait_are_foretold_by_a_speed_that_outlasts_a_restart() {
    let (page, folder) = toy();
    page.set(json!({ "answerLimit": 1 }));
    let time_of_last = |page: &Page| {
        let draft = page.call("draft", json!({}));
        let attachment = &draft["attachments"].as_array().unwrap().last().unwrap()["id"];
        page.call("reading_time", json!({ "attachment": attachment }))
    };
    attach(&page, "small.txt", 5);
    assert_eq!(time_of_last(&page), Value::Null);
    attach(&page, "large.txt", 750);
    assert!(time_of_last(&page).is_u64());
    page.call("unload_model", json!({}));
    drop(page);

    // As if this machine read one token a second.
    let path = Home::at(folder.path()).cache().join("speeds.json");
    let read = || serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap();
    let mut speeds = read();
    let key = speeds.as_object().unwrap().keys().next().unwrap().clone();
    speeds[&key]["text"] = json!({ "amount": 1, "seconds": 1 });
    fs::write(&path, speeds.to_string()).unwrap();

    let page = Page::open(folder.path(), "toy");
    assert!(time_of_last(&page).as_u64().unwrap() >= 1500);
    for attached in page.call("draft", json!({}))["attachments"].as_array().unwrap() {
        page.call("detach", json!({ "attachment": attached["id"] }));
    }
    page.set(json!({ "answerLimit": 1 }));
    page.call("send", json!({ "text": "Thank you. ".repeat(100) }));
    assert!(page.next("answerWaits")["secondsLeft"].as_u64().unwrap() >= 200);
    page.next("answerEnded");
    assert!(read()[&key]["text"]["amount"].as_f64().unwrap() >= 200.0);
}
