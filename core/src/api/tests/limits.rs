//! Too much, too many, and callers or models that leave.

use bezel_test_hub::until;

use super::super::body::MAX_BODY_BYTES;
use super::super::routes::MAX_REQUESTS;
use super::*;

/// A server whose model the test can watch and retire.
fn watched() -> (Server, Arc<LoadedModel>) {
    let (served, _) = LoadedModel::new("edge".into(), load("edge", None), Cancel::new());
    (bind(None).serve_from(Arc::new(served.clone())).unwrap(), served)
}

/// Opens a request that would go on until the context is full.
fn endless(server: &Server, stream: bool) -> BufReader<TcpStream> {
    let body = asking("Hi", json!({ "logit_bias": { "300": 100 }, "stream": stream })).to_string();
    server.open(body.len(), &body)
}

#[test]
fn a_body_over_the_limit_is_refused_before_it_is_sent_and_the_sender_hears_it() {
    let server = serve("toy");
    assert!(line_with(&mut server.open(MAX_BODY_BYTES + 1, ""), "HTTP/1.1").contains("413"));
    let body = " ".repeat(MAX_BODY_BYTES + 1);
    for headers in [&[][..], &[("transfer-encoding", "chunked")]] {
        assert_eq!(server.request(COMPLETIONS, headers, &body).status(), 413);
    }
}

#[test]
fn a_body_that_would_swell_is_refused_unparsed_and_no_reply_repeats_a_long_one() {
    let server = serve("toy");
    for value in ["0,", "{},", "[],"] {
        let body = format!(r#"{{"messages":[],"metadata":[{}0]}}"#, value.repeat(1_100_000));
        let response = server.request(COMPLETIONS, &[], &body);
        assert!(response.status() == 413 && response.body().contains("too many JSON values"), "{value}");
    }
    let long = "é".repeat(100_000);
    for (more, expected) in [(json!({ "temperature": long }), 400), (json!({ &long: 1 }), 200)] {
        let (status, reply) = server.post(&asking("Hello!", more));
        assert!(status == expected && reply.to_string().len() < 10_000);
    }
    assert_eq!(server.say(&asking("Hello!", json!({ "user": long }))), HELLO);
    let body = json!({ "input": "Hello!", "max_output_tokens": 1, "metadata": { "a": long } });
    let response = server.reply("/v1/responses", &body);
    assert_eq!((&response["max_output_tokens"], &response["metadata"]), (&json!(1), &json!({})));
}

#[test]
fn a_conversation_over_the_context_is_refused() {
    let server = bind(None).serve("toy", load("toy", Some(64))).unwrap();
    for words in [100, 1_000_000] {
        let (status, reply) = server.post(&asking("word ".repeat(words), json!({ "stream": true })));
        assert_eq!((status, &reply["error"]["code"]), (400, &json!("context_length_exceeded")));
    }
}

#[test]
fn a_full_queue_is_refused_until_a_caller_leaves() {
    let server = serve("toy");
    let mut held: Vec<_> = (0..MAX_REQUESTS).map(|_| server.open(2, "{")).collect();
    let refusal = until(|| {
        // A probe may take the place of a caller that is still arriving.
        held.push(server.open(2, "{"));
        Some(server.request(COMPLETIONS, &[], "{}")).filter(|response| response.status() == 429)
    });
    assert_eq!(refusal.headers()["retry-after"], "1");
    drop(held);
    until(|| (server.post(&asking("Hello!", json!({}))).0 == 200).then_some(()));
}

#[test]
fn a_disconnect_cancels_the_work() {
    let (server, served) = watched();
    // A request holds the engine for as long as it is worked on.
    let idle = Arc::strong_count(&served);
    for stream in [false, true] {
        let mut connection = endless(&server, stream);
        until(|| (Arc::strong_count(&served) > idle).then_some(()));
        if stream {
            line_with(&mut connection, "delta");
        }
        drop(connection);
        until(|| (Arc::strong_count(&served) == idle).then_some(()));
    }
}

#[test]
fn a_model_that_is_unloaded_ends_its_streams_with_an_error() {
    let (server, served) = watched();
    let mut connection = endless(&server, true);
    line_with(&mut connection, "delta");
    served.retired.cancel();
    assert!(line_with(&mut connection, "\"error\"").contains("model_unavailable"));
}

#[test]
fn each_dialect_ends_such_a_stream_in_its_own_way() {
    let message = json!([{ "role": "user", "content": "Hi" }]);
    for (path, body, name, words) in [
        ("/v1/responses", json!({ "input": message }), "event: response.failed", "model_unavailable"),
        ("/v1/messages", json!({ "messages": message }), "event: error", "api_error"),
    ] {
        let (server, served) = watched();
        let body = with(body, json!({ "logit_bias": { "300": 100 }, "stream": true })).to_string();
        let mut connection = server.open_at(path, body.len(), &body);
        line_with(&mut connection, "delta");
        served.retired.cancel();
        line_with(&mut connection, name);
        assert!(line_with(&mut connection, "data: ").contains(words));
    }
}

#[test]
fn a_server_that_is_dropped_frees_its_port_and_its_model() {
    let (server, served) = watched();
    let (mut connection, address) = (endless(&server, true), server.address);
    line_with(&mut connection, "delta");
    assert!(Listener::bind(address, None).err().unwrap().message.contains(&address.to_string()));
    drop(server);
    until(|| Listener::bind(address, None).ok());
    until(|| (Arc::strong_count(&served) == 1).then_some(()));
}
