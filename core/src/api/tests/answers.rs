//! What a caller can ask for.

use std::thread;

use super::*;

fn about(file: &str) -> Value {
    let attachment = match file.ends_with(".wav") {
        true => json!({ "type": "input_audio", "input_audio": { "data": media(file), "format": "wav" } }),
        false => picture(&format!("data:image/png;base64,{}", media(file))),
    };
    json!([attachment])
}

#[test]
fn the_one_model_answers_whichever_is_named() {
    let server = serve("toy");
    let models: Value = serde_json::from_str(server.request("/v1/models", &[], "").body()).unwrap();
    assert_eq!((&models["object"], &models["data"][0]["id"]), (&json!("list"), &json!("toy")));

    let reply = server.complete(&asking("Hello!", json!({})));
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    assert_eq!((&reply["object"], &reply["model"]), (&json!("chat.completion"), &json!("toy")));
    assert_eq!(choice["message"], json!({ "role": "assistant", "content": HELLO, "refusal": null }));
    assert_eq!(choice["finish_reason"], "stop");
    let count = |name: &str| usage[name].as_u64().filter(|&count| count > 0).unwrap();
    assert_eq!(count("prompt_tokens") + count("completion_tokens"), count("total_tokens"));
}

#[test]
fn a_stream_says_the_same_and_ends_with_its_usage() {
    let server = serve("toy");
    let body = asking(about("red-top.png"), json!({ "reasoning_effort": "low" }));
    let whole = server.complete(&body);
    let message = &whole["choices"][0]["message"];
    assert_eq!(message["content"], "I see a red shape at the top.");

    let mut body = body;
    body["stream_options"] = json!({ "include_usage": true });
    let chunks = server.chunks(body);
    assert_eq!(chunks[0]["choices"][0]["delta"]["role"], "assistant");
    for field in ["content", "reasoning_content"] {
        assert_eq!(message[field], joined(&chunks, field));
    }
    let [.., finish, usage] = &chunks[..] else { panic!("too few chunks") };
    assert_eq!((&finish["choices"][0]["finish_reason"], &usage["choices"]), (&json!("stop"), &json!([])));
    assert_eq!(usage["usage"]["total_tokens"], whole["usage"]["total_tokens"]);
}

#[test]
fn pictures_sounds_and_text_at_once_each_get_their_own_answer() {
    let server = serve("toy");
    let cases = [
        (about("red-top.png"), "I see a red shape at the top."),
        (about("blue-left.png"), "I see a blue shape on the left."),
        (about("seven.wav"), "I hear the digit seven."),
        (json!("Hello!"), HELLO),
    ];
    thread::scope(|scope| {
        for (content, answer) in cases.iter().cycle().take(8) {
            scope.spawn(|| assert_eq!(server.say(&asking(content.clone(), json!({}))), *answer));
        }
    });
}

#[test]
fn a_picture_may_be_a_bare_url_or_a_file_and_a_file_may_be_a_document() {
    let (server, url) = (serve("toy"), format!("data:image/png;base64,{}", media("red-top.png")));
    let file = |data: &str| json!([{ "type": "file", "file": { "file_data": data, "filename": "a" } }]);
    for parts in [json!([{ "type": "image_url", "image_url": url }]), file(&url)] {
        assert_eq!(server.say(&asking(parts, json!({}))), "I see a red shape at the top.");
    }
    let tokens = |content| {
        server.complete(&asking(content, json!({ "max_tokens": 1 })))["usage"]["prompt_tokens"].take()
    };
    assert_eq!(tokens(file(&STANDARD.encode("Hello!"))), tokens(json!("<document>\nHello!\n</document>")));
}

#[test]
fn a_penalty_changes_a_greedy_answer() {
    let server = serve("toy");
    for field in ["repetition_penalty", "repeat_penalty"] {
        assert_ne!(server.say(&asking("Hello!", json!({ field: 10, "max_tokens": 40 }))), HELLO);
    }
}

#[test]
fn a_reply_can_be_sent_back_as_history() {
    let server = serve("toy");
    let mut body = asking(about("blue-left.png"), json!({ "reasoning_effort": "high" }));
    let message = server.complete(&body)["choices"][0]["message"].take();
    let follow_up = json!({ "role": "user", "content": "What colour is it?" });
    body["messages"].as_array_mut().unwrap().extend([message, follow_up]);
    assert_eq!(server.say(&body), "It is blue.");
}

#[test]
fn a_limit_or_a_stop_string_ends_the_answer() {
    let server = serve("toy");
    for limit in ["max_tokens", "max_completion_tokens"] {
        let reply = server.complete(&asking("Hello!", json!({ limit: 2 })));
        assert_eq!(
            (&reply["choices"][0]["finish_reason"], &reply["usage"]["completion_tokens"]),
            (&json!("length"), &json!(2))
        );
    }
    for stop in [json!("e a sh"), json!(["digit", "e a sh"])] {
        let body = asking("Hello!", json!({ "stop": stop }));
        assert_eq!(server.say(&body), "Hello! Show m");
        assert_eq!(joined(&server.chunks(body), "content"), "Hello! Show m");
    }
}

#[test]
fn a_seed_repeats_an_answer() {
    let server = serve("edge");
    let say =
        |seed: i64| server.say(&asking("Hi", json!({ "temperature": 2, "seed": seed, "max_tokens": 12 })));
    assert_eq!(say(-1), say(-1));
    assert_ne!(say(-1), say(2));
}

#[test]
fn logprobs_cover_the_answer_and_not_the_thought() {
    let server = serve("toy");
    let body = asking(
        about("red-top.png"),
        json!({ "logprobs": true, "top_logprobs": 3, "reasoning_effort": "low" }),
    );
    let choice = server.complete(&body)["choices"][0].take();
    assert_eq!(choice["message"]["content"], spelt(&choice["logprobs"]));
    let first = &choice["logprobs"]["content"][0];
    assert_eq!(first["top_logprobs"].as_array().unwrap().len(), 3);
    assert_eq!(first["top_logprobs"][0]["logprob"], first["logprob"]);

    let streamed: String =
        server.chunks(body).iter().map(|chunk| spelt(&chunk["choices"][0]["logprobs"])).collect();
    assert_eq!(choice["message"]["content"], streamed);
}

#[test]
fn a_bias_moves_any_token_but_a_placeholder() {
    let server = serve("leaky");
    let config: Value =
        serde_json::from_slice(&fs::read(fixture("checkpoints/leaky/config.json")).unwrap()).unwrap();
    let biased = |ids: &[Value]| {
        let bias: serde_json::Map<_, _> = ids.iter().map(|id| (id.to_string(), json!(100))).collect();
        let body = asking(
            "Hi",
            json!({ "logit_bias": bias, "logprobs": true, "top_logprobs": 5, "max_tokens": 12 }),
        );
        server.complete(&body)["choices"][0].take()
    };
    let placeholders = ["image", "audio", "video", "boi", "eoi", "boa"]
        .map(|name| config[format!("{name}_token_id")].clone());
    assert_eq!(biased(&placeholders), biased(&[]));
    assert_ne!(biased(&[json!(300)])["message"], biased(&[])["message"]);
}

#[test]
fn detail_sets_the_budget_of_pictures() {
    let server = serve("toy");
    let tokens = |detail: &str| {
        let mut content = about("red-top.png");
        content[0]["image_url"]["detail"] = detail.into();
        server.complete(&asking(content, json!({ "max_tokens": 1 })))["usage"]["prompt_tokens"]
            .as_u64()
            .unwrap()
    };
    assert!(tokens("low") < 100 && tokens("high") > 1000);
}
