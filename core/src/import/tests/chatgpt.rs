use super::*;

/// Each node is an id, its parent's, and its message. They are a second apart.
fn conversation(current: &str, nodes: &[(&str, &str, Value)]) -> Value {
    let mut mapping = json!({ "root": { "id": "root", "parent": null, "message": null } });
    for (second, (id, parent, message)) in nodes.iter().enumerate() {
        mapping[*id] = json!({ "id": id, "parent": parent, "message": message });
        mapping[*id]["message"]["create_time"] = json!(1_700_000_000.5 + second as f64);
    }
    json!([{
        "conversation_id": "c", "title": "Tides", "create_time": 1_700_000_000.5,
        "update_time": 1_700_000_000 + nodes.len(), "current_node": current, "mapping": mapping,
    }])
}

fn message(role: &str, content: Value, metadata: Value) -> Value {
    json!({ "author": { "role": role }, "recipient": "all", "content": content, "metadata": metadata })
}

fn says(role: &str, text: &str) -> Value {
    message(role, json!({ "content_type": "text", "parts": [text] }), json!({ "model_slug": "gpt-4o" }))
}

fn picture(pointer: &str) -> Value {
    json!({ "content_type": "image_asset_pointer", "asset_pointer": pointer })
}

#[test]
fn branches_and_dates_are_kept_and_a_later_export_adds_only_what_is_new() {
    let fixture = Fixture::new();
    let mut nodes = vec![
        ("system", "root", says("system", "")),
        ("about", "system", message("user", json!({ "content_type": "user_editable_context" }), json!({}))),
        ("q1", "about", says("user", "When is high tide?")),
        ("z", "q1", says("assistant", "At six.")),
        ("a", "q1", says("assistant", "At seven.")),
        ("q2", "z", says("user", "And low?")),
        ("a2", "q2", says("assistant", "At noon.")),
        ("edited", "z", says("user", "And the low one?")),
    ];
    assert_eq!(counts(&fixture.import_json(conversation("a2", &nodes))), [1, 0, 0]);
    assert_eq!(fixture.shown(), ["When is high tide?", "At six. /2", "And low? /2", "At noon."]);
    let (chat, answer) = (fixture.list().remove(0), fixture.branch().remove(1));
    assert_eq!((chat.title.unwrap().as_str(), chat.updated), ("Tides", 1_700_000_008_000));
    assert_eq!((answer.created, answer.versions[0]), (1_700_000_003_500, answer.id));
    assert_eq!(answer.answer.unwrap().model, "gpt-4o");
    assert_eq!(counts(&fixture.import_json(conversation("a2", &nodes))), [0, 0, 1]);

    nodes.push(("q3", "a2", says("user", "Thanks")));
    assert_eq!(counts(&fixture.import_json(conversation("q3", &nodes))), [0, 1, 0]);
    assert_eq!(fixture.shown()[1..], ["At six. /2", "And low? /2", "At noon.", "Thanks", ""]);
    assert_eq!(fixture.branch().remove(5).answer.unwrap().ending, Some(Ending::Interrupted));
}

#[test]
fn thoughts_tools_and_citations_become_the_parts_of_one_answer() {
    let fixture = Fixture::new();
    let thoughts =
        json!({ "content_type": "thoughts", "thoughts": [{ "summary": "Plan", "content": "Add." }] });
    let recap = json!({ "content_type": "reasoning_recap", "content": "Thought for 4s" });
    let mut call = message("assistant", json!({ "content_type": "code", "text": "1 + 1" }), json!({}));
    call["recipient"] = json!("python");
    let cite = "\u{E200}cite\u{E202}turn0search1\u{E201}";
    let text =
        format!("Two in \u{E200}entity\u{E202}[\"city\",\"Oslo\"]\u{E201}. {cite}\u{E200}i\u{E202}x\u{E201}");
    let mut answer = says("assistant", &text);
    answer["metadata"]["content_references"] = json!([{ "matched_text": " ", "alt": "" }, { "matched_text": cite, "alt": "([Sums](https://a.example))" }]);
    let nodes = [
        ("q", "root", says("user", "Add")),
        ("thought", "q", message("assistant", thoughts, json!({}))),
        ("recap", "thought", message("assistant", recap, json!({ "finished_duration_sec": 4 }))),
        ("call", "recap", call),
        (
            "result",
            "call",
            message("tool", json!({ "content_type": "execution_output", "text": "2" }), json!({})),
        ),
        ("a", "result", answer),
        ("more", "a", says("assistant", "Anything else?")),
    ];
    fixture.import_json(conversation("more", &nodes));
    let answer = fixture.branch().remove(1);
    let parts = [
        Part::Thought { text: "Plan\n\nAdd.".into() },
        Part::ToolCall { id: "call".into(), name: "python".into(), server: None, arguments: "1 + 1".into() },
        Part::ToolResult { call: "call".into(), text: "2".into(), is_error: false, files: Vec::new() },
        Part::Text { text: "Two in Oslo. ([Sums](https://a.example))\n\nAnything else?".into() },
    ];
    assert_eq!((&answer.parts[..], answer.answer.unwrap().thought_ms), (&parts[..], 4000));
}

#[test]
fn pictures_come_from_the_zip_or_the_folder_even_for_chats_that_were_imported_without() {
    let asked =
        json!({ "content_type": "multimodal_text", "parts": [picture("file-service://file-Ab"), "Redraw"] });
    let uploads = json!([{ "id": "file-Ab", "name": "mine.png" }, { "id": "secrets", "name": "gone.pdf" }]);
    let drawn = json!({ "content_type": "multimodal_text", "parts": [picture("sediment://file_00f")] });
    let nodes = [
        ("q", "root", message("user", asked, json!({ "attachments": uploads }))),
        ("a", "q", message("tool", drawn, json!({}))),
    ];
    let list = conversation("a", &nodes).to_string();
    let entries: [(&str, &[u8]); 5] = [
        ("conversations.json", list.as_bytes()),
        ("file-AbC.dat", b"Another file"),
        ("file-Ab-mine.png", PICTURE),
        ("user-1/file_00f-7.png", PICTURE),
        ("secrets.txt", b"Not the export's"),
    ];
    for is_zipped in [true, false] {
        let fixture = Fixture::new();
        let alone = fixture.write("conversations.json", &list);
        assert_eq!(fixture.import(&alone).unwrap().missing_files, ["mine.png", "gone.pdf", "Picture"]);
        let whole = if is_zipped {
            fixture.zip(&entries)
        } else {
            entries.map(|(name, bytes)| fixture.write(name, bytes))[0].clone()
        };
        assert_eq!(fixture.import(&whole).unwrap().missing_files, ["gone.pdf"]);

        let branch = fixture.branch();
        assert_eq!(fixture.shown(), ["Redraw", ""]);
        assert_eq!(branch.iter().map(|message| message.attachments.len()).collect::<Vec<_>>(), [2, 1]);
        for message in branch {
            let file = &message.attachments[0].file;
            assert!(file.mime == "image/png" && file.width.is_some());
            assert_eq!(fs::read(fixture.files.original(&file.hash).unwrap()).unwrap(), PICTURE);
        }
    }
}
