//! `pull`, `models`, `rm` and `--model REPO`, against a hub on loopback.

use std::env;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use bezel_test_hub::{Fault, Hub, blob_name, read_folder, revised_toy, toy, toy_folder, until};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

const REPO: &str = "acme/toy";
const WEIGHTS: &str = "model.safetensors";

/// An account with nothing in it, and a hub that holds the toy.
struct User {
    hub: Hub,
    home: TempDir,
}

impl User {
    fn new() -> Self {
        let hub = Hub::start();
        hub.publish(REPO, &toy());
        Self { hub, home: tempfile::Builder::new().prefix("Тест 模型 ").tempdir().unwrap() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
        for (variable, _) in env::vars_os() {
            let name = variable.to_string_lossy();
            if ["HF_", "HUGGING", "TRANSFORMERS_", "XDG_"].iter().any(|start| name.starts_with(start)) {
                command.env_remove(&variable);
            }
        }
        for variable in ["HOME", "USERPROFILE", "BEZEL_HOME", "HF_HOME", "OLLAMA_MODELS"] {
            command.env(variable, self.home.path());
        }
        command.env("HF_ENDPOINT", &self.hub.endpoint).args(arguments);
        command
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {err}");
        (out, err)
    }

    #[track_caller]
    fn pull_the_toy(&self) {
        let (path, _) = self.run(&["pull", REPO], 0);
        assert!(read_folder(Path::new(path.trim_end())) == toy(), "{path} differs from the toy");
    }

    fn listing(&self) -> Value {
        serde_json::from_str(&self.run(&["models", "--json"], 0).0).unwrap()
    }

    /// Starts a pull, and kills it once `wait` returns. False if it had finished by then.
    fn kill_a_pull(&self, wait: impl FnOnce()) -> bool {
        let mut pull =
            self.command(&["pull", REPO]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait();
        pull.kill().unwrap();
        !pull.wait().unwrap().success()
    }

    /// Kills a pull that has brought the weights from byte `before` to `byte`.
    fn kill_a_pull_between(&self, before: usize, byte: usize) {
        let blob = blob_name(WEIGHTS, &toy()[WEIGHTS]);
        let part = self.home.path().join(format!("hub/models--acme--toy/blobs/{blob}.incomplete"));
        self.hub.inject(WEIGHTS, [Fault::SilentAfter(byte - before)]);
        assert!(
            self.kill_a_pull(|| until(|| (fs::metadata(&part).ok()?.len() == byte as u64).then_some(())))
        );
    }
}

#[test]
fn a_model_is_pulled_listed_and_deleted() {
    let user = User::new();
    assert!(user.run(&["pull", "--list", REPO], 0).0.contains("acme/toy  2 MB"));
    assert!(user.run(&["pull", REPO], 0).1.starts_with("Downloading acme/toy (2 MB)"));
    let (tables, _) = user.run(&["models"], 0);
    for words in ["acme/toy", "text, images, audio", "starter", "Gemma 4 31B", "Apache 2.0", "recommended"] {
        assert!(tables.contains(words), "{words} is not in {tables}");
    }
    user.run(&["rm", REPO], 0);
    assert!(!user.home.path().join("hub/models--acme--toy").exists());
    assert!(user.run(&["rm", REPO], 1).1.contains("No model named acme/toy"));
}

#[test]
fn ask_downloads_an_absent_model_once_and_then_makes_no_request() {
    let user = User::new();
    let picture = toy_folder().join("../../media/blue-left.png");
    let ask = [
        "ask",
        "--model",
        REPO,
        "--temperature",
        "0",
        "--attach",
        picture.to_str().unwrap(),
        "What colour is it?",
    ];
    assert!(user.run(&ask, 0).0.contains("blue"));
    let requests = user.hub.requests("").len();
    assert!(user.run(&ask, 0).0.contains("blue"));
    assert_eq!(user.hub.requests("").len(), requests);
}

#[test]
fn a_refusal_says_why_and_offers_a_way_out() {
    let user = User::new();
    for arguments in [&["pull", "e2b"][..], &["ask", "--model", "e2b", "Hello"]] {
        user.hub.inject("/revision/main", [Fault::Status(403, String::new())]);
        let (_, message) = user.run(arguments, 1);
        assert!(
            ["gemma-4", "403", "starter", "folder"].iter().all(|words| message.contains(words)),
            "{message}"
        );
    }
}

#[test]
fn folders_are_added_forgotten_and_chosen_for_downloads() {
    let (user, toy) = (User::new(), toy_folder());
    let toy = toy.to_str().unwrap();
    assert!(user.run(&["models", "--add", toy], 0).0.contains("your folder"));
    assert!(user.run(&["rm", toy], 1).1.contains("did not download"));
    assert!(!user.run(&["models", "--forget", toy], 0).0.contains("your folder"));
    assert!(user.run(&["models", "--forget", toy], 1).1.contains("not among the added folders"));

    let drive = user.home.path().join("drive");
    user.run(&["models", "--download-to", drive.to_str().unwrap()], 0);
    assert!(Path::new(&user.run(&["pull", REPO], 0).0).starts_with(&drive));
    assert!(user.run(&["models", "--download-to", "default"], 0).0.trim_end().ends_with("hub"));
}

#[test]
fn a_model_is_searched_for_updated_and_repaired() {
    let user = User::new();
    assert!(user.run(&["models", "--search", "acme", "TOY"], 0).0.contains("acme/toy  1000"));
    user.pull_the_toy();
    assert!(user.run(&["models", "--check-updates"], 0).0.contains("up to date"));
    user.hub.publish(REPO, &revised_toy());
    assert!(user.run(&["models", "--check-updates"], 0).0.contains("acme/toy          1 kB"));
    let folder = user.run(&["pull", "--update", REPO], 0).0;
    let folder = Path::new(folder.trim_end());

    fs::write(folder.join(WEIGHTS), "spoilt").unwrap();
    assert!(user.run(&["models"], 0).0.contains("`pull --repair` mends it"));
    user.run(&["pull", "--repair", REPO], 0);
    assert!(read_folder(folder) == revised_toy());
    user.hub.inject("/revision/main", [Fault::Status(404, String::new())]);
    assert!(user.run(&["models", "--check-updates"], 1).1.contains("Could not get acme/toy"));
}

#[test]
fn a_folder_that_is_gone_and_a_damaged_record_are_told() {
    let user = User::new();
    let drive = user.home.path().join("drive");
    user.run(&["models", "--download-to", drive.to_str().unwrap()], 0);
    user.pull_the_toy();
    fs::remove_dir_all(&drive).unwrap();
    assert!(user.run(&["models"], 0).0.contains("acme/toy  unavailable"));
    assert!(user.run(&["ask", "--model", REPO, "Hello"], 1).1.contains("--download-to"));
    assert!(user.run(&["rm", REPO], 0).1.starts_with("Forgot acme/toy") && !drive.exists());

    fs::write(user.home.path().join("data/models.json"), r#"{"download_folder": 7}"#).unwrap();
    assert!(user.run(&["models"], 0).1.contains("left out download_folder"));
    assert_eq!(user.run(&["models"], 0).1, "");
}

#[test]
fn the_chosen_mirror_serves_unless_the_environment_names_one() {
    let (user, mirror) = (User::new(), Hub::start());
    mirror.publish("acme/mirrored", &toy());
    assert!(user.run(&["models", "--mirror", &mirror.endpoint], 0).1.contains("HF_ENDPOINT"));
    user.run(&["pull", "acme/mirrored"], 1);
    assert!(
        user.command(&["pull", "acme/mirrored"]).env_remove("HF_ENDPOINT").output().unwrap().status.success()
    );
    assert!(user.run(&["models", "--proxy", "ftp://x"], 1).1.contains("A proxy is"));
}

#[test]
fn the_variables_of_huggingface_hub_are_honoured() {
    let user = User::new();
    let (file, cache) = (user.home.path().join("elsewhere"), user.home.path().join("old cache"));
    fs::write(&file, "hf_file\r\n").unwrap();
    let (file, cache) = (file.to_str().unwrap(), cache.to_str().unwrap());
    let run = |arguments: &[&str], variables: &[(&str, &str)]| {
        let output = user.command(arguments).envs(variables.iter().copied()).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for (variables, token) in [
        (&[("HF_TOKEN_PATH", file)][..], Some("Bearer hf_file")),
        (&[("HF_TOKEN_PATH", file), ("HUGGING_FACE_HUB_TOKEN", "hf_old")], Some("Bearer hf_old")),
        (&[("HF_TOKEN", "hf_new"), ("HUGGING_FACE_HUB_TOKEN", "hf_old")], Some("Bearer hf_new")),
        (&[("HF_TOKEN_PATH", file), ("HF_TOKEN", "hf_new"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")], None),
    ] {
        run(&["pull", "--list", REPO], variables);
        assert_eq!(user.hub.requests("").pop().unwrap().authorization.as_deref(), token, "{variables:?}");
    }
    assert!(run(&["pull", REPO], &[("TRANSFORMERS_OFFLINE", "yes")]).contains("TRANSFORMERS_OFFLINE is set"));

    user.hub.inject("/revision/main", [Fault::SilentAfter(0)]);
    let variables = [
        ("HUGGINGFACE_HUB_CACHE", cache),
        ("HF_HUB_DISABLE_SYMLINKS", "ON"),
        ("HF_HUB_ETAG_TIMEOUT", "3"),
        ("HF_HUB_DOWNLOAD_TIMEOUT", "3600"),
    ];
    let output = run(&["pull", REPO], &variables);
    let weights = Path::new(output.lines().next().unwrap()).join(WEIGHTS);
    assert!(weights.starts_with(cache) && weights.is_file() && !weights.is_symlink(), "{output}");
}

#[test]
fn a_pull_killed_half_way_is_listed_as_partial_and_can_be_removed() {
    let user = User::new();
    user.kill_a_pull_between(0, toy()[WEIGHTS].len() / 2);
    let (tables, _) = user.run(&["models"], 0);
    assert!(tables.starts_with("PARTIAL") && tables.contains("acme/toy  1 MB of 2 MB"), "{tables}");
    user.run(&["rm", REPO], 0);
    assert!(!user.home.path().join("hub/models--acme--toy").exists());
}

#[test]
fn fifty_kills_at_random_bytes_lose_none() {
    let (mut random, size) = (StdRng::seed_from_u64(1), toy()[WEIGHTS].len());
    for _ in 0..10 {
        let user = User::new();
        let mut bytes: Vec<_> = (0..5).map(|_| random.random_range(1..size)).collect();
        bytes.sort_unstable();
        let mut before = 0;
        for &byte in &bytes {
            user.kill_a_pull_between(before, byte);
            before = byte;
        }
        user.pull_the_toy();
        let resumed: Vec<_> =
            user.hub.requests(WEIGHTS).iter().filter_map(|request| request.range_start).collect();
        assert_eq!(resumed, bytes);
    }
}

/// These also land in the listing, the ledger's writes, and the renaming and linking of files.
#[test]
fn fifty_kills_at_random_moments_all_end_in_the_right_files() {
    let (mut random, undisturbed) = (StdRng::seed_from_u64(2), User::new());
    undisturbed.pull_the_toy();
    let requests = undisturbed.hub.requests("");
    let mut kills = 0;
    while kills < 50 {
        let user = User::new();
        let request = random.random_range(0..requests.len());
        // After the last request come the weights, and then the finishing steps.
        let pause = random.random_range(0..if request + 1 == requests.len() { 40_000 } else { 4_000 });
        kills += usize::from(user.kill_a_pull(|| {
            until(|| (user.hub.requests("").len() > request).then_some(()));
            thread::sleep(Duration::from_micros(pause));
        }));
        for model in user.listing()["models"].as_array().unwrap() {
            assert!(
                read_folder(Path::new(model["path"].as_str().unwrap())) == toy(),
                "a partial model is listed"
            );
        }
        user.pull_the_toy();
    }
}
