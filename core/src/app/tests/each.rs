use super::*;

#[test]
fn each_file_gets_its_own_answer_and_the_chat_goes_on_from_one() {
    let (page, _folder) = toy();
    for name in ["red-top.png", "blue-left.png", "yellow-bottom.webp"] {
        page.drop_file(fixture("media").join(name));
    }
    let rows_after = |command: &str, arguments: Value| {
        page.call(command, arguments);
        (0..3).for_each(|_| drop(page.next("answerEnded")));
        page.call("rows", json!({ "question": page.messages()[0]["id"] }))
    };
    page.set(json!({ "answerLimit": 1 }));
    let rows = rows_after("ask_each", json!({ "text": "What colour is it?" }));
    assert_eq!(rows[2]["answer"]["answer"]["ending"], "length");

    page.set(json!({}));
    let rows = rows_after("resume_each", json!({ "question": rows[0]["question"]["id"] }));
    assert_eq!(
        [0, 1, 2].map(|row| &rows[row]["answer"]["text"]),
        ["It is red.", "It is blue.", "It is yellow."]
    );

    page.call("show_version", json!({ "message": rows[1]["answer"]["id"] }));
    assert_eq!(page.ask("Where is it?")["text"], "It is on the left.");
}

#[test]
fn a_file_that_does_not_fit_costs_only_its_own_row() {
    let (page, folder) = toy();
    page.set(json!({ "context": 256 }));
    page.await_model();
    fs::write(folder.path().join("long.txt"), "Hello! ".repeat(500)).unwrap();
    page.drop_file(folder.path().join("long.txt"));
    page.read_whole(&page.chat);
    page.drop_file(fixture("media/red-top.png"));
    for command in ["ask_each", "resume_each"] {
        let question = page.messages().first().map(|message| message["id"].clone());
        page.call(command, json!({ "text": "What colour is it?", "question": question }));
        page.next("answerEnded");
        if question.is_none() {
            page.next("answerEnded");
        }
        let rows = page.call("rows", json!({ "question": page.messages()[0]["id"] }));
        let failed = &rows[0]["answer"]["answer"];
        assert_eq!([&failed["ending"], &failed["errorCode"]], ["failed", "contextFull"]);
        assert_eq!(rows[1]["answer"]["text"], "It is red.");
    }
}
