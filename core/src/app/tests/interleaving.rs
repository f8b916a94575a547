//! A user who types, attaches, records, edits, switches, stops and restarts in a seeded order, and waits for nothing.

use std::collections::BTreeMap;
use std::thread::JoinHandle;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::keeping::names;
use super::*;

const SEEDS: u64 = 3;
const STEPS: usize = 120;

/// What was put into one chat. Every word and every file's name is used once.
#[derive(Default)]
struct Given {
    words: Vec<String>,
    files: Vec<String>,
    recordings: usize,
    /// The files that the draft has been given since the last Enter.
    drafted: Vec<String>,
    /// A word of each message for which Enter was pressed, and the files that must be with it.
    entered: Vec<(String, Vec<String>)>,
}

struct User {
    page: Page,
    folders: Vec<TempDir>,
    random: StdRng,
    given: BTreeMap<i64, Given>,
    recording: Option<JoinHandle<()>>,
    counter: usize,
    queued: usize,
}

#[test]
fn nothing_is_lost_in_any_order() {
    let mut queued = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let (page, folder) = babbler();
        page.set(json!({ "answerLimit": 24 }));
        let (random, given) = (StdRng::seed_from_u64(seed), BTreeMap::new());
        let mut user =
            User { page, folders: vec![folder], random, given, recording: None, counter: 0, queued: 0 };
        for _ in 0..STEPS {
            user.step();
        }
        user.restart();
        for (chat, given) in &user.given {
            user.page.chat = json!(chat);
            check(&user.page, given);
        }
        queued += user.queued;
    }
    assert!(queued >= 10, "only {queued} messages had to wait");
}

impl User {
    fn step(&mut self) {
        match self.random.random_range(0..24) {
            0..3 => drop(self.type_word()),
            3..8 => self.press_enter(),
            8..11 => self.attach(),
            11..13 => self.page.read_on(),
            13..15 => self.record(),
            15..18 => self.edit(),
            18..20 => self.switch(),
            20 => drop(self.page.call("stop", json!({}))),
            21..23 => self.tend_queue(),
            _ => self.restart(),
        }
    }

    fn here(&mut self) -> &mut Given {
        self.given.entry(self.page.chat.as_i64().unwrap()).or_default()
    }

    fn new_word(&mut self) -> String {
        self.counter += 1;
        let word = format!("w{}", self.counter);
        self.here().words.push(word.clone());
        word
    }

    /// Gives the word, and the draft's whole text.
    fn type_word(&mut self) -> (String, String) {
        let word = self.new_word();
        let text = format!("{} {word}", self.page.call("draft", json!({}))["text"].as_str().unwrap());
        self.page.call("save_draft", json!({ "text": text }));
        (word, text)
    }

    fn press_enter(&mut self) {
        let (word, text) = self.type_word();
        self.page.submit(&text).unwrap();
        self.queued += usize::from(self.page.unsent()["queue"].to_string().contains(&word));
        let given = self.here();
        given.entered.push((word, std::mem::take(&mut given.drafted)));
    }

    fn attach(&mut self) {
        self.counter += 1;
        let name = format!("f{}.txt", self.counter);
        let path = self.folders[0].path().join(&name);
        fs::write(&path, &name).unwrap();
        self.page.drop_slowly(&[path]);
        self.here().files.push(name.clone());
        self.here().drafted.push(name);
    }

    fn record(&mut self) {
        if let Some(recording) = self.recording.take() {
            let keep = self.random.random_bool(0.5);
            self.page.call("end_recording", json!({ "keep": keep }));
            recording.join().unwrap();
            if !keep {
                self.page.call("restore_recording", json!({}));
            }
        } else {
            // Its level tells it from the others.
            self.counter += 1;
            self.recording = Some(self.page.begin_recording(0.1 + self.counter as f32 / 1000.0));
            self.here().recordings += 1;
        }
    }

    fn edit(&mut self) {
        let Some(message) = self.page.messages().choose(&mut self.random).cloned() else { return };
        let id = &message["id"];
        let edits = self.page.unsent()["edits"].take();
        let kept = edits.as_array().unwrap().iter().find(|edit| edit["message"] == *id);
        let text = format!("{} {}", kept.map_or("", |edit| edit["text"].as_str().unwrap()), self.new_word());
        self.page.change_editor(id, "open");
        self.page.call("save_edit", json!({ "message": id, "text": text }));
        match self.random.random_range(0..4) {
            0 => self.page.change_editor(id, "close"),
            1 => drop(self.page.call("show_version", json!({ "message": message["versions"][0] }))),
            _ => {
                let refusal = self.page.attempt("edit", json!({ "message": id, "text": text })).err();
                assert!(refusal.is_none_or(|refusal| refusal.code == ErrorCode::Busy));
            }
        }
    }

    fn switch(&mut self) {
        let known: Vec<_> = self.given.keys().collect();
        let place = match known.choose(&mut self.random) {
            Some(chat) if known.len() >= 3 => json!({ "chat": chat }),
            _ => json!("new"),
        };
        self.page.chat = self.page.call("open_chat", json!({ "place": place }))["chat"]["id"].take();
    }

    fn tend_queue(&mut self) {
        let queue = self.page.unsent()["queue"].take();
        if let Some(queued) = queue.as_array().unwrap().choose(&mut self.random) {
            let command = if self.random.random_bool(0.5) { "take_back" } else { "send_queued" };
            self.page.call(command, json!({ "queued": queued["id"] }));
        }
    }

    fn restart(&mut self) {
        let (page, folder) = self.page.after_a_kill();
        self.recording = None;
        self.page = page;
        self.folders.push(folder);
    }
}

/// The text and the files of every message of the chat, in any version, sent or not.
fn everything(page: &Page) -> Vec<Value> {
    page.reopen();
    let mut all = vec![page.call("draft", json!({}))];
    let unsent = page.unsent();
    for it in ["queue", "edits"].iter().flat_map(|list| unsent[list].as_array().unwrap()) {
        all.push(json!({ "text": it["text"], "attachments": it["files"]["attachments"] }));
    }
    let db = rusqlite::Connection::open(page.services().home.data().join("chats.db")).unwrap();
    let mut ids = db.prepare("SELECT id FROM messages WHERE chat = ?").unwrap();
    for id in ids.query_map([page.chat.as_i64()], |row| row.get(0)).unwrap() {
        let message = page.services().chats.store().unwrap().message(id.unwrap()).unwrap();
        if message.answer.as_ref().is_none_or(|answer| answer.ending == Some(crate::chats::Ending::Edited)) {
            all.push(json!(message));
        }
    }
    all
}

fn check(page: &Page, given: &Given) {
    let all = everything(page);
    let holding = |word: &str| -> Vec<_> {
        all.iter()
            .filter(|it| it["text"].as_str().unwrap().split_whitespace().any(|own| own == word))
            .collect()
    };
    for word in &given.words {
        assert_eq!(holding(word).len(), 1, "{word} in {all:#?}");
    }
    for (word, files) in &given.entered {
        let own = names(holding(word)[0]);
        assert!(files.iter().all(|file| own.contains(&file.as_str())), "{word} has {own:?} of {files:?}");
    }
    let mut stored = BTreeMap::new();
    for attached in all.iter().flat_map(|it| it["attachments"].as_array().unwrap()) {
        let address = format!("{}.original", attached["file"]["hash"].as_str().unwrap());
        stored.insert(page.app.attachment(&address).unwrap(), attached["name"].as_str().unwrap());
    }
    for name in &given.files {
        assert_eq!(stored.get(name.as_bytes()), Some(&name.as_str()));
    }
    assert_eq!(stored.values().filter(|&&name| name == "Recording.wav").count(), given.recordings);
}
