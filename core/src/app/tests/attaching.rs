use super::*;

#[test]
fn a_file_that_is_deleted_after_the_drop_is_still_sent() {
    let (page, folder) = toy();
    let path = folder.path().join("photo.wav");
    fs::copy(fixture("media/blue-top-exif6.jpg"), &path).unwrap();
    assert_eq!(page.drop_file(&path), None);
    fs::remove_file(path).unwrap();
    page.services().attachments.forget_all();
    assert_eq!(page.ask("")["text"], "I see a blue shape at the top.");

    let hash = page.messages()[0]["attachments"][0]["file"]["hash"].take();
    let preview = format!("{}.small", hash.as_str().unwrap());
    assert!(page.app.attachment(&preview).unwrap().starts_with(b"\x89PNG"));
    // Windows deletes no file that a model has mapped.
    page.call("unload_model", json!({}));
    fs::remove_dir_all(page.services().home.cache()).unwrap();
    assert!(page.app.attachment(&preview).unwrap().starts_with(b"\x89PNG"), "the cache was cleared");
}

#[test]
fn a_refused_file_is_named_and_the_others_stay() {
    let (page, folder) = toy();
    assert_eq!(page.drop_file(fixture("media/seven.wav")), None);
    fs::write(folder.path().join("empty.png"), "").unwrap();
    fs::create_dir(folder.path().join("hollow")).unwrap();
    for (path, cause) in [
        (folder.path().join("empty.png"), "empty.png is empty"),
        (folder.path().join("gone.png"), "gone.png"),
        (folder.path().join("hollow"), "hollow is a folder with no files"),
        (fixture("media/claims-900-megapixels.png"), "claims-900-megapixels.png is too large"),
        ("https://localhost/cat.png".into(), "That is a link"),
    ] {
        let refusal = page.drop_file(path).unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(page.ask("What do you hear?")["text"], "I hear the digit seven.");
}

#[test]
fn a_folder_gives_its_files_up_to_the_limit() {
    let (page, folder) = toy();
    let album = folder.path().join("album");
    fs::create_dir(&album).unwrap();
    for name in [".hidden", "b.png", "a.png"] {
        fs::copy(fixture("media/red-top.png"), album.join(name)).unwrap();
    }
    page.drop_file(&album);
    page.next("attached");
    let attached = page.call("draft", json!({}))["attachments"].take();
    assert_eq!(
        attached.as_array().unwrap().iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["a.png", "b.png"]
    );

    (0..47).for_each(|number| fs::write(album.join(number.to_string()), "").unwrap());
    page.app.receive(vec![Incoming::Path(album)]);
    assert!(page.next("failed")["failure"]["message"].as_str().unwrap().contains("51 files"));
}

#[test]
fn a_model_that_cannot_hear_refuses_new_sound_and_skips_old() {
    let (page, _folder) = toy();
    page.drop_file(fixture("media/seven.wav"));
    page.ask("");
    page.switch_to("moe");
    assert!(page.drop_file(fixture("media/two.wav")).unwrap().contains("E2B"));
    assert_eq!(page.call("measure", json!({ "text": "Hi" }))["skipped"], json!(["seven.wav"]));
    page.set(json!({ "answerLimit": 2 }));
    assert_eq!(page.ask("Hi")["answer"]["error"], Value::Null);
}

#[test]
fn each_picture_has_its_own_detail_at_the_cost_shown() {
    let (page, _folder) = toy();
    page.drop_file(fixture("media/red-top.png"));
    page.drop_file(fixture("media/red-top.png"));
    let attachment = page.call("draft", json!({}))["attachments"][1]["id"].take();
    let costs = page.call("detail_costs", json!({ "attachment": attachment }));
    let cost = |index: usize| costs[index]["tokens"].as_u64().unwrap();
    let used = || page.call("measure", json!({ "text": "Hi" }))["tokens"].as_u64().unwrap();
    let before = used();
    page.call("set_detail", json!({ "attachment": attachment, "detail": costs[3]["detail"] }));
    assert!(cost(3) > 3 * cost(0));
    assert_eq!(used() - before, cost(3) - cost(0));

    page.set(json!({ "answerLimit": 1 }));
    page.ask("Hi");
    let sent = page.messages()[0]["attachments"].take();
    assert_eq!([&sent[0]["detail"], &sent[1]["detail"]], [&Value::Null, &json!(280)]);
}

#[test]
fn a_microphone_that_fails_says_so_and_can_be_tried_again() {
    let (page, _folder) = toy();
    for _ in 0..2 {
        assert_eq!(
            page.attempt("record", json!({})).unwrap_err().message,
            "Could not record from the microphone: unplugged"
        );
    }
    assert_eq!(page.call("draft", json!({}))["attachments"], json!([]));
}

#[test]
fn a_picture_dragged_as_a_data_url_is_attached() {
    let (page, _folder) = toy();
    let picture = fs::read(fixture("media/red-top.png")).unwrap();
    let base64 = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, picture);
    assert_eq!(page.drop_file(format!("data:image/png;base64,{base64}")), None);
    assert_eq!(page.ask("")["text"], "I see a red shape at the top.");
}

#[test]
fn a_pdf_is_text_with_its_scans_in_high_detail_until_pictures_are_chosen() {
    let (page, _folder) = toy();
    page.drop_file(fixture("media/formats/letter.pdf"));
    let attached = page.call("draft", json!({}))["attachments"][0].take();
    assert_eq!([&attached["file"]["pages"], &attached["detail"]], [&json!(3), &Value::Null]);
    let costs = page.call("detail_costs", json!({ "attachment": attached["id"] }));
    let cost = |index: usize| costs[index]["tokens"].as_u64().unwrap();
    // A square page takes 23 x 23 tokens of a budget of 560, and one page of the three is a scan.
    assert!((529..2 * 529).contains(&cost(0)) && cost(4) > 3 * 529, "{costs}");
    let used = || page.call("measure", json!({ "text": "Hi" }))["tokens"].as_u64().unwrap();
    let before = used();
    page.call("set_detail", json!({ "attachment": attached["id"], "detail": 560 }));
    assert_eq!(used() - before, cost(4) - cost(0));
}

#[test]
fn a_recording_too_long_for_the_context_is_transcribed_once() {
    let (page, folder) = toy();
    page.set(json!({ "context": 256 }));
    page.await_model();
    let mut samples = vec![0; 65 * 8000];
    samples[62 * 8000..63 * 8000].iter_mut().step_by(20).for_each(|sample| *sample = 9000);
    fs::write(folder.path().join("talk.wav"), crate::drafts::wav(&samples, 8000).unwrap()).unwrap();
    page.drop_file(folder.path().join("talk.wav"));
    assert_eq!(page.call("draft", json!({}))["attachments"][0]["file"]["pieces"], 3);
    let usage = page.call("measure", json!({ "text": "Hi" }));
    assert_eq!([&usage["transcribed"], &usage["refusal"]], [&json!(["talk.wav"]), &Value::Null]);
    page.call("send", json!({ "text": "Hi" }));
    assert_eq!(page.next("answerWaits")["wait"], "transcribing");
    assert_eq!(page.next("answerEnded")["message"]["answer"]["error"], Value::Null);

    page.switch_to("toy");
    assert_eq!(page.call("measure", json!({ "text": "Hi" }))["unseen"], 0);
    page.call("send", json!({ "text": "Thank you." }));
    assert_eq!(page.next("answerWaits")["wait"], "reading");
}

#[test]
fn a_file_on_its_way_can_be_stopped_and_a_photo_does_not_wait_for_a_recording() {
    let (page, folder) = toy();
    let samples: Vec<i16> = (0..8000 * 3000).map(|at| (at % 100 * 300) as i16).collect();
    fs::write(folder.path().join("long.wav"), crate::drafts::wav(&samples, 8000).unwrap()).unwrap();
    page.app.receive(vec![Incoming::Path(folder.path().join("long.wav"))]);
    let recording = page.next("attaching")["ticket"].take();

    assert_eq!(page.drop_file(fixture("media/red-top.png")), None);
    page.call("stop_attaching", json!({ "ticket": recording }));
    let ended = page.next("attached");
    assert_eq!([&ended["ticket"], &ended["refusal"]["code"]], [&recording, &json!("cancelled")]);
    let draft = page.call("draft", json!({}))["attachments"].take();
    assert_eq!((draft.as_array().unwrap().len(), &draft[0]["name"]), (1, &json!("red-top.png")));
}

#[test]
fn nothing_stays_open_of_an_erased_chat_a_detached_file_or_an_unloaded_model() {
    let (mut page, _folder) = toy();
    let open_count = |page: &Page| page.services().attachments.open_count();
    page.drop_file(fixture("media/red-top.png"));
    page.ask("");
    page.drop_file(fixture("media/seven.wav"));
    assert_eq!(open_count(&page), 2);
    page.call("detach", json!({ "attachment": page.call("draft", json!({}))["attachments"][0]["id"] }));
    assert_eq!(open_count(&page), 1);
    page.call("delete_chat", json!({}));
    page.call("purge_chat", json!({}));
    assert_eq!(open_count(&page), 0);

    page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
    page.drop_file(fixture("media/red-top.png"));
    page.ask("");
    let model = Arc::downgrade(&page.services().models.loaded().unwrap());
    page.call("unload_model", json!({}));
    assert_eq!((open_count(&page), model.strong_count()), (0, 0));
}
