//! An attachment that is too long for the context.

use super::folders::{parts_of, sources_of};
use super::*;

/// A chat with a small context, and a document of four times that in its draft.
fn with_a_long_file((page, home): (Page, tempfile::TempDir)) -> (Page, tempfile::TempDir) {
    page.set(json!({ "context": 1024, "answerLimit": 2 }));
    page.await_model();
    let section =
        |number| format!("# Lock {number}\n\nThe keeper of lock {number} opens it at dawn for barges.\n\n");
    fs::write(home.path().join("locks.md"), (100..200).map(section).collect::<String>()).unwrap();
    assert_eq!(page.drop_file(home.path().join("locks.md")), None);
    (page, home)
}

#[test]
fn it_is_searched_by_default_and_again_for_a_follow_up() {
    let (page, _home) = with_a_long_file(toy());
    let usage = page.call("measure", json!({ "text": "Who opens 150?" }));
    let long = &usage["longFiles"][0];
    assert_eq!([&usage["refusal"], &long["way"]], [&json!(null), &json!("passages")]);
    assert_eq!([&long["choices"][0]["way"], &long["choices"][1]["way"]], ["passages", "parts"]);
    assert_eq!(page.call("measure", json!({ "text": "List every lock" }))["longFiles"][0]["way"], "parts");

    let answer = page.ask("Who opens 150?");
    assert_eq!(sources_of(&answer)[0]["heading"], "Lock 150");
    assert_eq!(
        parts_of(&answer, "notice")[0]["text"],
        "locks.md was searched for passages, and not read whole."
    );
    assert_eq!(page.messages()[0]["attachments"][0]["way"], "passages");
    let open = page.call("open_source", json!({ "message": answer["id"], "number": 1 }));
    assert!(open["after"].as_str().unwrap().starts_with("\n\n# Lock 151"));
    assert_eq!(sources_of(&page.ask("And 172?"))[0]["heading"], "Lock 172");
}

#[test]
fn to_read_it_whole_is_refused_with_the_other_ways_still_on_offer() {
    let (page, _home) = with_a_long_file(toy());
    page.read_whole(&page.chat);
    let usage = page.call("measure", json!({ "text": "" }));
    assert_eq!([&usage["refusalCode"], &usage["longFiles"][0]["way"]], ["contextFull", "whole"]);
}

#[test]
fn its_parts_are_noted_and_combined_and_a_stop_costs_no_note() {
    let (page, _home) = with_a_long_file(babbler());
    page.call("send", json!({ "text": "Summarise this" }));
    while page.next("answerGrew")["parts"][0]["type"] != "note" {}
    page.call("stop", json!({}));
    let stopped = page.next("answerEnded")["message"].take();
    assert!(
        stopped["answer"]["ending"] == "stopped" && parts_of(&stopped, "sources").is_empty(),
        "{stopped}"
    );

    let answer = page.answer_to("resume", json!({ "message": stopped["id"] }));
    let notes = parts_of(&answer, "note");
    assert!(notes.starts_with(&parts_of(&stopped, "note")));
    let keys: std::collections::HashSet<_> = notes.iter().map(|it| it["note"]["key"].as_str()).collect();
    assert_eq!(keys.len(), notes.len(), "none was taken twice");
    let told = parts_of(&answer, "notice")[0]["text"].as_str().unwrap();
    let parts: usize =
        told.strip_prefix("locks.md was read in ").unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(parts >= 4 && notes.len() > parts && sources_of(&answer).len() < parts, "{told} {}", notes.len());
    assert_eq!([&sources_of(&answer)[0]["origin"], &answer["answer"]["ending"]], ["note", "length"]);
}
