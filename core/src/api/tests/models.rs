//! The models on disk, and requests that name them.

use std::thread;

use tempfile::TempDir;

use super::*;
use crate::Home;

/// Serves the toy as `first`. Its library has `edge` and `leaky`.
fn among_others(may_load: bool) -> (Server, TempDir) {
    let root = tempfile::tempdir().unwrap();
    for name in ["edge", "leaky"] {
        let folder = root.path().join(".lmstudio/models/me").join(name);
        fs::create_dir_all(&folder).unwrap();
        for file in fs::read_dir(fixture("checkpoints").join(name)).unwrap().flatten() {
            fs::copy(file.path(), folder.join(file.file_name())).unwrap();
        }
    }
    let mut options = LoadOptions::default();
    (options.backend, options.threads, options.context) = (BackendChoice::Cpu, Some(1), Some(256));
    let (path, library) = (fixture("checkpoints/toy"), Library::open(&Home::at(root.path())));
    let server = bind(None).serve_library(
        "first",
        &path,
        load("toy", Some(512)),
        library,
        may_load.then_some(options),
    );
    (server.unwrap(), root)
}

impl Server {
    fn get(&self, path: &str, headers: &[(&str, &str)]) -> Value {
        serde_json::from_str(self.request(path, headers, "").body()).unwrap()
    }

    fn listed(&self) -> Value {
        let list = self.get("/v1/models", &[]);
        let models = list["data"].as_array().unwrap().iter();
        models.map(|model| json!([model["id"], model["context_length"], model["loaded"]])).collect()
    }

    fn answerer(&self, name: &str) -> Value {
        self.complete(&asking("Hello!", json!({ "model": name, "max_tokens": 8 })))["model"].take()
    }
}

#[test]
fn all_are_listed_and_by_default_none_is_loaded_for_a_request() {
    let (server, _root) = among_others(false);
    assert_eq!(server.answerer("edge"), "first");
    assert_eq!(
        server.listed(),
        json!([["first", 512, true], ["edge", 131_072, false], ["leaky", 131_072, false]])
    );
    assert_eq!(server.get("/v1/models/edge", &[])["id"], "edge");
    assert_eq!(server.get("/v1/models/gpt-4o", &[])["id"], "first");

    let list = server.get("/v1/models", &[("anthropic-version", "2023-06-01")]);
    assert_eq!((&list["data"][0]["max_input_tokens"], &list["last_id"]), (&json!(512), &json!("leaky")));
}

#[test]
fn with_leave_a_request_loads_a_listed_model_and_never_a_path() {
    let (server, root) = among_others(true);
    for path in [fixture("checkpoints/moe"), root.path().join(".lmstudio/models/me/edge")] {
        assert_eq!(server.answerer(path.to_str().unwrap()), "first");
    }
    assert_eq!(server.answerer("leaky"), "leaky");
    assert_eq!(server.answerer("gpt-4o"), "leaky");
    let listed = server.listed();
    assert_eq!(listed, json!([["leaky", 256, true], ["first", 512, false], ["edge", 256, false]]));
    assert_eq!(server.say(&asking("Hello!", json!({ "model": "first" }))), HELLO);
}

#[test]
fn requests_for_different_models_take_turns_and_none_is_cut_off() {
    let (server, _root) = among_others(true);
    thread::scope(|scope| {
        for name in ["edge", "first", "leaky", "edge", "first", "edge"] {
            let server = &server;
            scope.spawn(move || assert_eq!(server.answerer(name), name));
        }
    });
}

#[test]
fn a_model_that_fails_to_load_leaves_the_first_to_answer() {
    let (server, root) = among_others(true);
    fs::write(root.path().join(".lmstudio/models/me/edge/tokenizer.json"), "{").unwrap();
    let (status, reply) = server.post(&asking("Hello!", json!({ "model": "edge" })));
    assert!(status == 503 && reply.to_string().contains("tokenizer"), "{reply}");
    assert_eq!(server.answerer("gpt-4o"), "first");
}
