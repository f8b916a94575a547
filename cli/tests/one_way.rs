//! One table of requests gives the same prompt through the window, the CLI and the API.
//!
//! The window shows no ids. But the model has random weights, so a prompt that differs in any token gives
//! other words: the same length and the same answer mean the same prompt.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, fs, io};

use base64::Engine as _;
use bezel_core::{App, Home, Host, Incoming, OnSamples, Theme};
use serde_json::{Value, json};

const ANSWER_TOKENS: usize = 12;
const IS_INNER_RUN: &str = "BEZEL_TEST_HAS_ITS_HOME";

#[derive(Clone, Copy, Default)]
struct Row {
    system: &'static str,
    think: bool,
    /// A question that was asked and answered before.
    earlier: Option<&'static str>,
    file: Option<&'static str>,
    /// The picture's budget, and what the API calls it.
    detail: Option<(u32, &'static str)>,
    text: &'static str,
}

fn table() -> Vec<Row> {
    let hello = Row { text: "Hello!", ..Row::default() };
    let picture = Row { file: Some("red-top.png"), ..hello };
    vec![
        hello,
        Row { text: "Hello?", ..hello },
        Row { text: "  Привет, <turn|> <|image|>\n", ..hello },
        Row { system: " Be brief.\n", ..hello },
        Row { system: " ", text: "Hi", ..hello },
        Row { think: true, ..hello },
        Row { earlier: Some("Thank you."), ..hello },
        picture,
        Row { text: "", ..picture },
        Row { detail: Some((70, "low")), file: Some("blue-top-exif6.jpg"), ..hello },
        Row { file: Some("seven.wav"), ..hello },
        Row { system: "Be brief.", think: true, earlier: Some("Hi"), ..picture },
    ]
}

/// The prompt's length, and the thought and the answer that it gave.
type Outcome = (u64, String, String);

fn outcome(tokens: &Value, thought: &Value, text: &Value) -> Outcome {
    let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (tokens.as_u64().unwrap(), words(thought), words(text))
}

fn fixture(path: &str) -> PathBuf {
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)).unwrap()
}

#[test]
fn the_window_the_cli_and_the_api_ask_alike() {
    // The app's folders come from the environment, which only a new process can be given safely.
    if env::var_os(IS_INNER_RUN).is_none() {
        let home = tempfile::tempdir().unwrap();
        let mut inner = Command::new(env::current_exe().unwrap());
        inner.env(IS_INNER_RUN, "1").env("BEZEL_HOME", home.path()).env("HF_HUB_CACHE", home.path());
        return assert!(inner.arg("--nocapture").status().unwrap().success());
    }
    let window = Window::open();
    let mut outcomes = HashSet::new();
    for (number, row) in table().iter().enumerate() {
        let (by_window, earlier_answer) = window.ask(row);
        assert_eq!(ask_the_cli(row, &earlier_answer), by_window, "row {number} through the CLI");
        assert_eq!(ask_the_api(&window, row, &earlier_answer), by_window, "row {number} through the API");
        assert!(outcomes.insert(by_window), "row {number} is not told from an earlier one");
    }
    a_preset_is_named_alike(&window);
}

/// The settings are the preset "Default", so naming it asks what the window does.
fn a_preset_is_named_alike(window: &Window) {
    let (by_window, _) = window.ask(&Row { system: "Rhyme.", think: true, text: "Hi", ..Row::default() });
    let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
    command.args(["ask", "--json", "--no-cache", "--backend", "cpu", "--preset", "default", "Hi"]);
    assert_eq!(run(command.arg("--model").arg(fixture("checkpoints/edge"))), by_window);
    let mut body = json!({ "messages": [{ "role": "user", "content": "Hi" }], "preset": "Default" });
    assert_eq!(post(window, &body), by_window);
    body["reasoning_effort"] = "none".into();
    assert!(post(window, &body).0 < by_window.0, "a field overrides the preset");

    let unknown = Command::new(env!("CARGO_BIN_EXE_bezel-cli")).args(["ask", "--preset", "Nope"]).output();
    assert!(String::from_utf8_lossy(&unknown.unwrap().stderr).contains(r#""Default", "Transcribe""#));
}

/// The row as the CLI and the API both write it, given how each writes a file.
fn messages(row: &Row, earlier_answer: &str, file: impl Fn(&Path) -> Value) -> Value {
    let mut messages = Vec::new();
    if !row.system.trim().is_empty() {
        messages.push(json!({ "role": "system", "content": row.system }));
    }
    if let Some(question) = row.earlier {
        messages.push(json!({ "role": "user", "content": question }));
        messages.push(json!({ "role": "assistant", "content": earlier_answer }));
    }
    let mut parts = vec![json!({ "type": "text", "text": row.text })];
    if let Some(name) = row.file {
        parts.insert(usize::from(name.ends_with(".wav")), file(&fixture("media").join(name)));
    }
    messages.push(json!({ "role": "user", "content": parts }));
    messages.into()
}

fn ask_the_cli(row: &Row, earlier_answer: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
    command.args(["ask", "--json", "--no-cache", "--backend", "cpu", "--temperature", "0"]);
    command.arg("--model").arg(fixture("checkpoints/edge")).arg(format!("--max-tokens={ANSWER_TOKENS}"));
    command.args(row.think.then_some("--think"));
    command.args(row.detail.map(|(tokens, _)| format!("--image-tokens={tokens}")));
    if row.earlier.is_some() {
        let messages = messages(row, earlier_answer, |path| json!({ "type": "image", "path": path }));
        fs::write(folder.path().join("chat.json"), messages.to_string()).unwrap();
        command.arg("--messages").arg(folder.path().join("chat.json"));
    } else {
        if let Some(name) = row.file {
            command.arg("--attach").arg(fixture("media").join(name));
        }
        command.args(["--system", row.system, row.text]);
    }
    run(&mut command)
}

fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    outcome(
        &answer["prompt_token_ids"].as_array().unwrap().len().into(),
        &answer["thinking"],
        &answer["text"],
    )
}

fn ask_the_api(window: &Window, row: &Row, earlier_answer: &str) -> Outcome {
    let file = |path: &Path| {
        let data = base64::engine::general_purpose::STANDARD.encode(fs::read(path).unwrap());
        if path.extension().unwrap() == "wav" {
            return json!({ "type": "input_audio", "input_audio": { "data": data } });
        }
        let (url, detail) = (format!("data:image/png;base64,{data}"), row.detail.map(|(_, name)| name));
        json!({ "type": "image_url", "image_url": { "url": url, "detail": detail } })
    };
    let body = json!({
        "messages": messages(row, earlier_answer, file),
        "reasoning_effort": if row.think { "high" } else { "none" },
        "temperature": 0,
        "max_tokens": ANSWER_TOKENS,
    });
    post(window, &body)
}

fn post(window: &Window, body: &Value) -> Outcome {
    let url = format!("{}/chat/completions", window.call("api_url", json!({})).as_str().unwrap());
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let reply = agent.post(url).send(body.to_string()).unwrap().body_mut().read_to_string().unwrap();
    let reply: Value = serde_json::from_str(&reply).unwrap();
    let message = &reply["choices"][0]["message"];
    outcome(&reply["usage"]["prompt_tokens"], &message["reasoning_content"], &message["content"])
}

struct Window {
    app: Arc<App>,
    events: Receiver<Value>,
}

impl Window {
    fn open() -> Self {
        let (sender, events) = mpsc::channel();
        let window =
            Self { app: App::open(Home::from_env().unwrap(), Arc::new(Desktop(sender)), None), events };
        window.configure(&Row::default());
        window.app.start_chat_with(fixture("checkpoints/edge").to_str().unwrap());
        while window.next("model")["model"]["state"]["kind"] != "ready" {}
        window
    }

    /// Also gives the answer to the row's earlier question.
    fn ask(&self, row: &Row) -> (Outcome, String) {
        self.configure(row);
        let chat = &self.call("open_chat", json!({ "place": "new" }))["chat"]["id"];
        let send = |text: &str| {
            self.call("send", json!({ "chat": chat, "text": text }));
            self.next("answerEnded")["message"].take()
        };
        let earlier = row.earlier.map(send).unwrap_or_default();
        if let Some(name) = row.file {
            self.app.receive(vec![Incoming::Path(fixture("media").join(name))]);
            assert_eq!(self.next("attached")["refusal"], Value::Null);
        }
        if let Some((tokens, _)) = row.detail {
            let attachment = &self.call("draft", json!({ "chat": chat }))["attachments"][0]["id"];
            self.call("set_detail", json!({ "attachment": attachment, "detail": tokens }));
        }
        let usage = self.call("measure", json!({ "chat": chat, "text": row.text }));
        let answer = send(row.text);
        let earlier_answer = earlier["text"].as_str().unwrap_or_default().to_owned();
        (outcome(&usage["tokens"], &answer["answer"]["thought"], &answer["text"]), earlier_answer)
    }

    fn configure(&self, row: &Row) {
        let settings = json!({
            "systemPrompt": row.system,
            "think": row.think,
            "sampling": { "temperature": 0, "topK": 0, "topP": 1 },
            "answerLimit": ANSWER_TOKENS,
            "device": { "backend": "cpu", "name": "" },
            "apiPort": 0,
        });
        self.call("save_settings", json!({ "settings": settings }));
    }

    fn call(&self, command: &str, arguments: Value) -> Value {
        self.app.call(command, arguments).unwrap()
    }

    fn next(&self, kind: &str) -> Value {
        loop {
            let event = self.events.recv_timeout(Duration::from_secs(120)).expect(kind);
            if event["type"] == kind {
                return event;
            }
        }
    }
}

struct Desktop(Sender<Value>);

impl Host for Desktop {
    fn send(&self, event: Value) {
        self.0.send(event).ok();
    }
    fn pick_files(&self, _: &str) -> Vec<PathBuf> {
        Vec::new()
    }
    fn pick_file(&self, _: &str) -> Option<PathBuf> {
        None
    }
    fn pick_folder(&self, _: &str) -> Option<PathBuf> {
        None
    }
    fn pick_destination(&self, _: &str, _: &str) -> Option<PathBuf> {
        None
    }
    fn clipboard(&self) -> Vec<Incoming> {
        Vec::new()
    }
    fn listen(&self, _: &mut OnSamples) -> io::Result<()> {
        Ok(())
    }
    fn open_link(&self, _: &str) -> io::Result<()> {
        Ok(())
    }
    fn open_path(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
    fn set_theme(&self, _: Option<Theme>) {}
}
