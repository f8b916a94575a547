//! The app as the page uses it: commands and events in JSON, with the toy model behind them.

mod api;
mod attaching;
mod context;
mod conversation;
mod each;
mod folders;
mod full_disk;
mod interleaving;
mod keeping;
mod kills;
mod logging;
mod long_files;
mod organising;
mod pictures;
mod quick_ask;
mod reading;
mod released;
mod sizes;
mod tables;
mod temporary;
#[cfg(unix)]
mod tools;
mod windows;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{fs, io};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::App;
use super::services::Services;
use crate::context::Context;
use crate::{Error, ErrorCode, Home, Host, Incoming, OnSamples, Theme};

fn fixture(path: &str) -> PathBuf {
    // Under Wine, the folder that was compiled in has no drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)).unwrap()
}

struct Desktop {
    events: Sender<Value>,
    opened: Mutex<Vec<String>>,
    /// The level that it hears for as long as it is asked to.
    microphone: Mutex<Option<f32>>,
    /// What a dialog for one file or folder gives.
    chosen: Mutex<Option<PathBuf>>,
    /// The names of files that get no further than being announced, for as long as they are here.
    stalled: Mutex<Vec<String>>,
}

impl Desktop {
    fn new() -> (Arc<Self>, Receiver<Value>) {
        let (sender, events) = mpsc::channel();
        (
            Arc::new(Self {
                events: sender,
                opened: Mutex::default(),
                microphone: Mutex::default(),
                chosen: Mutex::default(),
                stalled: Mutex::default(),
            }),
            events,
        )
    }
}

impl Host for Desktop {
    fn send(&self, event: Value) {
        let name = event["name"].clone();
        self.events.send(event).ok();
        while self.stalled.lock().iter().any(|stalled| name == *stalled) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    fn pick_files(&self, _: &str) -> Vec<PathBuf> {
        Vec::new()
    }
    fn pick_file(&self, _: &str) -> Option<PathBuf> {
        self.chosen.lock().clone()
    }
    fn pick_folder(&self, _: &str) -> Option<PathBuf> {
        self.chosen.lock().clone()
    }
    fn pick_destination(&self, _: &str, _: &str) -> Option<PathBuf> {
        self.chosen.lock().clone()
    }
    fn clipboard(&self) -> Vec<Incoming> {
        Vec::new()
    }
    /// Without a microphone: a second of silence, and then it is unplugged.
    fn listen(&self, listener: &mut OnSamples) -> io::Result<()> {
        let microphone = *self.microphone.lock();
        if let Some(level) = microphone {
            while listener(&[level; 80], 8000).is_continue() {
                std::thread::sleep(Duration::from_millis(10));
            }
            return Ok(());
        }
        assert!(listener(&[0.0; 8000], 8000).is_continue());
        Err(io::Error::other("unplugged"))
    }
    fn open_link(&self, url: &str) -> io::Result<()> {
        self.opened.lock().push(url.to_owned());
        Ok(())
    }
    fn open_path(&self, path: &Path) -> io::Result<()> {
        self.opened.lock().push(path.display().to_string());
        Ok(())
    }
    fn set_theme(&self, _: Option<Theme>) {}
}

/// Stands where the page does, with a new chat open.
struct Page {
    app: Arc<App>,
    desktop: Arc<Desktop>,
    events: Receiver<Value>,
    chat: Value,
}

impl Page {
    fn open(folder: &Path, model: &str) -> Self {
        let (desktop, events) = Desktop::new();
        let model = fixture("checkpoints").join(model);
        let app = App::open(Home::at(folder), desktop.clone(), model.to_str());
        let mut page = Self { app, desktop, events, chat: Value::Null };
        page.await_model();
        page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
        page.set(json!({}));
        page
    }

    fn another_window(&self) -> Self {
        let (desktop, events) = Desktop::new();
        let mut page =
            Self { app: self.app.open_window(desktop.clone()), desktop, events, chat: Value::Null };
        page.chat = page.call("open_chat", json!({ "place": "new" }))["chat"]["id"].take();
        page
    }

    fn go_to(&mut self, chat: Value) {
        self.chat = chat;
        self.call("open_chat", json!({ "place": { "chat": self.chat } }));
    }

    fn services(&self) -> &Services {
        &self.app.session.services
    }

    fn context(&self) -> Context {
        let Services { chats, attachments, settings, tools, models, folders, .. } = self.services();
        Context {
            chats: chats.clone(),
            attachments: attachments.clone(),
            settings: settings.clone(),
            tools: tools.clone(),
            models: models.clone(),
            folders: folders.clone(),
        }
    }

    /// What sending this text in a chat would ask of the engine.
    fn request(&self, chat: i64, text: &str) -> bezel_engine::Request {
        let (context, models) = (self.context(), &self.services().models);
        let model = models.loaded().unwrap();
        context.request(&model.engine, &context.drafted(chat, text.into()).unwrap(), &model.retired).unwrap()
    }

    fn attempt(&self, command: &str, mut arguments: Value) -> Result<Value, Error> {
        arguments["chat"] = self.chat.clone();
        self.app.call(command, arguments)
    }

    fn call(&self, command: &str, arguments: Value) -> Value {
        self.attempt(command, arguments).unwrap()
    }

    /// Replaces the settings. Decoding is always greedy.
    fn set(&self, mut settings: Value) {
        settings["sampling"] = json!({ "temperature": 0, "topK": 0, "topP": 1 });
        self.call("save_settings", json!({ "settings": settings }));
    }

    /// Skips to the next event of a type.
    fn next(&self, kind: &str) -> Value {
        let mut events =
            std::iter::repeat_with(|| self.events.recv_timeout(Duration::from_secs(120)).expect(kind));
        events.find(|event| event["type"] == kind).unwrap()
    }

    fn await_model(&self) {
        loop {
            let state = self.next("model")["model"]["state"].take();
            match state["kind"].as_str() {
                Some("ready") => return,
                kind => assert_ne!(kind, Some("failed"), "{state}"),
            }
        }
    }

    fn switch_to(&self, model: &str) {
        self.app.start_chat_with(fixture("checkpoints").join(model).to_str().unwrap());
        self.await_model();
    }

    /// Runs a command that begins an answer, and gives the answer once it has ended.
    fn answer_to(&self, command: &str, arguments: Value) -> Value {
        self.call(command, arguments);
        self.next("answerEnded")["message"].take()
    }

    fn ask(&self, text: &str) -> Value {
        self.answer_to("send", json!({ "text": text }))
    }

    /// Gives the refusal, if there is one.
    fn drop_file(&self, path: impl Into<PathBuf>) -> Option<String> {
        self.app.receive(vec![Incoming::Path(path.into())]);
        self.next("attached")["refusal"]["message"].as_str().map(str::to_owned)
    }

    /// So that a file which does not fit is refused.
    fn read_whole(&self, chat: &Value) {
        for attached in
            self.app.call("draft", json!({ "chat": chat })).unwrap()["attachments"].as_array().unwrap()
        {
            self.call("set_way", json!({ "attachment": attached["id"], "way": "whole" }));
        }
    }

    fn messages(&self) -> Vec<Value> {
        let mut page = self.call("messages", json!({ "start": 0, "end": 9999 }));
        serde_json::from_value(page["messages"].take()).unwrap()
    }

    fn texts(&self) -> Vec<Value> {
        self.messages().iter_mut().map(|message| message["text"].take()).collect()
    }
}

fn toy() -> (Page, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Page::open(folder.path(), "toy"), folder)
}

/// With random weights and no stop token, it never runs out of things to say.
fn babbler() -> (Page, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("babbler");
    fs::create_dir(&model).unwrap();
    for file in fs::read_dir(fixture("checkpoints/edge")).unwrap().flatten() {
        let mut bytes = fs::read(file.path()).unwrap();
        // A stop token is known by its id in either config, or by its text.
        if let Ok(text) = str::from_utf8(&bytes) {
            let text = text.replace("eos_token_id", "unused_id").replace("<eos>", "<unused>");
            bytes = text.replace("<turn|>", "<pause|>").replace("<|tool_response>", "<|reply>").into();
        }
        fs::write(model.join(file.file_name()), bytes).unwrap();
    }
    (Page::open(folder.path(), model.to_str().unwrap()), folder)
}

#[test]
fn the_page_reaches_no_path_and_opens_only_web_links() {
    let (page, _folder) = toy();
    for url in ["file:///etc/hostname", "javascript:1", "-x", "https://a b", "https://localhost/"] {
        page.attempt("open_link", json!({ "url": url })).ok();
    }
    assert_eq!(*page.desktop.opened.lock(), ["https://localhost/"]);
    for address in ["../chats.db", "../chats.original", "/etc/hostname.small", ""] {
        assert_eq!(page.app.attachment(address).unwrap_err().code, ErrorCode::NotFound, "{address}");
    }
    let refusal = page.attempt("choose_model", json!({ "name": fixture("checkpoints/edge") }));
    assert_eq!(refusal.unwrap_err().code, ErrorCode::NotFound);
}
