use super::*;

fn snipped(main: &Page) -> Page {
    let mut quick = main.another_window();
    quick.go_to(quick.call("new_quick_chat", json!({})));
    let bytes = fs::read(fixture("media/red-top.png")).unwrap();
    quick.app.quick_ask(Some(Incoming::Bytes { name: "Snip.png".into(), bytes }));
    quick.next("attaching");
    quick
}

fn files_on_disk(home: &Path) -> usize {
    let entries = fs::read_dir(Home::at(home).data().join("attachments")).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().is_file()).count()
}

#[test]
fn a_snip_reaches_the_disk_only_with_its_question() {
    let (main, home) = toy();
    main.call("save_draft", json!({ "text": "My own" }));
    let quick = snipped(&main);
    quick.next("attached");
    assert_eq!(files_on_disk(home.path()), 0);
    let saved = quick.call("submit_saved", json!({ "text": "What colour is it?", "each": false }));
    assert_eq!(
        (quick.next("answerEnded")["message"]["text"].take(), files_on_disk(home.path())),
        (json!("It is red."), 1)
    );
    quick.app.call("hand_over", json!({ "chat": saved, "saves": true })).unwrap();
    assert_eq!(main.next("showChat")["chat"], saved);
    assert_eq!(main.call("draft", json!({})), json!({ "text": "My own", "attachments": [] }));
}

#[test]
fn a_question_that_is_refused_stays_in_memory() {
    let (main, home) = toy();
    let quick = snipped(&main);
    let refusal = quick.attempt("submit_saved", json!({ "text": "Hello! ".repeat(100_000), "each": false }));
    assert_eq!((refusal.unwrap_err().code, files_on_disk(home.path())), (ErrorCode::ContextFull, 0));
    assert_eq!(quick.call("draft", json!({}))["attachments"][0]["name"], "Snip.png");
}
