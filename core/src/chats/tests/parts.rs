//! Answers with every kind of part.

use serde_json::json;

use super::*;

fn every_kind(picture: &str) -> Parts {
    let parts = json!([
        { "type": "thought", "text": "Ponder first." },
        { "type": "sources", "sources": [
            { "number": 1, "name": "<b>tides</b>.pdf", "heading": "Neap\n# tides", "page": 3, "text": "<img src=x> ebb" },
            { "number": 2, "name": "talk.wav", "path": "/talks/talk.wav", "seconds": 75.5, "text": "flood" },
        ] },
        { "type": "text", "text": "Let me look" },
        { "type": "toolCall", "id": "1", "name": "get_*weather*", "server": "sky", "arguments": "{\"city\": \"Oslo\"}" },
        { "type": "toolResult", "call": "1", "text": "```\n# drizzle\u{0}", "files": [picture] },
        { "type": "toolResult", "call": "2", "text": "Refused.", "isError": true },
        { "type": "thought", "text": " Again." },
        { "type": "text", "text": "It is **wet** [1]." },
    ]);
    serde_json::from_value(parts).unwrap()
}

/// A chat whose answer has every kind of part and a tool's picture, and then failed.
fn rich_answer(store: &Store) -> Message {
    let chat = store.blank_chat(&[]).unwrap();
    let id = store.turn(chat, None, "Weather?", "");
    let picture = store.attach_bytes(chat, "map.png", b"map");
    store.link(chat, Some(id), "map.png", &picture.file.hash, None, None).unwrap();
    store.detach(picture.id).unwrap();
    let answer = Answer {
        model: "toy".into(),
        ending: Some(Ending::Failed),
        error: Some("No room.".into()),
        error_code: Some(ErrorCode::OutOfMemory),
        ..Answer::default()
    };
    store.save_answer(id, &every_kind(&picture.file.hash), &answer).unwrap();
    store.message(id).unwrap()
}

#[test]
fn text_and_thought_join_only_a_last_part_of_their_own_kind() {
    let mut parts = Parts::default();
    for (thought, text) in [("a", ""), ("b", "c"), ("", "d"), ("e", "")] {
        parts.push_thought(thought);
        parts.push_text(text);
    }
    let expected = json!([
        { "type": "thought", "text": "ab" }, { "type": "text", "text": "cd" }, { "type": "thought", "text": "e" },
    ]);
    assert_eq!(json!(parts), expected);
    assert_eq!((parts.thought(), parts.text()), ("abe".into(), "cd".into()));
}

#[test]
fn every_kind_of_part_survives_a_restart_and_an_archive() {
    let Fixture { store, home, folder } = fixture();
    let saved = rich_answer(&store);
    let picture = &saved.attachments[0].file.hash;
    assert_eq!(saved.parts, every_kind(picture));
    let released_fields = json!(saved);
    assert_eq!(released_fields["text"], "Let me lookIt is **wet** [1].");
    assert_eq!(released_fields["answer"]["thought"], "Ponder first. Again.");
    assert_eq!(released_fields["answer"]["errorCode"], "outOfMemory");
    drop(store);

    let (store, there) = (Store::open(&home).unwrap(), fixture());
    assert_eq!(store.message(saved.id).unwrap(), saved);
    store.export_file(&folder.path().join("chats.zip"));
    there.store.import_file(&folder.path().join("chats.zip")).unwrap();
    let imported = there.store.message(saved.id).unwrap();
    assert_eq!((imported.parts, imported.answer), (saved.parts, saved.answer));
    assert!(there.store.files.is_intact(picture));
}

#[test]
fn an_error_code_from_a_later_version_costs_only_itself() {
    let answer: Answer = serde_json::from_value(json!({ "error": "Oh.", "errorCode": "unheardOf" })).unwrap();
    assert_eq!((answer.error.as_deref(), answer.error_code), (Some("Oh."), None));
}

#[test]
fn search_looks_through_every_part_but_thoughts() {
    let Fixture { store, folder: _folder, .. } = fixture();
    rich_answer(&store);
    for word in ["tides", "ebb", "flood", "look", "get", "oslo", "drizzle", "wet"] {
        assert_eq!(store.found(word).len(), 1, "{word}");
    }
    for word in ["ponder", "lookit", "toolCall"] {
        assert_eq!(store.found(word), [""; 0], "{word}");
    }
}

#[test]
fn markdown_has_every_part_and_fences_what_tools_and_files_said() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let blocks = [
        "# T",
        "## toy",
        "*Attached: map.png*",
        "> **Thought**\n>\n> Ponder first.",
        "**Sources**",
        r"\[1\] \<b\>tides\</b\>.pdf, page 3, Neap # tides",
        "```text\n<img src=x> ebb\n```",
        r"\[2\] talk.wav, at 1:15",
        "```text\nflood\n```",
        "Let me look",
        r"**Tool call:** get\_\*weather\*",
        "```json\n{\"city\": \"Oslo\"}\n```",
        "**Tool result**",
        "````text\n```\n# drizzle\0\n````",
        "**Tool error**",
        "```text\nRefused.\n```",
        "> **Thought**\n>\n> Again.",
        "It is **wet** [1].\n",
    ];
    assert_eq!(markdown::document("T", &[rich_answer(&store)]), blocks.join("\n\n"));
}

#[test]
fn saving_a_growing_answer_does_not_write_its_earlier_parts_again() {
    let Fixture { store, home, folder: _folder } = fixture();
    let id = store.turn(store.blank_chat(&[]).unwrap(), None, "q", "");
    let result = json!([{ "type": "toolResult", "call": "1", "text": "x".repeat(1 << 20) }]);
    let mut parts: Parts = serde_json::from_value(result).unwrap();
    parts.push_thought(&"y".repeat(1 << 20));
    store.save_answer(id, &parts, &Answer::default()).unwrap();
    for _ in 0..3 {
        database::checkpoint(&store.db.borrow()).unwrap();
        parts.push_text("more ");
        store.save_answer(id, &parts, &Answer::default()).unwrap();
        let written = fs::metadata(home.data().join(database::WAL)).unwrap().len();
        assert!((1..40_000).contains(&written), "{written} bytes");
    }
    assert!(store.message(id).unwrap().parts == parts);

    let shorter = Parts::from_thought_and_text("", "other");
    store.save_answer(id, &shorter, &Answer::default()).unwrap();
    assert_eq!(store.message(id).unwrap().parts, shorter);
}

#[test]
fn only_open_calls_are_failed_and_only_the_thought_after_the_last_result_is_dropped() {
    let call =
        |id: &str| Part::ToolCall { id: id.into(), name: "f".into(), server: None, arguments: "{}".into() };
    let failed = |id: &str, text: &str| Part::ToolResult {
        call: id.into(),
        text: text.into(),
        is_error: true,
        files: vec![],
    };
    let first = vec![Part::Thought { text: "Hm.".into() }, call("1"), call("2"), failed("1", "no")];
    let mut parts = Parts::from(first.clone());
    parts.fail_open_calls("closed");
    parts.push_thought("Done.");
    parts.push_text("Done.");
    parts.drop_last_thought();
    assert_eq!(parts[..], [first, vec![failed("2", "closed"), Part::Text { text: "Done.".into() }]].concat());
}
