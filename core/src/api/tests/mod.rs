//! The API over real sockets, with the tiny checkpoints.

mod access;
mod answers;
mod completions;
mod embeddings;
mod limits;
mod messages;
mod models;
mod refusals;
mod responses;
mod tools;
mod transcriptions;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bezel_engine::{BackendChoice, LoadOptions};
use serde_json::{Value, json};

use super::*;

const COMPLETIONS: &str = "/v1/chat/completions";
const WEATHER: &str = "What is the weather in Oslo?";
const RED: &str = "I see a red shape at the top.";
const HELLO: &str = "Hello! Show me a shape or say a digit.";

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)
}

fn load(checkpoint: &str, context: Option<usize>) -> Engine {
    let mut options = LoadOptions::default();
    (options.backend, options.threads, options.context) = (BackendChoice::Cpu, Some(1), context);
    Engine::load(fixture("checkpoints").join(checkpoint), &options).unwrap()
}

fn bind(key: Option<&str>) -> Listener {
    Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), key).unwrap()
}

fn serve(checkpoint: &str) -> Server {
    bind(None).serve(checkpoint, load(checkpoint, None)).unwrap()
}

fn media(name: &str) -> String {
    STANDARD.encode(fs::read(fixture("media").join(name)).unwrap())
}

/// The parameters of the `get_weather` that `toy-tools` calls.
fn city() -> Value {
    json!({ "type": "object", "properties": { "city": { "type": "string" } }, "required": ["city"] })
}

fn picture(url: &str) -> Value {
    json!({ "type": "image_url", "image_url": { "url": url } })
}

/// A greedy request of one message, with `more` fields.
fn asking(content: impl Into<Value>, more: Value) -> Value {
    with(
        json!({ "model": "gpt-4o", "temperature": 0, "messages": [{ "role": "user", "content": content.into() }] }),
        more,
    )
}

fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

impl Server {
    /// A POST if there is a body, and a GET otherwise.
    fn request(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> ureq::http::Response<String> {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let request = ureq::http::Request::builder().uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let response = match body.as_ref() {
            [] => agent.run(request.body(()).unwrap()),
            body => agent.run(request.method("POST").body(body).unwrap()),
        };
        response.unwrap().map(|mut body| body.read_to_string().unwrap())
    }

    fn post(&self, body: &Value) -> (u16, Value) {
        self.post_to(COMPLETIONS, body)
    }

    fn post_to(&self, path: &str, body: &Value) -> (u16, Value) {
        let response = self.request(path, &[], body.to_string());
        (response.status().as_u16(), serde_json::from_str(response.body()).unwrap())
    }

    #[track_caller]
    fn complete(&self, body: &Value) -> Value {
        self.reply(COMPLETIONS, body)
    }

    #[track_caller]
    fn reply(&self, path: &str, body: &Value) -> Value {
        let (status, reply) = self.post_to(path, body);
        assert_eq!(status, 200, "{reply}");
        reply
    }

    #[track_caller]
    fn say(&self, body: &Value) -> String {
        self.complete(body)["choices"][0]["message"]["content"].as_str().unwrap().to_owned()
    }

    fn chunks(&self, body: Value) -> Vec<Value> {
        chunks_of(&self.stream(COMPLETIONS, body))
    }

    /// Of a stream whose events are named after their type.
    fn events(&self, path: &str, body: Value) -> Vec<Value> {
        let stream = self.stream(path, body);
        let names: Vec<_> = stream.lines().filter_map(|line| line.strip_prefix("event: ")).collect();
        let events = data_of(&stream);
        assert_eq!(names, Vec::from_iter(events.iter().map(|event| event["type"].as_str().unwrap())));
        events
    }

    fn stream(&self, path: &str, mut body: Value) -> String {
        body["stream"] = true.into();
        let response = self.request(path, &[], body.to_string());
        assert_eq!(response.headers()["content-type"], "text/event-stream", "{}", response.body());
        response.into_body()
    }

    /// Sends a request that promises `length` bytes of body, and leaves the connection open.
    fn open(&self, length: usize, body: &str) -> BufReader<TcpStream> {
        self.open_at(COMPLETIONS, length, body)
    }

    fn open_at(&self, path: &str, length: usize, body: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(self.address).unwrap();
        write!(stream, "POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n{body}")
            .unwrap();
        BufReader::new(stream)
    }
}

fn chunks_of(stream: &str) -> Vec<Value> {
    data_of(stream.strip_suffix("data: [DONE]\n\n").expect("the stream ends"))
}

fn data_of(stream: &str) -> Vec<Value> {
    let lines = stream.lines().filter_map(|line| line.strip_prefix("data: "));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The strings at this JSON pointer in each of `values`, joined.
fn all_at(values: &[Value], pointer: &str) -> String {
    values.iter().filter_map(|value| value.pointer(pointer)?.as_str()).collect()
}

/// With each run of one type as one.
fn types_of(events: &[Value]) -> Vec<&str> {
    let mut types: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    types.dedup();
    types
}

/// Reads up to the first line that holds `words`, and returns it.
fn line_with(stream: &mut impl BufRead, words: &str) -> String {
    stream.lines().map(|line| line.unwrap()).find(|line| line.contains(words)).expect(words)
}

fn joined(chunks: &[Value], field: &str) -> String {
    all_at(chunks, &format!("/choices/0/delta/{field}"))
}

fn spelt(logprobs: &Value) -> String {
    logprobs["content"].as_array().into_iter().flatten().map(|it| it["token"].as_str().unwrap()).collect()
}
