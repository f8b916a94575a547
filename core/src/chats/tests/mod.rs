mod archives;
mod disks;
mod migration;
mod parts;
#[cfg(target_os = "linux")]
mod real_disks;
mod search;

use std::fs;
use std::path::Path;

use bezel_engine::Cancel;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::archive::Imported;
use super::*;
use crate::ErrorCode;

struct Fixture {
    store: Store,
    home: Home,
    folder: TempDir,
}

fn fixture() -> Fixture {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().join("Тест 模型"));
    Fixture { store: Store::open(&home).unwrap(), home, folder }
}

/// The hash of `letter.pdf`, in the release's data folder and archive.
const LETTER: &str = "bf0bcc0ed62b7e3010e4861b865b9e0fe026df1997f65775e1c6c48126ed10ac";

/// A file that the last release with schema 2 and archive version 1 wrote.
fn released(path: &str) -> PathBuf {
    // Under Wine, the folder that was compiled in has no drive.
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/released/0.1.0");
    std::path::absolute(release.join(path)).unwrap()
}

/// The names of the data folder's files that hold `word`.
fn files_holding(home: &Home, word: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(home.data()).unwrap().map(Result::unwrap) {
        if entry.path().is_file() && String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).contains(word)
        {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    names.sort();
    names
}

impl Store {
    fn answer(&self, chat: ChatId, question: MessageId, text: &str) -> MessageId {
        let id = self.add_answer(chat, question, "toy").unwrap();
        let answer = Answer {
            model: "toy".into(),
            ending: Some(Ending::Finished),
            tokens: 7,
            speed: Some(12.5),
            ..Answer::default()
        };
        self.save_answer(id, &Parts::from_thought_and_text("hm", text), &answer).unwrap();
        id
    }

    /// Sends the draft's files with `question`.
    fn turn(&self, chat: ChatId, parent: Option<MessageId>, question: &str, answer: &str) -> MessageId {
        let files = self.draft(chat).unwrap().attachments;
        let question = self.add_question(chat, parent, question, &files).unwrap();
        self.clear_draft(chat, &files).unwrap();
        self.answer(chat, question, answer)
    }

    fn start(&self, question: &str, answer: &str) -> ChatId {
        let chat = self.blank_chat(&[]).unwrap();
        self.turn(chat, None, question, answer);
        chat
    }

    fn attach_bytes(&self, chat: ChatId, name: &str, bytes: &[u8]) -> Attached {
        let staged = self.files.stage(bytes).unwrap();
        let file = StoredFile {
            hash: staged.hash.clone(),
            mime: "image/png".into(),
            width: Some(1),
            height: Some(2),
            seconds: None,
            pieces: Some(3),
            pages: Some(4),
            notes: vec!["A sheet is hidden.".into()],
        };
        self.attach(chat, name, Some(560), file, staged).unwrap()
    }

    fn shown(&self, chat: ChatId) -> Vec<String> {
        let page = self.page(&self.branch(chat).unwrap(), 0..usize::MAX).unwrap();
        page.messages.into_iter().map(|message| message.text).collect()
    }

    fn found(&self, query: &str) -> Vec<String> {
        let hits = self.search(query).unwrap().into_iter().filter(|hit| hit.message.is_some());
        hits.map(|hit| hit.excerpt.join("|")).collect()
    }

    /// Gives the names of the files that were left out.
    fn export_file(&self, path: &Path) -> Vec<String> {
        archive::write(path, &self.archive().unwrap(), &self.files, &Cancel::new()).unwrap()
    }

    fn import_file(&self, path: &Path) -> Result<Imported> {
        self.import(archive::read(path, &self.files, &Cancel::new())?, &Cancel::new())
    }
}

#[test]
fn every_branch_survives_a_restart() {
    let Fixture { store, home, folder: _folder } = fixture();
    let chat = store.blank_chat(&[]).unwrap();
    let first = store.turn(chat, None, "q1", "a1");
    let second = store.turn(chat, Some(first), "q2", "a2");
    store.turn(chat, Some(second), "q3", "a3");
    let edited = store.turn(chat, Some(first), "q2 edited", "b2");
    let question = store.message(edited).unwrap().parent.unwrap();
    store.answer(chat, question, "b2 again");
    drop(store);

    let store = Store::open(&home).unwrap();
    assert_eq!(store.shown(chat), ["q1", "a1", "q2 edited", "b2 again"]);
    store.show(&store.message(edited).unwrap()).unwrap();
    assert_eq!(store.shown(chat), ["q1", "a1", "q2 edited", "b2"]);
    let versions = store.message(question).unwrap().versions;
    assert_eq!(versions.len(), 2);
    store.show(&store.message(versions[0]).unwrap()).unwrap();
    assert_eq!(store.shown(chat), ["q1", "a1", "q2", "a2", "q3", "a3"]);
}

#[test]
fn a_file_that_arrives_while_a_draft_is_being_sent_stays() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let chat = store.blank_chat(&[]).unwrap();
    let [sent, late] = ["a.png", "b.png"].map(|name| store.attach_bytes(chat, name, name.as_bytes()));
    store.clear_draft(chat, &[sent]).unwrap();
    assert_eq!(store.draft(chat).unwrap().attachments, [late]);
}

#[test]
fn chats_are_listed_pinned_first_and_the_latest_reopens() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let [a, b, c] = ["a", "b", "c"].map(|text| store.start(text, ""));
    store.set_pinned(a, true).unwrap();
    assert_eq!(store.latest_chat(&[]).unwrap(), c);
    assert_eq!(store.chats(9).unwrap().iter().map(|chat| chat.id).collect::<Vec<_>>(), [a, c, b]);

    let blank = store.blank_chat(&[]).unwrap();
    store.save_draft(blank, "half a thought").unwrap();
    assert_eq!(store.latest_chat(&[]).unwrap(), blank);
}

#[test]
fn search_finds_words_in_any_script() {
    let Fixture { store, folder: _folder, .. } = fixture();
    store.start("我想去北京旅行", "東京タワーへ行きます");
    store.start("서울에서 Café", "สวัสดีครับ Привет नमस्ते");
    for (query, excerpt) in [
        ("北京", "我想去|北京|旅行"),
        ("旅", "我想去北京|旅|行"),
        ("タワー", "東京|タワー|へ行きます"),
        ("서울 CAFE", "|서울|에서 |Café|"),
        ("ครับ", "สวัสดี|ครับ| Привет नमस्ते"),
        ("прив नमस", "สวัสดีครับ |Привет| |नमस्ते|"),
    ] {
        assert_eq!(store.found(query), [excerpt], "{query}");
    }
    assert!(store.found("京北").is_empty());
}

#[test]
fn search_follows_renaming_and_deleting() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let chat = store.start("apples", "pears");
    store.rename(chat, "Orchard").unwrap();
    assert_eq!(store.search("apples").unwrap().len(), 1);
    assert_eq!(store.search("orch").unwrap()[0].message, None);
    store.set_deleted(chat, true).unwrap();
    assert!(store.search("orch").unwrap().is_empty() && store.search("pears").unwrap().is_empty());
}

#[test]
fn no_query_is_a_syntax_error() {
    let Fixture { store, folder: _folder, .. } = fixture();
    store.start("hello", "world");
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    proptest!(config, |(query in r#"(["*():^+\-\x00 '北é]|AND|NEAR|text|hello){0,8}"#)| {
        prop_assert!(store.search(&query).is_ok());
    });
}

#[test]
fn a_purged_chat_leaves_nothing_but_what_others_share() {
    let Fixture { store, home, folder: _folder } = fixture();
    let kept = store.blank_chat(&[]).unwrap();
    let shared = store.attach_bytes(kept, "a.png", b"shared").file.hash;
    store.turn(kept, None, "kept", "");
    let chat = store.blank_chat(&[]).unwrap();
    store.attach_bytes(chat, "b.png", b"shared");
    let own = store.attach_bytes(chat, "c.png", b"own").file.hash;
    // Deeper than SQLite lets deletions cascade.
    let grow =
        || Ok((0..600).fold(None, |parent, _| Some(store.turn(chat, parent, "xylophone", "xylophone"))));
    store.atomically(grow).unwrap();
    fs::create_dir_all(store.files.previews(&own).unwrap()).unwrap();

    store.set_deleted(chat, true).unwrap();
    store.set_deleted(chat, false).unwrap();
    store.purge(chat).unwrap();
    assert_eq!(store.shown(chat).len(), 1200, "undo came first");

    store.set_deleted(chat, true).unwrap();
    store.purge(chat).unwrap();
    assert!(store.files.original(&shared).unwrap().exists());
    assert!(!store.files.original(&own).unwrap().exists() && !store.files.previews(&own).unwrap().exists());
    assert_eq!(files_holding(&home, "lophone"), [""; 0]);
}

#[test]
fn a_damaged_or_newer_database_is_never_touched() {
    type Harm = fn(&mut Vec<u8>);
    let harms: [(Harm, ErrorCode); 5] = [
        (|bytes| bytes[..16].fill(7), ErrorCode::DatabaseDamaged),
        (|bytes| bytes.truncate(bytes.len() / 2), ErrorCode::DatabaseDamaged),
        (|bytes| bytes[4096 * 7..4096 * 8].fill(0xAB), ErrorCode::DatabaseDamaged),
        (|bytes| bytes[63] = 0, ErrorCode::DatabaseDamaged),
        (|bytes| bytes[63] = 99, ErrorCode::DatabaseNewer),
    ];
    for (harm, code) in harms {
        let Fixture { store, home, folder: _folder } = fixture();
        let hash = store.attach_bytes(store.start("q", "a"), "a.png", b"picture").file.hash;
        drop(store);
        let path = home.data().join("chats.db");
        let mut bytes = fs::read(&path).unwrap();
        harm(&mut bytes);
        fs::write(&path, &bytes).unwrap();

        assert_eq!(Store::open(&home).err().map(|error| error.code), Some(code));
        let aside = Store::set_aside(&home).unwrap();
        assert!(Store::open(&home).unwrap().chats(9).unwrap().is_empty());
        assert!(fs::read(aside.join("chats.db")).unwrap() == bytes);
        assert!(aside.join("attachments").join(hash).exists());
    }
}

#[test]
fn each_window_has_a_blank_chat_of_its_own_and_no_draft_is_lost() {
    let Fixture { store, home, folder: _folder } = fixture();
    let mut blanks = Vec::new();
    for _ in 0..5 {
        blanks.push(store.blank_chat(&blanks).unwrap());
    }
    assert_eq!(blanks, [1, 2, 3, 4, 5]);
    store.save_draft(3, "typed").unwrap();
    store.attach_bytes(4, "a.png", b"dropped");
    drop(store);

    let store = Store::open(&home).unwrap();
    assert_eq!(store.column("SELECT id FROM chats ORDER BY id", []).unwrap(), [1, 3, 4]);
    let offered = [&[][..], &[3], &[3, 4], &[1, 3, 4]].map(|taken| store.blank_chat(taken).unwrap());
    assert_eq!(offered, [3, 4, 1, 6]);
}

#[test]
fn the_latest_chat_is_not_one_that_another_window_has() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let [a, b] = ["a", "b"].map(|text| store.start(text, ""));
    let drafted = store.blank_chat(&[]).unwrap();
    store.save_draft(drafted, "half a thought").unwrap();
    let latest = [&[][..], &[drafted], &[drafted, b]].map(|taken| store.latest_chat(taken).unwrap());
    assert_eq!(latest, [drafted, b, a]);
    assert_eq!(store.latest_chat(&[drafted, b, a]).unwrap(), store.blank_chat(&[drafted]).unwrap());
}

#[test]
fn after_closing_the_database_file_alone_holds_everything() {
    let Fixture { store, home, folder } = fixture();
    let chats_in_a_copy = |name: &str| {
        let copy = Home::at(folder.path().join(name));
        fs::create_dir_all(copy.data()).unwrap();
        fs::copy(home.data().join("chats.db"), copy.data().join("chats.db")).unwrap();
        Store::open(&copy).unwrap().export().unwrap()
    };
    store.start("before", "closing");
    assert!(chats_in_a_copy("running").is_empty(), "the chat is only in the WAL");
    store.close().unwrap();
    assert_eq!(chats_in_a_copy("closed"), store.export().unwrap());
    store.start("on the way", "out");
    assert_eq!(chats_in_a_copy("later"), store.export().unwrap());
}
