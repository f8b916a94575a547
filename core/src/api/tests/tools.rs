//! Schemas, tools and several choices.

use super::*;

fn schema() -> Value {
    let days = json!({ "type": "integer", "minimum": 1, "maximum": 9 });
    json!({ "type": "object", "properties": { "unit": { "enum": ["c"] }, "days": days }, "required": ["unit", "days"] })
}

#[track_caller]
fn assert_fits(json: &Value) {
    let value: Value = serde_json::from_str(json.as_str().unwrap()).unwrap();
    assert!(value["unit"] == "c" && (1..=9).contains(&value["days"].as_u64().unwrap()), "{value}");
}

fn forcing() -> Value {
    let tool = json!({ "type": "function", "function": { "name": "weather", "parameters": schema() } });
    asking("Hello!", json!({ "tools": [tool], "tool_choice": "required", "parallel_tool_calls": false }))
}

#[test]
fn each_of_several_choices_fits_the_format() {
    let server = serve("toy");
    let format = json!({ "type": "json_schema", "json_schema": { "name": "w", "schema": schema() } });
    let body = asking("Hello!", json!({ "response_format": format, "n": 3, "temperature": 2, "seed": 1 }));
    let (reply, chunks) = (server.complete(&body), server.chunks(body));
    for index in 0..3 {
        let choice = &reply["choices"][index];
        assert_eq!((&choice["index"], &choice["finish_reason"]), (&json!(index), &json!("stop")));
        assert_fits(&choice["message"]["content"]);
        let own: Vec<_> =
            chunks.iter().filter(|chunk| chunk["choices"][0]["index"] == index).cloned().collect();
        assert_eq!(choice["message"]["content"], joined(&own, "content"));
        assert_eq!(own[0]["choices"][0]["delta"]["role"], "assistant");
    }
    assert_ne!(reply["choices"][0]["message"], reply["choices"][1]["message"]);

    let any_object = json!({ "response_format": { "type": "json_object" }, "max_tokens": 1 });
    let cut = &server.complete(&asking("Hello!", any_object))["choices"][0];
    assert_eq!((&cut["message"]["content"], &cut["finish_reason"]), (&json!("{"), &json!("length")));
}

#[test]
fn a_call_comes_whole_or_streamed_and_its_result_may_hold_a_picture() {
    let (server, mut body) = (serve("toy"), forcing());
    let first = server.complete(&body);
    let (choice, message) = (&first["choices"][0], &first["choices"][0]["message"]);
    let call = &message["tool_calls"][0];
    assert_eq!((&choice["finish_reason"], &message["content"]), (&json!("tool_calls"), &Value::Null));
    assert_eq!((&call["type"], &call["function"]["name"]), (&json!("function"), &json!("weather")));
    assert_fits(&call["function"]["arguments"]);

    let [_, called, finished] = &server.chunks(body.clone())[..] else { panic!("not three chunks") };
    let streamed = &called["choices"][0]["delta"]["tool_calls"][0];
    assert_eq!((&streamed["index"], &streamed["function"]), (&json!(0), &call["function"]));
    assert_eq!(finished["choices"][0]["finish_reason"], "tool_calls");

    let seen = picture(&format!("data:image/png;base64,{}", media("red-top.png")));
    let result = json!({ "role": "tool", "tool_call_id": call["id"], "name": "weather", "content": [seen] });
    body["messages"].as_array_mut().unwrap().extend([message.clone(), result]);
    (body["tool_choice"], body["max_tokens"]) = ("auto".into(), 2.into());
    let usage = &server.complete(&body)["usage"];
    assert_eq!(
        usage["prompt_tokens_details"]["cached_tokens"],
        first["usage"]["total_tokens"].as_u64().unwrap() - 1
    );
}

#[test]
fn what_is_wrong_with_a_tool_or_a_schema_is_named() {
    let server = serve("toy");
    let unique = json!({ "properties": { "a": { "uniqueItems": true } } });
    let call = json!({ "id": "1", "function": { "name": "f", "arguments": "{" } });
    for (fields, words) in [
        (json!({ "tools": [{ "name": "f", "parameters": unique }] }), "tools: the tool f"),
        (json!({ "tools": [{ "type": "web_search" }] }), "tools[0]: a tool must be a function"),
        (json!({ "tool_choice": { "function": { "name": "other" } } }), "other is not declared"),
        (json!({ "tool_choice": "always" }), "tool_choice: give auto"),
        (
            json!({ "tool_choice": "none", "response_format": { "type": "json_object", "schema": unique } }),
            "uniqueItems",
        ),
        (
            json!({ "messages": [{ "role": "assistant", "tool_calls": [call] }] }),
            "tool_calls[0]: the arguments of f",
        ),
        (
            json!({ "messages": [{ "role": "tool", "tool_call_id": "1", "content": "4" }] }),
            "no call with its id",
        ),
    ] {
        let mut body = forcing();
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let (status, reply) = server.post(&body);
        assert!(status == 400 && reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
    }
}

#[test]
fn the_toy_calls_a_tool_reads_the_result_and_answers() {
    let server = serve("toy-tools");
    let tool = json!({ "type": "function", "function": { "name": "get_weather", "parameters": city() } });
    let mut body = asking(WEATHER, json!({ "tools": [tool] }));
    let message = server.complete(&body)["choices"][0]["message"].take();
    let call = &message["tool_calls"][0];
    assert_eq!(call["function"], json!({ "name": "get_weather", "arguments": r#"{"city":"Oslo"}"# }));
    let result = json!({ "role": "tool", "tool_call_id": call["id"], "content": "wet" });
    body["messages"].as_array_mut().unwrap().extend([message, result]);
    assert_eq!(server.say(&body), "It is wet.");
}
