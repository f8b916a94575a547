use super::*;

#[test]
fn a_file_that_is_deleted_after_the_drop_is_still_sent() {
    let (page, folder) = toy();
    let path = folder.path().join("photo.wav");
    fs::copy(fixture("media/blue-top-exif6.jpg"), &path).unwrap();
    assert_eq!(page.drop_file(&path), None);
    fs::remove_file(path).unwrap();
    page.app.decoded.keep_only(|_| false);
    assert_eq!(page.ask("")["text"], "I see a blue shape at the top.");

    let hash = page.messages()[0]["attachments"][0]["file"]["hash"].take();
    let preview = format!("{}.small", hash.as_str().unwrap());
    assert!(page.app.attachment(&preview).unwrap().starts_with(b"\x89PNG"));
    fs::remove_dir_all(page.app.home.cache()).unwrap();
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
