use super::*;

fn measure(page: &Page, text: &str) -> (u64, u64) {
    let usage = page.call("measure", json!({ "text": text }));
    (usage["tokens"].as_u64().unwrap(), usage["unseen"].as_u64().unwrap())
}

#[test]
fn the_meter_counts_attachments_before_sending() {
    let (page, _folder) = toy();
    let (plain, _) = measure(&page, "Hi");
    page.drop_file(fixture("media/red-top.png"));
    assert!(measure(&page, "Hi").0 > plain + 50);
}

#[test]
fn whole_turns_leave_a_full_context_and_the_system_prompt_stays() {
    let (page, _folder) = toy();
    page.set(json!({ "context": 96, "systemPrompt": "Be brief." }));
    page.await_model();
    for _ in 0..8 {
        assert_eq!(page.ask("Thank you.")["answer"]["ending"], "finished");
    }
    let (tokens, unseen) = measure(&page, "Hi");
    assert!(tokens <= 72 && (2..16).contains(&unseen) && unseen % 2 == 0, "{tokens} tokens, {unseen} unseen");

    let request = page.request(page.chat.as_i64().unwrap(), "Hi");
    assert_eq!(request.messages.len() as u64, 1 + (16 - unseen) + 1);
    assert!(format!("{:?}", request.messages[0]).contains("Be brief."));
}

#[test]
fn a_message_that_cannot_fit_is_refused_with_the_numbers_and_stays() {
    let (page, _folder) = toy();
    page.set(json!({ "context": 64 }));
    page.await_model();
    let text = "Hello! ".repeat(80);
    page.call("save_draft", json!({ "text": text }));
    let refusal = page.attempt("send", json!({ "text": text })).unwrap_err();
    let numbers = format!("takes {} tokens, and the context holds 64", measure(&page, &text).0);
    assert!(refusal.code == ErrorCode::ContextFull && refusal.message.contains(&numbers), "{refusal}");
    assert_eq!(page.call("draft", json!({}))["text"], text);
    assert!(page.messages().is_empty());
}

#[test]
fn after_a_restart_a_long_chat_with_a_picture_is_not_read_again() {
    let (page, folder) = toy();
    page.set(json!({ "answerLimit": 2 }));
    page.drop_file(fixture("media/red-top.png"));
    page.ask(&"Hello! ".repeat(400));
    let (length, _) = measure(&page, "Hi");
    let chat = page.chat.as_i64().unwrap();
    page.call("unload_model", json!({}));
    drop(page);

    let page = Page::open(folder.path(), "toy");
    let engine = &page.services().models.loaded().unwrap().engine;
    let mut request = page.request(chat, "Hi");
    request.max_tokens = Some(1);
    let reused =
        engine.generate(request, &bezel_engine::Cancel::new()).finish().unwrap().reused_tokens as u64;
    assert!(length > 512 && length - reused < 32, "{reused} of {length}");
}
