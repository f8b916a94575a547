use serde_json::{Value, json};

use super::{Page, fixture, toy};
use crate::{ErrorCode, Incoming};

/// The draft's only file, as the page names it.
fn drafted(page: &Page) -> Value {
    let attached = page.call("draft", json!({}))["attachments"][0].take();
    json!({ "file": { "name": attached["name"], "hash": attached["file"]["hash"], "detail": attached["detail"] } })
}

#[test]
fn what_was_read_follows_the_choice_on_the_chip() {
    let (page, _folder) = toy();
    assert_eq!(page.drop_file(fixture("media/formats/letter.pdf")), None);
    let kinds = || {
        let sections = page.call("read_file", drafted(&page))["sections"].take();
        sections.as_array().unwrap().iter().map(|it| it["parts"][0]["type"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(kinds(), ["text", "picture", "text"]);
    let id = page.call("draft", json!({}))["attachments"][0]["id"].take();
    page.call("set_detail", json!({ "attachment": id, "detail": 70 }));
    assert_eq!(kinds(), ["picture"; 3]);

    let read = page.call("read_file", drafted(&page));
    let address = read["sections"][2]["parts"][0]["address"].as_str().unwrap();
    assert!(page.app.attachment(address).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(page.app.attachment(&format!("{address}9")).unwrap_err().code, ErrorCode::NotFound);
}

#[test]
fn a_web_page_is_its_text_or_by_choice_its_markup() {
    let (page, _folder) = toy();
    let html = "<!doctype html><html><body><p class=tide>High water at six.</p></body></html>";
    page.app.receive(vec![Incoming::Bytes { name: "tides.html".into(), bytes: html.into() }]);
    page.next("attached");
    let text = || page.call("read_file", drafted(&page))["sections"][0]["parts"][0]["text"].take();
    assert_eq!(text(), "High water at six.\n");

    let id = page.call("draft", json!({}))["attachments"][0]["id"].take();
    let costs = page.call("detail_costs", json!({ "attachment": id }));
    assert!(costs[0]["tokens"].as_u64() < costs[1]["tokens"].as_u64() && costs[2].is_null());
    page.call("set_detail", json!({ "attachment": id, "detail": costs[1]["detail"] }));
    assert_eq!(text(), format!("{html}\n"));
}
