//! The toy that calls tools, with the calculator and the test server.

use super::*;
use crate::chats::Part;
use crate::tools::tests::{await_end_of, program, until};

const OSLO: &str = "What is the weather in Oslo?";

struct Bench {
    page: Page,
    folder: tempfile::TempDir,
    /// Where the server notes its calls, outside Bezel's folders.
    log: tempfile::NamedTempFile,
}

impl Bench {
    /// With the test server added, and chosen for the chat.
    fn new() -> Self {
        let (folder, log) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
        let page = Page::open(folder.path(), "toy-tools");
        page.call("add_servers", json!({ "servers": [program(&["--log", log.path().to_str().unwrap()])] }));
        page.choose(&["test"]);
        Self { page, folder, log }
    }

    fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.log.path()).unwrap().lines().map(Into::into).collect()
    }
}

impl Page {
    fn choose(&self, tools: &[&str]) {
        let sampling = json!({ "temperature": 0, "topK": 0, "topP": 1 });
        self.call(
            "set_preset",
            json!({ "preset": { "name": "Tools", "sampling": sampling, "tools": tools } }),
        );
    }

    fn in_another_chat(&self, act: impl FnOnce(&Page)) {
        let page = self.another_window();
        page.choose(&["test"]);
        act(&page);
    }

    fn prompts(&self) -> Value {
        self.call("tools", json!({}))["prompts"].take()
    }

    fn await_prompt(&self) -> Value {
        until("a prompt", || self.prompts().get(0).cloned())
    }

    /// Sends a message, and gives what the user is then asked.
    fn prompt_after(&self, text: &str) -> Value {
        self.call("send", json!({ "text": text }));
        self.await_prompt()
    }

    fn reply(&self, prompt: &Value, reply: Value) {
        self.call("reply", json!({ "prompt": prompt["id"], "reply": reply }));
    }

    fn ended(&self) -> Value {
        self.next("answerEnded")["message"].take()
    }

    fn ask_and_reply(&self, text: &str, reply: &str) -> Value {
        self.reply(&self.prompt_after(text), reply.into());
        self.ended()
    }

    fn tokens(&self) -> u64 {
        self.call("measure", json!({ "text": "Hi" }))["tokens"].as_u64().unwrap()
    }
}

#[test]
fn the_calculator_is_off_until_chosen_and_needs_no_approval() {
    let folder = tempfile::tempdir().unwrap();
    let page = Page::open(folder.path(), "toy-tools");
    assert!(page.request(page.chat.as_i64().unwrap(), "Hi").tools.is_empty());
    let without = page.tokens();
    page.choose(&["Calculator"]);
    assert!(page.tokens() > without + 20);

    let answer = page.ask("What is 2+3?");
    let id = &answer["parts"][0]["id"];
    let parts = json!([
        { "type": "toolCall", "id": id, "name": "calculate", "server": null, "arguments": r#"{"expression":"2+3"}"# },
        { "type": "toolResult", "call": id, "text": "5", "isError": false, "files": [] },
        { "type": "text", "text": "It is 5." },
    ]);
    assert_eq!((&answer["parts"], &answer["answer"]["ending"]), (&parts, &json!("finished")));
    assert_eq!(page.messages()[1], answer);

    use bezel_engine::Role::{Assistant, Tool, User};
    let later = page.request(page.chat.as_i64().unwrap(), "Hi");
    let roles: Vec<_> = later.messages.iter().map(bezel_engine::Message::role).collect();
    assert_eq!(roles, [User, Assistant, Tool, Assistant, User]);
}

#[test]
fn a_call_waits_for_approval_and_runs_once() {
    let mut bench = Bench::new();
    let prompt = bench.page.prompt_after(OSLO);
    let asks =
        json!({ "type": "approval", "tool": "get_weather", "arguments": [["city", "Oslo"]], "host": null });
    assert_eq!((&prompt["asks"], &prompt["chat"]), (&asks, &bench.page.chat));

    let chat = bench.page.chat.clone();
    bench.page.call("open_chat", json!({ "place": "new" }));
    bench.page.go_to(chat);
    assert_eq!((bench.page.prompts(), bench.calls().len()), (json!([prompt]), 0));

    bench.page.reply(&prompt, "once".into());
    assert_eq!(bench.page.ended()["text"], "It is cold.");
    assert_eq!(bench.page.call("search", json!({ "query": "get_weather" })).as_array().unwrap().len(), 1);

    // The second click of a double click finds the next prompt waiting.
    bench.page.call("regenerate", json!({ "message": bench.page.messages()[1]["id"] }));
    let next = bench.page.await_prompt();
    bench.page.reply(&prompt, "once".into());
    bench.page.reply(&next, "decline".into());
    let answer = bench.page.ended();
    assert_eq!(answer["parts"][1]["text"], "The user did not allow this call.");
    assert_eq!(answer["text"], "It failed.");
    assert_eq!(bench.calls(), ["get_weather Oslo"]);
}

#[test]
fn always_and_never_hold_for_one_tool_and_outlast_a_restart() {
    let Bench { page, folder, log } = Bench::new();
    assert_eq!(page.ask_and_reply(OSLO, "always")["text"], "It is cold.");
    page.in_another_chat(|page| assert_eq!(page.ask_and_reply("Echo red.", "never")["text"], "It failed."));
    drop(page);

    let page = Page::open(folder.path(), "toy-tools");
    assert_eq!(page.call("tools", json!({}))["servers"][0]["state"]["kind"], "idle");
    page.choose(&["test"]);
    assert_eq!(page.ask(OSLO)["text"], "It is cold.");
    let declared = page.request(page.chat.as_i64().unwrap(), "Hi").tools;
    assert_eq!(declared.iter().map(|tool| &tool.name).collect::<Vec<_>>(), ["get_weather"]);
    // The toy calls it though it is not declared.
    page.in_another_chat(|page| assert_eq!(page.ask("Echo red.")["parts"][1]["isError"], true));
    assert_eq!(fs::read_to_string(log).unwrap(), "get_weather Oslo\n".repeat(2));
}

#[test]
fn stopping_or_deleting_withdraws_the_prompt_and_runs_nothing() {
    let bench = Bench::new();
    for command in ["stop", "delete_chat"] {
        bench.page.in_another_chat(|page| {
            let prompt = page.prompt_after(OSLO);
            page.call(command, json!({}));
            page.reply(&prompt, "always".into());
            let answer = page.ended();
            assert_eq!(
                (&answer["answer"]["ending"], &answer["parts"][1]["isError"]),
                (&json!("stopped"), &json!(true))
            );
            assert_eq!(page.prompts(), json!([]));
        });
    }
    assert!(bench.calls().is_empty());
    assert_eq!(bench.page.call("tools", json!({}))["servers"][0]["tools"][0]["permission"], "ask");
}

#[test]
fn stop_ends_a_tool_that_takes_no_notice_and_the_answer_can_go_on() {
    let bench = Bench::new();
    bench.page.reply(&bench.page.prompt_after("Echo green."), "once".into());
    let family = until("the tool to run", || bench.calls().get(1).cloned());
    bench.page.call("stop", json!({}));
    let stopped = bench.page.ended();
    assert_eq!(stopped["answer"]["ending"], "stopped");
    await_end_of(&family);

    let continued = bench.page.answer_to("resume", json!({ "message": stopped["id"] }));
    assert_eq!((&continued["text"], &continued["parts"][1]), (&json!("It failed."), &stopped["parts"][1]));
    assert_eq!(bench.calls().len(), 2);
}

#[test]
fn a_round_reads_only_its_result() {
    let Bench { page, .. } = &Bench::new();
    let prompt = page.prompt_after(OSLO);
    let (context, model) = (page.context(), page.services().models.loaded().unwrap());
    let mut question = context.drafted(page.chat.as_i64().unwrap(), OSLO.into()).unwrap();
    let answer = context.chats.store().unwrap().message(question.after.take().unwrap()).unwrap();
    let first =
        model.engine.count_tokens(&context.request(&model.engine, &question, &model.retired).unwrap());

    let Part::ToolCall { id, .. } = answer.parts[0].clone() else { panic!("no call") };
    question.begun.parts = answer.parts;
    question.begun.parts.push(Part::ToolResult {
        call: id,
        text: "cold".into(),
        is_error: false,
        files: vec![],
    });
    let second = context.request(&model.engine, &question, &model.retired).unwrap();
    let completion = model.engine.generate(second, &model.retired).finish().unwrap();
    // The last token of the first round was only a request for the result.
    assert!(completion.reused_tokens >= first.unwrap() + answer.answer.unwrap().tokens as usize - 1);
    page.reply(&prompt, "decline".into());
    page.ended();
}

#[test]
fn a_long_result_is_cut_to_the_context() {
    let Bench { page, .. } = &Bench::new();
    let answer = page.ask_and_reply("Echo blue.", "once");
    let context = page.services().models.loaded().unwrap().engine.info().context;
    let (kept, note) = answer["parts"][1]["text"].as_str().unwrap().split_once('\n').unwrap();
    assert!(kept.len() <= context && note.contains("of 1048576 bytes"), "{note}");
}

#[test]
fn a_running_tool_can_ask_the_user() {
    let Bench { page, .. } = &Bench::new();
    page.reply(&page.prompt_after("What is the weather in Cairo?"), "once".into());
    let form = page.await_prompt();
    assert_eq!(form["asks"]["message"], "How does it look outside?");
    page.reply(&form, json!({ "filled": {} }));
    assert_eq!(page.ended()["text"], "It is wet.");
}

#[test]
fn a_picture_in_a_result_reaches_the_model_and_a_temporary_chat_keeps_it_off_the_disk() {
    let Bench { page, folder, .. } = &mut Bench::new();
    page.go_to(page.call("new_temporary_chat", json!({})));
    page.choose(&["test"]);
    let answer = page.ask_and_reply("What is the weather in Rome?", "once");
    let file = &answer["attachments"][0]["file"];
    assert_eq!((&answer["parts"][1]["files"], &file["mime"]), (&json!([file["hash"]]), &json!("image/png")));
    let later = format!("{:?}", page.request(page.chat.as_i64().unwrap(), "Hi").messages[2]);
    assert!(later.contains("role: Tool") && later.contains("Attachment("), "{later}");

    let hash = file["hash"].as_str().unwrap();
    let holds_a_trace = |path: &PathBuf| {
        let text =
            format!("{}{}", path.display(), String::from_utf8_lossy(&fs::read(path).unwrap_or_default()));
        text.contains(hash) || text.contains("Rome")
    };
    assert!(!temporary::files_under(folder.path()).iter().any(holds_a_trace));
    page.go_to(page.call("keep_chat", json!({})));
    assert!(temporary::files_under(folder.path()).iter().any(holds_a_trace));
    assert_eq!(page.messages()[1]["parts"], answer["parts"]);
}
