//! A text that is gone on with.

use super::*;

const PATH: &str = "/v1/completions";

/// Greedy, and kept from ending its turn.
fn going_on(prompt: impl Into<Value>, more: Value) -> Value {
    with(json!({ "prompt": prompt.into(), "temperature": 0, "logit_bias": { "300": 100 } }), more)
}

#[test]
fn a_prompt_has_no_template_and_a_marker_in_it_is_text() {
    let server = serve("toy");
    let reply = server.reply(PATH, &going_on("", json!({})));
    assert_eq!(
        (&reply["object"], &reply["choices"][0]["finish_reason"]),
        (&json!("text_completion"), &json!("length"))
    );
    assert_eq!(
        (&reply["usage"]["prompt_tokens"], &reply["usage"]["completion_tokens"]),
        (&json!(1), &json!(16))
    );
    assert!(server.reply(PATH, &going_on("<turn|>", json!({})))["usage"]["prompt_tokens"].as_u64() > Some(2));
}

#[test]
fn several_prompts_are_answered_in_order_and_a_stream_says_the_same() {
    let server = serve("edge");
    let more = json!({ "logit_bias": null, "max_tokens": 4, "stream_options": { "include_usage": true } });
    let alone = ["one", "two words"].map(|prompt| server.reply(PATH, &going_on(prompt, more.clone())));
    let body = going_on(json!(["one", "two words"]), with(more, json!({ "n": 2 })));
    let (reply, chunks) = (server.reply(PATH, &body), chunks_of(&server.stream(PATH, body)));
    assert_ne!(alone[0]["choices"], alone[1]["choices"]);
    for index in 0..4 {
        let own: Vec<_> = chunks.iter().filter(|it| it["choices"][0]["index"] == index).cloned().collect();
        assert_eq!(reply["choices"][index]["text"], alone[index / 2]["choices"][0]["text"]);
        assert_eq!(reply["choices"][index]["text"], all_at(&own, "/choices/0/text"));
        assert_eq!(reply["choices"][index]["finish_reason"], all_at(&own, "/choices/0/finish_reason"));
    }
    let prompts: u64 = alone.iter().map(|it| it["usage"]["prompt_tokens"].as_u64().unwrap()).sum();
    assert_eq!(chunks.last().unwrap()["usage"]["prompt_tokens"], prompts);
}

#[test]
fn logprobs_have_the_older_form() {
    let reply = serve("toy").reply(PATH, &going_on("abc", json!({ "logprobs": 2, "max_tokens": 2 })));
    let logprobs = &reply["choices"][0]["logprobs"];
    assert_eq!((&logprobs["tokens"], &logprobs["text_offset"]), (&json!([" z", " z"]), &json!([3, 5])));
    assert_eq!(logprobs["top_logprobs"][0][" z"], logprobs["token_logprobs"][0]);
    assert_eq!(logprobs["top_logprobs"][1].as_object().unwrap().len(), 2);
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let server = bind(None).serve("toy", load("toy", Some(64))).unwrap();
    for (field, value) in [
        ("suffix", json!("}")),
        ("echo", json!(true)),
        ("best_of", json!(2)),
        ("tools", json!([{}])),
        ("prompt", json!([2, 105])),
        ("prompt", json!(vec!["a"; 9])),
        ("prompt", json!("word ".repeat(100))),
    ] {
        let (status, reply) = server.post_to(PATH, &going_on("a", json!({ field: value })));
        assert_eq!((status, reply["error"]["param"].as_str()), (400, Some(field)), "{reply}");
    }
    server.reply(PATH, &going_on("a", json!({ "suffix": "", "echo": false, "best_of": 1, "user": "me" })));
}
