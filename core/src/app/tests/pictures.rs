use super::*;

fn views(page: &Page, detail: Option<u32>) -> Value {
    let attached = page.call("draft", json!({}))["attachments"][0].take();
    page.call(
        "views",
        json!({ "file": { "name": attached["name"], "hash": attached["file"]["hash"], "detail": detail } }),
    )
}

#[test]
fn finding_sends_the_picture_alone_and_answers_in_a_list() {
    let (page, _home) = toy();
    page.drop_file(fixture("media/red-top.png"));
    page.drop_file(fixture("media/blue-left.png"));
    page.call("save_draft", json!({ "text": "Not yet" }));
    let answer =
        page.answer_to("find_in_picture", json!({ "view": views(&page, None)[0]["of"], "what": "shapes" }));
    let text = answer["text"].as_str().unwrap();
    assert!(text.starts_with('[') || text == "Nothing was found.", "{answer}");
    let (question, draft) = (page.messages().remove(0), page.call("draft", json!({})));
    assert_eq!(
        [&question["text"], &question["attachments"][0]["detail"]],
        [&json!("Detect shapes"), &json!(560)]
    );
    assert_eq!([&draft["text"], &draft["attachments"][0]["name"]], ["Not yet", "blue-left.png"]);
}

#[test]
fn a_box_goes_on_the_page_that_it_names_and_a_part_of_a_page_is_drawn_larger() {
    let (page, _home) = toy();
    page.drop_file(fixture("media/formats/letter.pdf"));
    let attachment = page.call("draft", json!({}))["attachments"][0]["id"].take();
    page.call("set_detail", json!({ "attachment": attachment, "detail": 70 }));
    let pages = views(&page, Some(70));
    let answer = page.ask("Where is it?")["id"].take();
    let pointing = |text: &str| page.call("pointing", json!({ "answer": answer, "text": text, "guess": 0 }));
    let named = pointing(r#"There: {"box_2d": [0, 0, 500, 250], "page": 2}"#);
    assert_eq!(
        named["segments"][1]["marks"],
        json!([{ "view": 1, "area": [0.0, 0.0, 0.25, 0.5], "label": "" }])
    );
    assert_eq!([&named["views"], &named["choices"]], [&pages, &json!([])]);
    assert_eq!(pointing(r#"{"box_2d": [0, 0, 500, 250]}"#)["choices"][1], "letter.pdf, Page 2");
    let picture = page.app.attachment(&format!("{}-fitting", pages[1]["address"].as_str().unwrap())).unwrap();
    assert!(picture.starts_with(b"\x89PNG"));

    page.call("attach_region", json!({ "view": pages[1]["of"], "area": [0.0, 0.0, 0.5, 0.5] }));
    let part = page.call("draft", json!({}))["attachments"][0].take();
    assert!(part["name"].as_str().unwrap().ends_with(" (page 2, part).png"));
    assert_eq!([&part["file"]["width"], &part["file"]["height"]], [&pages[1]["width"], &pages[1]["height"]]);
}
