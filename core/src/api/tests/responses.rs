//! OpenAI's responses.

use super::*;

const PATH: &str = "/v1/responses";

fn given(input: impl Into<Value>, more: Value) -> Value {
    with(json!({ "model": "gpt-5", "temperature": 0, "input": input.into() }), more)
}

fn about_red() -> Value {
    let url = format!("data:image/png;base64,{}", media("red-top.png"));
    json!([{ "role": "user", "content": [{ "type": "input_image", "image_url": url, "detail": "auto" }] }])
}

fn weather() -> Value {
    json!({ "type": "function", "name": "get_weather", "parameters": city(), "strict": true })
}

#[test]
fn a_stream_builds_the_same_items_as_a_whole_response() {
    let (server, body) = (serve("toy"), given(about_red(), json!({ "reasoning": { "effort": "low" } })));
    let (whole, events) = (server.reply(PATH, &body), server.events(PATH, body));
    let [thought, message] = &whole["output"].as_array().unwrap()[..] else { panic!("{whole}") };
    assert_eq!((&whole["status"], &message["content"][0]["text"]), (&json!("completed"), &json!(RED)));
    let [thinking, all] = ["/output_tokens_details/reasoning_tokens", "/output_tokens"]
        .map(|name| whole["usage"].pointer(name).unwrap().as_u64().unwrap());
    assert!(0 < thinking && thinking < all);

    let expected = "created in_progress \
        output_item.added content_part.added reasoning_text.delta reasoning_text.done content_part.done output_item.done \
        output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done \
        completed";
    assert_eq!(types_of(&events).join(" ").replace("response.", ""), expected);
    assert!(events.iter().enumerate().all(|(number, event)| event["sequence_number"] == number));
    assert_eq!(
        all_at(&events, "/delta"),
        format!("{}{RED}", thought["content"][0]["text"].as_str().unwrap())
    );
    let last = &events.last().unwrap()["response"];
    let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
    assert_eq!(last["output"], Value::from_iter(done.map(|event| event["item"].clone())));
    assert_eq!(last["usage"]["total_tokens"], whole["usage"]["total_tokens"]);
}

#[test]
fn the_toy_calls_a_tool_reads_the_result_and_answers() {
    let (server, question) = (serve("toy-tools"), json!({ "role": "user", "content": WEATHER }));
    let more = json!({ "tools": [weather()], "instructions": "Be brief." });
    let events = server.events(PATH, given(WEATHER, more.clone()));
    let first = &events.last().unwrap()["response"];
    let call = &first["output"][0];
    assert_eq!((&call["name"], &call["arguments"]), (&json!("get_weather"), &json!(r#"{"city":"Oslo"}"#)));
    assert_eq!(call["arguments"], all_at(&events, "/delta"));

    let result = json!({ "type": "function_call_output", "call_id": call["call_id"], "output": "cold" });
    let second = server.reply(PATH, &given(json!([question, call, result]), more));
    assert_eq!(second["output"][0]["content"][0]["text"], "It is cold.");
    let cached = second["usage"]["input_tokens_details"]["cached_tokens"].as_u64().unwrap();
    assert!(cached + 1 >= first["usage"]["total_tokens"].as_u64().unwrap());
}

#[test]
fn a_custom_tool_and_a_namespace_come_back_as_they_were_declared() {
    let server = serve("toy-tools");
    let space = |name| json!({ "type": "namespace", "name": name, "description": "", "tools": [weather()] });
    let call = &server.reply(PATH, &given(WEATHER, json!({ "tools": [space("sky")] })))["output"][0];
    assert_eq!((&call["namespace"], &call["name"]), (&json!("sky"), &json!("get_weather")));

    // Namesakes go by their full names.
    let choice = json!({ "type": "function", "name": "sea.get_weather" });
    let more = json!({ "tools": [space("sky"), space("sea")], "tool_choice": choice });
    let call = &server.reply(PATH, &given(WEATHER, more))["output"][0];
    assert_eq!((&call["namespace"], &call["name"]), (&json!("sea"), &json!("get_weather")));

    let tools = json!({ "tools": [{ "type": "custom", "name": "echo" }] });
    let forced = with(tools.clone(), json!({ "tool_choice": { "type": "custom", "name": "echo" } }));
    let events = server.events(PATH, given("Echo red.", forced));
    let call = &events.last().unwrap()["response"]["output"][0];
    assert_eq!(
        (&call["type"], &call["input"]),
        (&json!("custom_tool_call"), &json!(all_at(&events, "/delta")))
    );

    // Sent back, it is to the model a function's call with one argument.
    let usage = |call: &Value, kind| {
        let result = json!({ "type": kind, "call_id": call["call_id"], "output": "red" });
        let input = json!([{ "role": "user", "content": "Echo red." }, call, result]);
        server.reply(PATH, &given(input, with(tools.clone(), json!({ "max_output_tokens": 1 }))))["usage"]
            .take()
    };
    let arguments = json!({ "input": call["input"] }).to_string();
    let as_function =
        with(call.clone(), json!({ "type": "function_call", "arguments": arguments, "input": null }));
    let tokens = usage(call, "custom_tool_call_output")["input_tokens"].as_u64().unwrap();
    let again = usage(&as_function, "function_call_output");
    assert_eq!(
        (&again["input_tokens"], &again["input_tokens_details"]["cached_tokens"]),
        (&json!(tokens), &json!(tokens - 1))
    );
}

#[test]
fn an_agents_items_make_the_prompt_that_the_same_chat_does() {
    let server = serve("toy");
    let says = |role, texts: &[&str]| {
        let parts = Value::from_iter(texts.iter().map(|text| json!({ "type": "input_text", "text": text })));
        json!({ "type": "message", "role": role, "content": parts })
    };
    let thought = json!({ "type": "reasoning", "summary": [], "content": null, "encrypted_content": "gAAA" });
    let input = json!([
        says("developer", &["B", "C"]),
        says("user", &["Hi"]),
        thought,
        says("assistant", &["D"]),
        says("user", &["E", "F"])
    ]);
    let more = json!({
        "instructions": "A", "max_output_tokens": 1, "store": false, "prompt_cache_key": "k", "text": { "verbosity": "low" },
        "include": ["reasoning.encrypted_content"], "reasoning": { "summary": "auto" }, "previous_response_id": null,
    });
    let cut = server.reply(PATH, &given(input, more));
    assert_eq!(
        (&cut["status"], &cut["incomplete_details"]["reason"]),
        (&json!("incomplete"), &json!("max_output_tokens"))
    );

    let turns = [("system", "A\n\nB\n\nC"), ("user", "Hi"), ("assistant", "D"), ("user", "E\n\nF")];
    let messages = turns.map(|(role, content)| json!({ "role": role, "content": content }));
    let usage = &server.complete(&json!({ "messages": messages, "max_tokens": 1 }))["usage"];
    assert_eq!(usage["prompt_tokens"], cut["usage"]["input_tokens"]);
    assert_eq!(usage["prompt_tokens_details"]["cached_tokens"], usage["prompt_tokens"].as_u64().unwrap() - 1);
}

#[test]
fn a_format_is_enforced_and_old_turns_go_only_when_that_is_asked_for() {
    let server = bind(None).serve("toy", load("toy", Some(64))).unwrap();
    let format = json!({ "type": "json_schema", "name": "n", "strict": true, "schema": { "const": 7 } });
    let reply = server.reply(PATH, &given("Hello!", json!({ "text": { "format": format } })));
    assert_eq!(reply["output"][0]["content"][0]["text"].as_str().unwrap().trim(), "7");

    let turns = [("user", "word ".repeat(100)), ("assistant", "Yes".into()), ("user", "Hello!".into())];
    let input = json!(turns.map(|(role, content)| json!({ "role": role, "content": content })));
    let error = &server.post_to(PATH, &given(input.clone(), json!({}))).1["error"];
    assert_eq!((&error["code"], &error["param"]), (&json!("context_length_exceeded"), &json!("input")));
    let reply = server.reply(PATH, &given(input, json!({ "truncation": "auto" })));
    assert_eq!(reply["output"][0]["content"][0]["text"], HELLO);
}

#[test]
fn what_needs_state_or_cannot_be_honoured_is_named_and_no_data_is_repeated() {
    let (server, data) = (serve("toy"), media("red-top.png"));
    let part = |part: Value| json!({ "input": [{ "role": "user", "content": [part] }] });
    let unique = json!({ "format": { "type": "json_schema", "schema": { "uniqueItems": true } } });
    for (more, param, words) in [
        (json!({ "previous_response_id": "resp_1" }), "previous_response_id", "keeps no state"),
        (json!({ "conversation": "conv_1" }), "conversation", "keeps no state"),
        (json!({ "input": [{ "id": "msg_1" }] }), "input[0]", "keeps no state"),
        (json!({ "background": true }), "background", "cannot honour"),
        (json!({ "prompt": { "id": "p" } }), "prompt", "cannot honour"),
        (json!({ "tools": [{ "type": "web_search" }] }), "tools[0]", "web_search"),
        (json!({ "text": unique }), "text.format", "uniqueItems"),
        (json!({ "max_output_tokens": 0 }), "max_output_tokens", "at least 1"),
        (part(json!({ "type": "input_image", "file_id": "file-1" })), "input[0].content[0]", "fetches no"),
        (part(json!({ "type": "input_image", "image_url": data })), "input[0].content[0]", "fetches no"),
        (part(json!({ "type": data })), "input[0].content[0]", "input_text"),
    ] {
        let (status, reply) = server.post_to(PATH, &given("Hi", with(more, json!({ "stream": true }))));
        assert_eq!((status, reply["error"]["param"].as_str()), (400, Some(param)), "{reply}");
        assert!(reply.to_string().contains(words) && !reply.to_string().contains(&data[..12]), "{reply}");
    }
}
