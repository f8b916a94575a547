//! A temporary chat leaves nothing on the disk, until it is kept.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{env, thread};

use sha2::{Digest, Sha256};

use super::*;

const FOLDER: &str = "BEZEL_TEST_FOLDER";
const KIND: &str = "BEZEL_TEST_KIND";
const READY: &str = "the chat is over";

impl Page {
    fn open_temporary_chat(&mut self) {
        self.go_to(self.call("new_temporary_chat", json!({})));
    }
}

pub(super) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The kinds of trace that [`chat_until_killed`] has left in the data, cache and temporary folders.
fn traces_after_a_kill(kind: &str) -> Vec<&'static str> {
    let folder = tempfile::tempdir().unwrap();
    let temporary = folder.path().join("tmp");
    fs::create_dir(&temporary).unwrap();
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "app::tests::temporary::a_kill_leaves_no_trace", "--nocapture"])
        .env(FOLDER, folder.path())
        .env(KIND, kind)
        .envs(["TMPDIR", "TMP", "SQLITE_TMPDIR"].map(|name| (name, &temporary)))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let is_ready = lines.any(|line| line.contains(READY));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(is_ready, "the {kind} chat failed");

    let mut all = String::new();
    for file in files_under(folder.path()) {
        let name = file.strip_prefix(folder.path()).unwrap().display().to_string().replace('\\', "/");
        all += &format!("\n{name}\n{}", String::from_utf8_lossy(&fs::read(&file).unwrap()));
    }
    let hash = hex::encode(Sha256::digest(fs::read(fixture("media/red-top.png")).unwrap()));
    let signs = [
        ("the question", "xylophone"),
        ("the draft", "marimba"),
        ("the preset", "ocarina"),
        ("the document", "Glockenspiel"),
        ("a file's name", "red-top"),
        ("a file's hash", &hash),
        ("an attachment", "\ndata/attachments/"),
        ("a recording", "\ndata/attachments/incoming/"),
        ("a preview", "\ncache/previews/"),
        ("the model's cache", "\ncache/chats/"),
        ("a transcript", "/transcript-"),
        ("a temporary file", "\ntmp/"),
        ("the answer's log line", "an answer ended"),
        ("a failure's log line", "failed: "),
    ];
    signs.into_iter().filter(|(_, sign)| all.contains(sign)).map(|(trace, _)| trace).collect()
}

#[test]
fn a_kill_leaves_no_trace() {
    if let (Ok(folder), Ok(kind)) = (env::var(FOLDER), env::var(KIND)) {
        return chat_until_killed(folder.as_ref(), &kind);
    }
    assert_eq!(traces_after_a_kill("temporary"), [""; 0]);
    let found = traces_after_a_kill("ordinary");
    assert_eq!(found.len(), 13, "the search must find all but a temporary file: {found:?}");
}

fn chat_until_killed(folder: &Path, kind: &str) {
    crate::start_log(&Home::at(folder));
    let mut page = Page::open(folder, "toy");
    page.set(json!({ "context": 1500 }));
    page.await_model();
    if kind == "temporary" {
        page.open_temporary_chat();
    }
    page.call("set_preset", json!({ "preset": { "name": "ocarina", "answerLimit": 2 } }));
    let paste = |name: &str, bytes: Vec<u8>| {
        page.app.receive(vec![Incoming::Bytes { name: name.into(), bytes }]);
        page.next("attached")["refusal"].take()
    };
    assert_eq!(page.drop_file(fixture("media/red-top.png")), None);
    let document = format!("Glockenspiel. {}", "Hello! ".repeat(250));
    assert_eq!(paste("long.txt", document.into()), Value::Null);
    assert_ne!(paste("broken.png", b"\x89PNG\r\n\x1a\n".into()), Value::Null);
    let picture = page.call("draft", json!({}))["attachments"][0]["file"]["hash"].take();
    page.app.attachment(&format!("{}.small", picture.as_str().unwrap())).unwrap();
    let answer = page.ask("A xylophone?");
    assert_eq!(answer["answer"]["error"], Value::Null);
    assert!(page.attempt("edit", json!({ "message": answer["id"] })).is_err());
    assert!(page.attempt("send", json!({ "text": "" })).is_err());

    // Loading anew saves the cache now, and the shorter context has a sound transcribed.
    page.set(json!({ "context": 256 }));
    page.await_model();
    let mut samples = vec![0; 65 * 8000];
    samples[62 * 8000..63 * 8000].iter_mut().step_by(20).for_each(|sample| *sample = 9000);
    assert_eq!(paste("talk.wav", crate::drafts::wav(&samples, 8000).unwrap()), Value::Null);
    assert_eq!(page.ask("Hi")["answer"]["error"], Value::Null);
    page.call("save_draft", json!({ "text": "A marimba" }));
    page.change_editor(&answer["id"], "open");
    page.call("save_edit", json!({ "message": answer["id"], "text": "A marimba" }));
    let recording = page.begin_recording(0.5);
    page.call("end_recording", json!({ "keep": false }));
    recording.join().unwrap();
    page.call("restore_recording", json!({}));
    assert!(page.unsent()["draft"]["attachments"][0]["file"]["seconds"].as_f64().unwrap() > 0.0);
    page.drop_slowly(&[fixture("media/red-top.png")]);
    page.submit("A marimba").unwrap();
    // The kill comes while this is being made.
    page.begin_recording(0.5);

    // Not even a file with no name is open. Only Linux lists those.
    let open = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let mut open = open.filter_map(|entry| entry.path().read_link().ok());
    assert!(kind == "ordinary" || !open.any(|path| path.starts_with(folder.join("tmp"))));
    println!("{READY}");
    thread::sleep(Duration::from_secs(120));
}

#[test]
fn it_is_listed_apart_and_is_in_no_search_or_archive() {
    let (mut page, _folder) = toy();
    page.open_temporary_chat();
    assert_eq!(page.ask("Thank you.")["text"], "You are welcome.");
    assert_eq!(page.call("temporary_chats", json!({}))[0]["temporary"], true);
    assert_eq!(page.call("chats", json!({ "limit": 9 })), json!([]));
    assert_eq!(page.call("search", json!({ "query": "thank" })), json!([]));
    assert!(page.services().chats.store().unwrap().archive().unwrap().chats.is_empty());

    page.call("delete_chat", json!({}));
    page.call("restore_chat", json!({}));
    assert_eq!(page.texts().len(), 2);
    page.call("delete_chat", json!({}));
    page.call("purge_chat", json!({}));
    assert_eq!(page.call("temporary_chats", json!({})), json!([]));
}

#[test]
fn once_kept_it_is_whole_after_a_restart() {
    let (mut page, folder) = toy();
    page.open_temporary_chat();
    assert_eq!(page.attempt("keep_chat", json!({})).unwrap_err().code, ErrorCode::Invalid);
    page.drop_file(fixture("media/red-top.png"));
    let answer = page.ask("What do you see?");
    page.answer_to("regenerate", json!({ "message": answer["id"] }));
    page.call("set_preset", json!({ "preset": { "name": "Own", "answerLimit": 3 } }));
    page.call("save_draft", json!({ "text": "And this?" }));
    page.drop_file(fixture("media/seven.wav"));
    let question = page.messages()[0]["id"].take();
    page.change_editor(&question, "open");
    page.call("save_edit", json!({ "message": question, "text": "What is" }));
    let texts = page.texts();
    let kept = page.call("keep_chat", json!({}));
    assert_eq!(page.call("temporary_chats", json!({})), json!([]));
    drop(page);

    let mut page = Page::open(folder.path(), "toy");
    page.go_to(kept);
    assert_eq!(page.texts(), texts);
    assert_eq!(page.messages()[1]["versions"].as_array().unwrap().len(), 2);
    assert_eq!(page.call("setup", json!({}))["preset"]["name"], "Own");
    let edit = page.unsent()["edits"][0].take();
    assert_eq!([&edit["text"], &edit["files"]["attachments"][0]["name"]], ["What is", "red-top.png"]);
    assert_eq!(edit["message"], page.messages()[0]["id"]);
    let draft = page.call("draft", json!({}));
    assert_eq!(draft["text"], "And this?");
    for (holder, name) in [(&draft, "media/seven.wav"), (&page.messages()[0], "media/red-top.png")] {
        let address = format!("{}.original", holder["attachments"][0]["file"]["hash"].as_str().unwrap());
        assert!(page.app.attachment(&address).unwrap() == fs::read(fixture(name)).unwrap());
    }
}

#[test]
fn a_file_that_an_ordinary_chat_has_too_outlives_its_deletion_there() {
    let (mut page, _folder) = toy();
    let ordinary = page.chat.clone();
    page.open_temporary_chat();
    let temporary = page.chat.clone();
    page.drop_file(fixture("media/red-top.png"));
    page.go_to(ordinary);
    page.drop_file(fixture("media/red-top.png"));
    page.call("detach", json!({ "attachment": page.call("draft", json!({}))["attachments"][0]["id"] }));
    page.go_to(temporary);
    assert_eq!(page.ask("")["text"], "I see a red shape at the top.");
}

#[cfg(target_os = "linux")]
#[test]
fn a_video_is_read_from_memory() {
    let (mut page, _folder) = toy();
    let made = "-v error -f lavfi -i color=red:size=64x48:duration=1 -c:v mpeg4 -f matroska pipe:1";
    let bytes = Command::new("ffmpeg").args(made.split(' ')).output().unwrap().stdout;
    page.open_temporary_chat();
    page.app.receive(vec![Incoming::Bytes { name: "red.mkv".into(), bytes }]);
    assert_eq!(page.next("attached")["refusal"], Value::Null);
    assert_eq!(page.call("draft", json!({}))["attachments"][0]["file"]["width"], 64);
}
