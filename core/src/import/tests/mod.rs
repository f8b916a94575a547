//! Exports written after the shapes of real ones, imported into a real store.

mod chatgpt;
mod claude;

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::Home;
use crate::chats::{Chat, Ending, Message, Part, archive};

const PICTURE: &[u8] = include_bytes!("../../../../tests/fixtures/media/red-top.png");

struct Fixture {
    chats: Chats,
    files: FileStore,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("home"));
        Self { files: FileStore::of(&home), chats: Chats::new(home), folder }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn zip(&self, entries: &[(&str, &[u8])]) -> PathBuf {
        let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (name, bytes) in entries {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        self.write("export.zip", zip.finish().unwrap().into_inner())
    }

    fn import_with(&self, path: &Path, cancel: &Cancel, on_progress: &dyn Fn()) -> Result<Imported> {
        let importer = Importer { chats: &self.chats, files: &self.files, cancel, on_progress };
        importer.import(&Export::open(path)?.unwrap())
    }

    fn import(&self, path: &Path) -> Result<Imported> {
        self.import_with(path, &Cancel::new(), &|| {})
    }

    fn import_json(&self, conversations: Value) -> Imported {
        self.import(&self.write("conversations.json", conversations.to_string())).unwrap()
    }

    fn list(&self) -> Vec<Chat> {
        self.chats.store().unwrap().chats(9999).unwrap()
    }

    /// The visible branch of the latest chat.
    fn branch(&self) -> Vec<Message> {
        self.chats.messages(self.list()[0].id, 0, usize::MAX).unwrap().messages
    }

    /// With the number of its versions, if a message has several.
    fn shown(&self) -> Vec<String> {
        let describe = |message: Message| match message.versions.len() {
            1 => message.text,
            versions => format!("{} /{versions}", message.text),
        };
        self.branch().into_iter().map(describe).collect()
    }
}

fn counts(imported: &Imported) -> [usize; 3] {
    [imported.added, imported.updated, imported.unchanged]
}

fn small_chat(id: usize, answer: &str) -> Value {
    json!({ "uuid": id.to_string(), "name": "", "chat_messages": [
        { "uuid": "q", "sender": "human", "text": format!("Question {id}") },
        { "uuid": "a", "sender": "assistant", "text": answer },
    ]})
}

#[test]
fn a_split_export_is_read_whole_from_its_zip_or_from_any_of_its_parts() {
    let parts = [0, 1].map(|id| json!([small_chat(id, "Yes")]).to_string());
    let zipped = Fixture::new();
    let zip = zipped.zip(&[
        ("export/conversations-000.json", parts[0].as_bytes()),
        ("export/conversations-001.json", parts[1].as_bytes()),
        ("export/shared_conversations.json", b"[{}]"),
        ("__MACOSX/export/._conversations-000.json", b"\0"),
    ]);
    assert_eq!(zipped.import(&zip).unwrap(), Imported { added: 2, ..Imported::default() });

    let loose = Fixture::new();
    loose.write("conversations-000.json", format!("\u{FEFF}{{\"conversations\": {}}}", parts[0]));
    loose.write("conversations.json", json!([small_chat(2, "Of another export")]).to_string());
    assert_eq!(loose.import(&loose.write("conversations-001.json", &parts[1])).unwrap().added, 2);
}

#[test]
fn a_large_export_is_saved_as_it_is_read_so_a_stop_keeps_what_came_before() {
    let fixture = Fixture::new();
    let mut chats: Vec<_> = (0..4).map(|id| small_chat(id, "Yes")).collect();
    chats[1]["summary"] = " ".repeat(BYTES_A_BATCH).into();
    let path = fixture.write("conversations.json", json!(chats).to_string());
    let (cancel, saved) = (Cancel::new(), Cell::new(0));
    let stop = || {
        saved.set(fixture.list().len());
        cancel.cancel();
    };
    assert_eq!((fixture.import_with(&path, &cancel, &stop).unwrap().added, saved.get()), (2, 2));
    assert_eq!(counts(&fixture.import(&path).unwrap()), [2, 0, 2]);
}

#[test]
fn a_bad_file_is_refused_by_name_and_a_bad_chat_costs_only_itself() {
    let fixture = Fixture::new();
    let whole = json!([small_chat(0, "Yes"), small_chat(1, "No")]).to_string();
    for (content, cause) in [
        ("[1, 2]", "not an export"),
        (r#"{"theme": "dark"}"#, "not an export"),
        (&whole[..whole.len() - 9], "1 of its chats"),
    ] {
        let message = fixture.import(&fixture.write("bad.json", content)).unwrap_err().message;
        assert!(message.contains("bad.json cannot be imported") && message.contains(cause), "{message}");
    }
    let wrapped = fixture.zip(&[("User Online Activity/Conversations_1-chatgpt-0001.zip", b"PK")]);
    assert!(fixture.import(&wrapped).unwrap_err().message.contains("unzip it, and import User Online"));
    assert!(Export::open(&fixture.zip(&[("bezel.json", b"{}")])).unwrap().is_none());

    let half_an_emoji = small_chat(2, "HALF").to_string().replace("HALF", r"\ud83d\ude00 \\ud83d \ud83d");
    let path = fixture.write("mixed.json", format!(r#"[{{"title": "Odd"}}, {half_an_emoji}]"#));
    assert_eq!(fixture.import(&path).unwrap().unreadable, ["Odd"]);
    assert_eq!(fixture.shown(), ["Question 2", "😀 \\ud83d \u{FFFD}"]);
}

#[test]
fn any_graph_of_messages_becomes_a_sound_tree_with_all_its_words_or_is_reported() {
    let config = ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let (fixture, case) = (Fixture::new(), Cell::new(0));
    let role = prop::sample::select(&["user", "assistant", "assistant", "tool", "system"][..]);
    proptest!(config, |(nodes in prop::collection::vec((role, 0..24usize), 1..10), current in 0..12usize)| {
        let case = case.replace(case.get() + 1);
        let mut mapping = json!({});
        for (id, &(role, back)) in nodes.iter().enumerate() {
            // Mostly an earlier node, and now and then one that is missing or that closes a circle.
            let parent = if back == 0 { id + 1 } else { id.wrapping_sub(1 + back % 3) };
            let content = json!({ "parts": [format!("w{case}x{id}y")] });
            mapping[id.to_string()] =
                json!({ "parent": parent.to_string(), "message": { "author": { "role": role }, "content": content } });
        }
        let chat = json!({ "id": case, "mapping": mapping, "current_node": current.to_string() });
        if fixture.import_json(json!([chat])).unreadable.is_empty() {
            for (id, (role, _)) in nodes.iter().enumerate() {
                let hits = fixture.chats.store().unwrap().search(&format!("w{case}x{id}y")).unwrap();
                prop_assert_eq!(hits.is_empty(), *role == "system");
            }
        }
    });
    // Reading an archive checks that each chat is a tree.
    let (path, cancel) = (fixture.folder.path().join("all.zip"), Cancel::new());
    let exported = fixture.chats.store().unwrap().archive().unwrap();
    archive::write(&path, &exported, &fixture.files, &cancel).unwrap();
    archive::read(&path, &fixture.files, &cancel).unwrap();
    assert!(fixture.list().len() > 30);
}
