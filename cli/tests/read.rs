//! `read`, standard input, notes on what was left out, and the default model.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const EMAIL: &str = "From: ada@example.com\nTo: bo@example.com\nSubject: Tides\nMIME-Version: 1.0\n\
    Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\nSee the table.\n\
    --b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename=tides.gz\n\
    Content-Transfer-Encoding: base64\n\nH4sIAAAAAAAAAwMAAAAAAAAAAAA=\n--b--\n";

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs in the fixtures' folder. `flags` are split at spaces.
    fn run(&self, flags: &str, stdin: impl Into<Stdio>) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures"));
        for variable in ["BEZEL_HOME", "HOME", "HF_HUB_CACHE", "XDG_RUNTIME_DIR"] {
            command.env(variable, self.0.path());
        }
        command.args(flags.split(' ')).stdin(stdin).output().unwrap()
    }

    fn json(&self, flags: &str, stdin: impl Into<Stdio>) -> Value {
        let output = self.run(flags, stdin);
        assert!(output.status.success(), "{}", said(&output));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn pipe(bytes: impl AsRef<[u8]>) -> Stdio {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(bytes.as_ref()).unwrap();
    reader.into()
}

const ASK: &str = "ask --model checkpoints/toy --backend cpu --temperature 0 --max-tokens 12 --json";

#[test]
fn a_file_is_printed_as_a_model_is_given_it() {
    let machine = Machine::new();
    let output = machine.run("read media/formats/letter.pdf", Stdio::null());
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.starts_with("[Page 1]\nDear reader,"), "{text}");
    assert!(text.contains("[Page 2]\n[picture, 2048 x 2048]\n[Page 3]\n"), "{text}");

    let folder = machine.0.path().join("pages");
    let flags = format!("read media/formats/letter.pdf --json --pictures {}", folder.display());
    let read = machine.json(&flags, Stdio::null());
    assert_eq!(read["text"], text);
    let scan = json!({ "label": "Page 2", "parts": [{ "type": "image", "width": 2048, "height": 2048 }] });
    assert_eq!(read["sections"][1], scan);
    assert!(fs::read(folder.join("letter.pdf-1.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_file_that_cannot_be_read_costs_only_itself() {
    let output = Machine::new().run("read lost.png media/two.wav", Stdio::null());
    assert_eq!(output.status.code(), Some(1));
    assert!(said(&output).contains("lost.png cannot be read"));
    assert!(String::from_utf8(output.stdout).unwrap().starts_with("==> media/two.wav <==\n[sound, "));
}

#[test]
fn what_was_left_out_is_said_on_standard_error_and_in_json() {
    for flags in ["read - --json".into(), format!("{ASK} --attach -"), format!("{ASK} --each --attach -")] {
        let output = Machine::new().run(&flags, pipe(EMAIL));
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(printed["notes"][0].as_str().unwrap().contains("tides.gz is a gzip archive"), "{flags}");
        assert!(said(&output).contains("note: standard input: Left out: tides.gz"), "{flags}");
    }
}

#[test]
fn standard_input_is_attached_in_any_encoding_or_format() {
    let (machine, flags) = (Machine::new(), format!("{ASK} --attach -"));
    let wide: Vec<u8> = "\u{feff}Café\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let prompt = |stdin| machine.json(&flags, stdin)["prompt_token_ids"].take();
    assert_eq!(prompt(pipe(wide)), prompt(pipe("Café")));
    let picture = pipe(include_bytes!("../../tests/fixtures/media/red-top.png"));
    assert_eq!(machine.json(&flags, picture)["text"], "I see a red shape at the top.");
    assert!(said(&machine.run(&format!("{flags} -"), pipe("x"))).contains("only once"));
    assert!(said(&machine.run(&flags, pipe(""))).contains("standard input is empty"));
}

#[test]
fn input_that_is_not_attached_stays_unread_and_is_mentioned() {
    let (machine, flags) = (Machine::new(), format!("{ASK} Hello"));
    let mut lines: File = tempfile::tempfile().unwrap();
    lines.write_all(b"the next line of a loop\n").unwrap();
    lines.rewind().unwrap();
    assert!(said(&machine.run(&flags, lines.try_clone().unwrap())).contains("--attach -"));
    assert_eq!(lines.stream_position().unwrap(), 0);
    assert!(said(&machine.run(&flags, pipe("notes"))).contains("standard input was not read"));

    let (idle, _writer) = std::io::pipe().unwrap();
    for stdin in [Stdio::null(), pipe(""), idle.into()] {
        assert!(!said(&machine.run(&flags, stdin)).contains("standard input"));
    }
}

#[test]
fn without_a_model_the_last_one_is_taken_or_the_only_one() {
    let machine = Machine::new();
    let unnamed = || said(&machine.run("ask --backend cpu --max-tokens 1 Hello", Stdio::null()));
    assert!(unnamed().contains("there is none on this machine. Give --model"));

    let checkpoints = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/checkpoints");
    let added = machine.run(&format!("models --add {}", checkpoints.join("edge").display()), Stdio::null());
    assert!(added.status.success(), "{}", said(&added));
    assert!(unnamed().starts_with("edge on "));

    machine.json(&format!("{ASK} Hello"), Stdio::null());
    assert!(unnamed().starts_with("toy on "));
}
