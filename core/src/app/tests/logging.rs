use super::*;

#[test]
fn the_log_tells_what_happened_and_nothing_of_the_chat() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    crate::start_log(&home);
    let page = Page::open(folder.path(), "toy");
    let broken = folder.path().join("private-name.png");
    std::fs::write(&broken, b"\x89PNG\r\n\x1a\n private bytes").unwrap();
    assert!(page.drop_file(broken).unwrap().contains("private-name"));
    assert!(page.attempt("open_link", json!({ "url": "private link" })).is_err());
    assert_eq!(page.ask("Thank you.")["text"], "You are welcome.");

    page.call("open_log", json!({}));
    let log = std::fs::read_to_string(page.desktop.opened.lock().last().unwrap()).unwrap();
    for told in
        ["started on", "toy is on", "failed: Attachment", "open_link failed: Invalid", "ended: Finished"]
    {
        assert!(log.contains(told), "{told} is not in {log}");
    }
    for secret in ["private", "Thank", "welcome"] {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}
