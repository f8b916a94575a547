//! Anthropic's messages.

use super::*;

const PATH: &str = "/v1/messages";
const COUNT: &str = "/v1/messages/count_tokens";

fn red() -> Value {
    let source = json!({ "type": "base64", "media_type": "image/png", "data": media("red-top.png") });
    json!({ "type": "image", "source": source })
}

fn followed(mut body: Value, role: &str, content: Value) -> Value {
    body["messages"].as_array_mut().unwrap().push(json!({ "role": role, "content": content }));
    body
}

#[test]
fn a_stream_builds_the_same_blocks_and_all_counts_agree() {
    let server = serve("toy");
    let body = asking(json!([red()]), json!({ "thinking": { "type": "enabled", "budget_tokens": 1024 } }));
    let (whole, events) = (server.reply(PATH, &body), server.events(PATH, body.clone()));
    assert_eq!((&whole["content"][1]["text"], &whole["stop_reason"]), (&json!(RED), &json!("end_turn")));
    let block = "content_block_start content_block_delta content_block_stop";
    assert_eq!(
        types_of(&events).join(" "),
        format!("message_start {block} {block} message_delta message_stop")
    );
    assert_eq!(whole["content"][0]["thinking"], all_at(&events, "/delta/thinking"));
    assert_eq!(all_at(&events, "/delta/text"), RED);

    let counted = server.reply(COUNT, &body)["input_tokens"].as_u64().unwrap();
    assert_eq!(whole["usage"]["input_tokens"], counted);
    assert_eq!(events[0]["message"]["usage"]["input_tokens"], counted);
    let count = |name: &str| events[events.len() - 2]["usage"][name].as_u64().filter(|&it| it > 0).unwrap();
    assert_eq!(count("input_tokens") + count("cache_read_input_tokens"), counted);
}

#[test]
fn the_toy_calls_a_tool_reads_the_result_and_answers() {
    let server = serve("toy-tools");
    let tool =
        json!({ "name": "get_weather", "input_schema": city(), "cache_control": { "type": "ephemeral" } });
    let body = asking(WEATHER, json!({ "tools": [tool], "system": "Be brief." }));
    let events = server.events(PATH, body.clone());
    assert_eq!(all_at(&events, "/delta/partial_json"), r#"{"city":"Oslo"}"#);
    assert_eq!(all_at(&events, "/delta/stop_reason"), "tool_use");

    let content = server.reply(PATH, &body)["content"].take();
    assert_eq!(
        (&content[0]["name"], &content[0]["input"]),
        (&json!("get_weather"), &json!({ "city": "Oslo" }))
    );
    let answered = |more| {
        let result = with(json!({ "type": "tool_result", "tool_use_id": content[0]["id"] }), more);
        followed(followed(body.clone(), "assistant", content.clone()), "user", json!([result]))
    };
    let reply = server.reply(PATH, &answered(json!({ "content": [{ "type": "text", "text": "warm" }] })));
    assert_eq!(reply["content"], json!([{ "type": "text", "text": "It is warm." }]));

    // The model is told of a failure, and shown a picture.
    let tokens = |more| server.reply(COUNT, &answered(more))["input_tokens"].as_u64().unwrap();
    assert!(tokens(json!({ "is_error": true })) > tokens(json!({})));
    assert!(tokens(json!({ "content": [red()] })) > tokens(json!({})) + 30);
}

#[test]
fn an_answer_may_be_begun_stopped_cut_or_held_to_a_schema() {
    let server = serve("toy");
    let end = |body: Value| {
        let reply = server.reply(PATH, &body);
        json!([reply["content"][0]["text"], reply["stop_reason"], reply["stop_sequence"]])
    };
    let hello = |more| asking("Hello!", more);
    let begun = followed(hello(json!({})), "assistant", json!("Hello! Show me"));
    assert_eq!(end(begun), json!([" a shape or say a digit.", "end_turn", null]));
    let stops = json!({ "stop_sequences": ["digit", " shape"] });
    assert_eq!(end(hello(stops)), json!(["Hello! Show me a", "stop_sequence", " shape"]));
    assert_eq!(end(hello(json!({ "max_tokens": 1 })))[1], "max_tokens");
    let format = json!({ "type": "json_schema", "schema": { "const": 7 } });
    assert_eq!(end(hello(json!({ "output_config": { "format": format, "effort": "high" } })))[0], "7");
}

#[test]
fn claude_codes_extras_change_nothing_and_a_document_is_read() {
    let server = serve("toy");
    let tokens = |body: Value| server.reply(COUNT, &body)["input_tokens"].take();
    let text = |text| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let extras = json!({
        "system": [text("x-anthropic-billing-header: cch=1a2b3;"), text("A"), text("B")], "metadata": { "user_id": "u" },
        "context_management": { "edits": [] }, "thinking": { "type": "disabled" },
    });
    assert_eq!(
        tokens(asking(json!([text("Hi")]), extras)),
        tokens(asking("Hi", json!({ "system": "A\n\nB" })))
    );

    let document = json!({ "type": "document", "source": { "type": "text", "data": "Hello!" } });
    let [attached, typed] = [json!([document]), json!("<document>\nHello!\n</document>")];
    assert_eq!(tokens(asking(attached, json!({}))), tokens(asking(typed, json!({}))));
}

#[test]
fn an_error_has_anthropics_shape_and_no_data() {
    let (server, data) = (bind(None).serve("toy", load("toy", Some(64))).unwrap(), media("red-top.png"));
    let image = |source: Value| asking(json!([{ "type": "image", "source": source }]), json!({}));
    let orphan = json!([{ "type": "tool_result", "tool_use_id": "1", "content": "4" }]);
    for (body, words) in [
        (asking("word ".repeat(100), json!({ "stream": true })), "prompt is too long"),
        (asking("Hi", json!({ "tools": [{ "type": "web_search_20250305", "name": "w" }] })), "tools[0]: "),
        (asking("Hi", json!({ "tool_choice": { "type": "any" } })), "no tool is declared"),
        (asking("Hi", json!({ "mcp_servers": [{}] })), "mcp_servers: "),
        (asking("Hi", json!({ "stop_sequences": [""] })), "stop_sequences: "),
        (asking(orphan, json!({})), "no call with its id"),
        (image(json!({ "type": "url", "url": "red.png" })), "messages[0].content[0]: Bezel fetches no"),
        (image(json!({ "type": data })), "messages[0].content[0].source: "),
        (json!([data]), "The body is wrong"),
    ] {
        let (status, reply) = server.post_to(PATH, &body);
        let message = reply["error"]["message"].as_str().unwrap();
        assert!(status == 400 && message.contains(words) && !message.contains(&data[..12]), "{reply}");
        assert_eq!(
            (&reply["type"], &reply["error"]["type"]),
            (&json!("error"), &json!("invalid_request_error"))
        );
    }
}
