use super::*;

fn message(uuid: &str, parent: &str, sender: &str, content: Value) -> Value {
    let minute = uuid.len();
    json!({
        "uuid": uuid, "parent_message_uuid": parent, "sender": sender, "text": "The blocks, run together",
        "content": content, "created_at": format!("2025-01-01T01:0{minute}:00.250000+01:00"),
    })
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[test]
fn branches_blocks_and_documents_are_kept() {
    let fixture = Fixture::new();
    let mut question =
        message("q", "00000000-0000-4000-8000-000000000000", "human", json!([text("Read it")]));
    question["attachments"] = json!([{ "file_name": "tides.pdf", "extracted_content": "High at six." }]);
    question["files"] = json!([{ "file_name": "tides.pdf" }, { "file_name": "beach.png" }]);
    let blocks = json!([
        { "type": "thinking", "thinking": "Hm.",
          "start_timestamp": "2025-01-01T00:00:00Z", "stop_timestamp": "2025-01-01T00:00:02Z" },
        { "type": "tool_use", "name": "repl", "input": { "code": "6" } },
        { "type": "tool_result", "content": [text("6")], "is_error": false },
        { "type": "token_budget" },
        text("At "),
        text("six."),
    ]);
    let messages = [
        question,
        message("a1", "q", "assistant", json!([text("No.")])),
        message("a22", "q", "assistant", blocks),
    ];
    let export = json!([
        { "uuid": "c", "name": "Tides", "updated_at": "2025-01-02T00:00:00Z", "chat_messages": messages },
        { "uuid": "deleted", "name": "", "chat_messages": [{ "uuid": "x", "sender": "human", "text": "" }] },
    ]);
    let imported = Imported { added: 1, missing_files: vec!["beach.png".into()], ..Imported::default() };
    assert_eq!(fixture.import_json(export.clone()), imported);
    assert_eq!(counts(&fixture.import_json(export)), [0, 0, 1]);
    assert_eq!(fixture.shown(), ["Read it", "At six. /2"]);

    let [question, answer] = &fixture.branch()[..] else { panic!("not one turn") };
    assert_eq!((question.created, fixture.list()[0].updated), (1_735_689_660_250, 1_735_776_000_000));
    let [document, _picture] = &question.attachments[..] else { panic!("not two files") };
    assert_eq!(fs::read(fixture.files.original(&document.file.hash).unwrap()).unwrap(), b"High at six.");
    let result = Part::ToolResult { call: "1".into(), text: "6".into(), is_error: false, files: Vec::new() };
    assert_eq!((answer.parts.len(), &answer.parts[2]), (4, &result));
    let about = answer.answer.as_ref().unwrap();
    assert_eq!((about.model.as_str(), about.thought.as_str(), about.thought_ms), ("Claude", "Hm.", 2000));
}

#[test]
fn an_early_conversation_is_a_plain_list_and_may_be_a_file_of_its_own() {
    let fixture = Fixture::new();
    let turns = [("human", "Hi"), ("human", "Hello?"), ("assistant", "Yes"), ("assistant", "Hello!")];
    let messages = turns.map(|(sender, text)| json!({ "uuid": text, "sender": sender, "text": text }));
    fixture.import_json(json!({ "uuid": "c", "name": "", "chat_messages": messages }));
    assert_eq!(fixture.shown(), ["Hi", "", "Hello?", "Hello! /2"]);
    assert_eq!(fixture.list()[0].title.as_deref(), Some("Hi"));
}
