//! Requests that are wrong.

use super::*;

#[test]
fn a_field_that_cannot_be_honoured_is_named() {
    let server = serve("toy");
    let legacy = json!({ "role": "function", "content": "4" });
    let ollamas = json!({ "role": "user", "content": "Hi", "images": ["AAAA"] });
    for (param, field, value) in [
        ("n", "n", json!(9)),
        ("tools[0]", "tools", json!([{ "type": "function" }])),
        ("response_format", "response_format", json!({ "type": "grammar" })),
        ("frequency_penalty", "frequency_penalty", json!(2.5)),
        ("min_p", "min_p", json!(1.1)),
        ("temperature", "temperature", json!(2.5)),
        ("temperature", "temperature", json!("warm")),
        ("top_p", "top_p", json!(-1)),
        ("max_tokens", "max_tokens", json!(0)),
        ("stop", "stop", json!([""])),
        ("top_logprobs", "top_logprobs", json!(2)),
        ("logit_bias", "logit_bias", json!({ "5": 101 })),
        ("guided_json", "guided_json", json!({})),
        ("messages", "messages", json!([])),
        ("messages[0].role", "messages", json!([legacy])),
        ("messages[0].images", "messages", json!([ollamas])),
    ] {
        let (status, reply) = server.post(&asking("Hi", json!({ field: value, "stream": true })));
        assert_eq!((status, reply["error"]["param"].as_str()), (400, Some(param)), "{reply}");
        assert_eq!(reply["error"]["type"], "invalid_request_error");
    }
    assert_eq!(server.post(&asking("Hi", json!({ "logit_bias": { "999999": 1 } }))).0, 400);
}

#[test]
fn a_field_that_asks_for_nothing_passes() {
    let idle = json!({
        "n": 1, "tools": [], "tool_choice": "none", "frequency_penalty": 0, "presence_penalty": 0.0, "stop": null,
        "response_format": { "type": "text" }, "user": "a", "audio": null, "top_p": 0, "reasoning_effort": "none",
    });
    assert_eq!(serve("toy").say(&asking("Hello!", idle)), HELLO);
}

#[test]
fn a_field_that_cannot_change_the_meaning_passes_wherever_it_is() {
    let part = json!({ "type": "text", "text": "Hello!", "cache_control": { "type": "ephemeral" } });
    let extras = json!({
        "messages": [{ "role": "user", "name": "A", "content": [part] }], "verbosity": "low", "store": true,
        "vendor": { "x": 1 }, "stream_options": { "x": 1 }, "chat_template_kwargs": { "x": 1 },
    });
    assert_eq!(serve("toy").say(&asking("", extras)), HELLO);
}

#[test]
fn no_error_repeats_a_files_data() {
    let (server, data) = (serve("toy"), media("red-top.png"));
    for part in [
        json!(data),
        json!({ "type": data }),
        json!({ "type": "input_audio", "input_audio": data }),
        json!({ "type": "video_url", "video_url": format!("data:video/mp4;base64,{data}") }),
        json!({ "type": "file", "file": { "file_id": data } }),
    ] {
        let (status, reply) = server.post(&asking(json!([part]), json!({})));
        assert!(status == 400 && !reply.to_string().contains(&data[..12]), "{reply}");
    }
}

#[test]
fn a_body_that_is_no_request_and_an_unknown_route_get_openais_shape() {
    let server = serve("toy");
    for (path, body, status) in [
        (COMPLETIONS, "{", 400),
        (COMPLETIONS, "[]", 400),
        (COMPLETIONS, "{}", 400),
        (COMPLETIONS, &"[".repeat(10_000), 400),
        (COMPLETIONS, "", 405),
        ("/v1/images/generations", "{}", 404),
    ] {
        let response = server.request(path, &[], body);
        let reply: Value = serde_json::from_str(response.body()).unwrap();
        assert!(response.status() == status && reply["error"]["message"].is_string(), "{path}: {reply}");
    }
}

#[test]
fn no_address_is_fetched_no_path_is_read_and_bad_bytes_are_named() {
    let (server, site) = (serve("toy"), bezel_test_hub::Hub::start());
    let path = fixture("media/red-top.png").display().to_string();
    for (url, words) in [
        (format!("{}/red.png", site.endpoint), "fetches no address"),
        (format!("file://{path}"), "reads no file"),
        (path, "reads no file"),
        ("data:image/png;base64,???".to_owned(), "not base64"),
        ("data:image/png;base64,AAAA".to_owned(), "the picture"),
        (format!("data:image/png;base64,{}", media("seven.wav")), "holds audio"),
    ] {
        let (status, reply) = server.post(&asking(json!([picture(&url)]), json!({})));
        assert_eq!((status, &reply["error"]["param"]), (400, &json!("messages[0].content[0]")));
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
    }
    assert!(site.requests("").is_empty());
}
