use super::*;

const HELLO: &str = "Hello! Show me a shape or say a digit.";

#[test]
fn the_stream_adds_up_to_the_saved_answer() {
    let (page, _folder) = toy();
    page.call("send", json!({ "text": "Hello!" }));
    let mut streamed = String::new();
    let ended = page.events.iter().find(|event| {
        streamed += event["text"].as_str().unwrap_or_default();
        event["type"] == "answerEnded"
    });
    let message = &ended.unwrap()["message"];
    assert!(!streamed.is_empty() && HELLO.starts_with(&streamed), "{streamed}");
    assert_eq!((&message["text"], &message["answer"]["ending"]), (&json!(HELLO), &json!("finished")));
    assert_eq!(message["answer"]["model"], "toy");
    assert!(message["answer"]["speed"].as_f64() > Some(0.0));
    assert_eq!(page.texts(), ["Hello!", HELLO]);
}

#[test]
fn editing_and_regenerating_lose_nothing() {
    let (page, _folder) = toy();
    assert_eq!(page.drop_file(fixture("media/red-top.png")), None);
    let first = page.ask("What colour is it?");
    page.ask("Thank you.");
    let question = page.messages()[0]["id"].take();

    let edited = page.answer_to("edit", json!({ "message": question, "text": "Where is it?" }));
    assert_eq!(page.texts(), ["Where is it?", "It is at the top."], "the picture stays with the question");
    let again = page.answer_to("regenerate", json!({ "message": edited["id"] }));
    page.call("edit", json!({ "message": again["id"], "text": "Up there." }));
    assert_eq!(page.messages()[1]["versions"].as_array().unwrap().len(), 3);

    page.call("show_version", json!({ "message": first["id"] }));
    assert_eq!(page.texts(), ["What colour is it?", "It is red.", "Thank you.", "You are welcome."]);
}

#[test]
fn a_thought_that_used_the_whole_limit_can_be_continued() {
    let (page, _folder) = toy();
    page.set(json!({ "think": true }));
    page.drop_file(fixture("media/red-top.png"));
    let whole = page.ask("What is in this picture?");

    page.set(json!({ "think": true, "answerLimit": 5 }));
    let cut = page.answer_to("regenerate", json!({ "message": whole["id"] }));
    assert_eq!((&cut["text"], &cut["answer"]["ending"]), (&json!(""), &json!("length")));

    page.set(json!({}));
    let continued = page.answer_to("resume", json!({ "message": cut["id"] }));
    assert_eq!(continued["text"], "I see a red shape at the top.");
    assert_eq!(continued["answer"]["thought"], whole["answer"]["thought"]);
}

#[test]
fn stopping_or_changing_the_model_keeps_the_answer_so_far() {
    let (page, _folder) = babbler();
    let stop: fn(&Page) = |page| drop(page.call("stop", json!({})));
    for end in [stop, |page| page.switch_to("toy")] {
        page.call("send", json!({ "text": "Go on and on." }));
        let begun = page.next("answerGrew")["text"].take();
        assert_eq!(page.attempt("send", json!({ "text": "More" })).unwrap_err().code, ErrorCode::Busy);
        end(&page);
        let last = page.messages().pop().unwrap();
        assert_eq!(last["answer"]["ending"], "stopped");
        assert!(last["text"].as_str().unwrap().starts_with(begun.as_str().unwrap()));
    }
}

#[test]
fn a_model_that_cannot_load_says_why_and_the_draft_stays() {
    let (page, folder) = toy();
    page.call("save_draft", json!({ "text": "Hello!" }));
    page.app.start_chat_with(folder.path().to_str().unwrap());
    let mut states = std::iter::repeat_with(|| page.next("model")["model"]["state"].take());
    let failed = states.find(|state| state["kind"] == "failed").unwrap();
    assert!(failed["message"].as_str().unwrap().contains(folder.path().to_str().unwrap()), "{failed}");
    assert_eq!(page.attempt("send", json!({ "text": "Hello!" })).unwrap_err().code, ErrorCode::NoModel);
    assert_eq!(page.call("draft", json!({}))["text"], "Hello!");
}

#[test]
fn a_chat_is_answered_while_another_is_still_streaming() {
    let (mut page, _folder) = babbler();
    page.call("send", json!({ "text": "Go on and on." }));
    page.next("answerGrew");
    let first = page.chat.take();
    page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
    page.set(json!({ "answerLimit": 5 }));
    assert_eq!(page.ask("Hi")["chat"], page.chat);

    page.chat = first;
    page.call("stop", json!({}));
    assert_eq!(page.messages()[1]["answer"]["ending"], "stopped");
}

#[test]
fn speculation_changes_no_word_and_leaks_no_placeholder() {
    let folder = tempfile::tempdir().unwrap();
    let page = Page::open(folder.path(), "leaky");
    page.set(json!({ "answerLimit": 40 }));
    page.drop_file(fixture("media/red-top.png"));
    let guessed = page.ask("Say it, say it, say it.");
    page.set(json!({ "answerLimit": 40, "speculation": "off" }));
    page.await_model();
    assert_eq!(page.answer_to("regenerate", json!({ "message": guessed["id"] }))["text"], guessed["text"]);
    let text = guessed["text"].as_str().unwrap();
    assert!(
        !text.is_empty()
            && !["image", "audio", "video"].iter().any(|kind| text.contains(&format!("|{kind}")))
    );
}

#[test]
fn trying_a_named_model_again_does_not_load_the_one_before() {
    let (page, folder) = toy();
    page.app.start_chat_with(folder.path().join("missing").to_str().unwrap());
    let failure = || {
        std::iter::repeat_with(|| page.next("model")["model"].take())
            .find(|model| !matches!(model["state"]["kind"].as_str(), Some("loading")))
            .unwrap()
    };
    let first = failure();
    page.call("load_model", json!({}));
    assert_eq!([&first["state"]["kind"], &first["name"]], ["failed", "missing"]);
    assert_eq!(failure(), first);
}

#[test]
#[cfg(unix)]
fn a_model_that_is_overwritten_costs_one_answer_and_is_loaded_anew() {
    let (page, folder) = babbler();
    page.set(json!({ "answerLimit": 2 }));
    let weights = folder.path().join("babbler/model.safetensors");
    let bytes = fs::read(&weights).unwrap();
    fs::write(&weights, &bytes[..100]).unwrap();
    let failed = page.ask("Hello!");
    assert_eq!(failed["answer"]["errorCode"], "fileDamaged");
    assert!(failed["answer"]["error"].as_str().unwrap().contains("model.safetensors"));
    bezel_test_hub::until(|| page.services().models.loaded().err());

    fs::write(&weights, &bytes).unwrap();
    page.call("load_model", json!({}));
    page.await_model();
    assert_eq!(
        page.answer_to("regenerate", json!({ "message": failed["id"] }))["answer"]["ending"],
        "length"
    );
    assert_eq!(page.texts()[0], "Hello!");
}
