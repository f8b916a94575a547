//! `ask`, `bench` and `doctor`, run as a user runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures")
}

/// Runs in the fixtures' folder. `flags` are split at spaces, and `more` are not.
fn run(flags: &str, more: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
    command.current_dir(fixtures()).env("BEZEL_HOME", home.path()).env("HF_HUB_CACHE", home.path());
    // Without one, Mesa prints an error of its own.
    command.env("XDG_RUNTIME_DIR", home.path());
    command.args(flags.split(' ')).args(more).output().unwrap()
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn each_architecture_computes_what_transformers_does() {
    for name in ["edge/image-audio", "edge/long", "unified/image-audio", "moe/image"] {
        let case = json(&fs::read_to_string(fixtures().join(format!("cases/{name}.case.json"))).unwrap());
        let (model, tokens) = (name.split_once('/').unwrap().0, &case["max_tokens"]);
        let flags = format!(
            "ask --model checkpoints/{model} --messages cases/{name}.messages.json --max-tokens {tokens} \
             --backend cpu --quantize none --temperature 0 --json --logprobs 5"
        );
        let (got, expected) = (json(&printed(run(&flags, &[]))), &case["expected"]);
        for field in ["prompt_token_ids", "token_ids", "finish_reason"] {
            assert_eq!(got[field], expected[field], "{name}: {field}");
        }
        let logprobs = |answer: &Value| -> Vec<Vec<(u32, f64)>> {
            serde_json::from_value(answer["logprobs"].clone()).unwrap()
        };
        for (got, expected) in logprobs(&got).concat().iter().zip(logprobs(expected).concat()) {
            assert!((got.1 - expected.1).abs() <= case["tolerance"].as_f64().unwrap(), "{name}");
        }
    }
}

#[test]
fn only_the_answer_goes_to_standard_output() {
    let output = run("ask --model checkpoints/toy --temperature 0 --think --attach media/red-top.png", &[]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("look at the picture"));
    assert_eq!(printed(output), "I see a red shape at the top.\n");
}

#[test]
fn thinking_that_uses_the_whole_limit_is_reported() {
    let output = run("ask --model checkpoints/toy --think --max-tokens 5 --attach media/red-top.png", &[]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("still thinking"));
}

#[test]
fn a_conversation_file_may_come_from_any_editor() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("чат 語.json");
    fs::write(&file, "\u{feff}[\r\n{\"role\": \"user\", \"content\": \"Thank you.\"}\r\n]").unwrap();
    let output = run("ask --model checkpoints/toy --temperature 0 --messages", &[file.to_str().unwrap()]);
    assert_eq!(printed(output), "You are welcome.\n");
}

#[test]
fn bad_input_gets_one_message_with_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let refused = |flags: &str, more: &[&str], words: &[&str]| {
        let output = run(flags, more);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(), "{flags}: {said}");
        assert_eq!(said.matches("error:").count(), 1, "{said}");
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    };
    for (flags, words) in [
        ("ask Hi --model ./nowhere", ["nowhere", ""]),
        ("ask Hi --model media", ["media", "no model"]),
        ("ask --model checkpoints/toy", ["nothing to ask", ""]),
        ("ask Hi --model checkpoints/toy --attach lost.png", ["lost.png", ""]),
        (
            "ask Hi --model checkpoints/toy --attach media/claims-900-megapixels.png",
            ["claims-900", "megapixels"],
        ),
        ("ask Hi --model checkpoints/moe --attach media/two.wav", ["two.wav", "cannot hear"]),
        ("ask Hi --model checkpoints/toy --context 5", ["context of 5", "tokens"]),
        ("ask Hi --model checkpoints/toy --temperature=-1", ["temperature", "-1"]),
        ("ask Hi --model checkpoints/toy --threads 0", ["threads", "not 0"]),
        ("ask --model checkpoints/toy --image-tokens 9999 --attach media/red-top.png", ["9999", "1120"]),
    ] {
        refused(flags, &[], &words);
    }
    refused("ask --model checkpoints/toy", &["-alost.png"; 51], &["at most 50 files"]);
    for (content, cause) in [
        (&b"[{"[..], "line 1"),
        (b"[]", "no messages"),
        (b"[\"caf\xe9\"]", "UTF-8"),
        (br#"[{"role": "robot", "content": ""}]"#, "robot"),
        (br#"[{"role": "user", "content": 7}]"#, "message 1"),
        (br#"[{"role": "user", "content": [{"type": "image", "path": "lost.png"}]}]"#, "lost.png"),
    ] {
        let file = folder.path().join("chat.json");
        fs::write(&file, content).unwrap();
        refused("ask --model checkpoints/toy --messages", &[file.to_str().unwrap()], &["chat.json", cause]);
    }
}

#[test]
fn each_file_gets_a_row_and_a_bad_one_costs_only_its_own() {
    let flags = "ask --model checkpoints/toy --temperature 0 --each -a media/red-top.png --attach =lost.png -a media/two.wav";
    let output = run(flags, &[]);
    assert_eq!(output.status.code(), Some(1));
    let table = String::from_utf8(output.stdout).unwrap();
    let [_, red, lost, two] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    assert_eq!(red, r#""media/red-top.png","","I see a red shape at the top.","finished""#);
    assert!(lost.starts_with(r#""'=lost.png""#) && lost.ends_with(r#""failed""#), "{lost}");
    assert_eq!(two, r#""media/two.wav","","I hear the digit two.","finished""#);
}

#[test]
fn columns_and_a_schema_fill_a_table_from_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    fs::create_dir(path("files")).unwrap();
    fs::copy(fixtures().join("media/red-top.png"), path("files/a.png")).unwrap();
    fs::write(path("files/b.png"), [0, 1, 2, 255]).unwrap();
    let schema = json!({ "type": "object", "properties": { "colour": { "enum": ["red", "blue"] } }, "required": ["colour"] });
    fs::write(path("schema.json"), schema.to_string()).unwrap();
    for shape in [["--column", "colour:red,blue"], ["--schema", &path("schema.json")]] {
        let (files, output) = (path("files"), path("table.json"));
        let more = [shape[0], shape[1], "--attach", &files, "--output", &output];
        let output = run("ask --model checkpoints/toy --temperature 0 --each", &more);
        assert!(String::from_utf8_lossy(&output.stderr).contains("a.png: the model was unsure of colour"));
        let table = String::from_utf8(output.stdout).unwrap();
        let [header, _, failed] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
        assert!(header.ends_with(r#""file","colour""#) && failed.contains("\"#ERROR: b.png"), "{table}");
        let rows = json(&fs::read_to_string(path("table.json")).unwrap());
        assert!(rows[0]["unsure"] == json!(["colour"]) && rows[1]["error"].is_string(), "{rows}");
    }
}

#[test]
fn a_saved_table_says_which_answers_were_cut_off() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("table.csv").display().to_string();
    let ask = "ask --model checkpoints/toy --each --max-tokens 1 --attach media/red-top.png";
    assert!(run(ask, &["--output", &table, "What do you see?"]).status.success());
    assert!(fs::read_to_string(table).unwrap().contains("Not finished: length"));
}

#[test]
fn the_boxes_of_an_answer_are_drawn_on_its_picture() {
    let folder = tempfile::tempdir().unwrap();
    let [schema, marked] =
        ["schema.json", "marked.png"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&schema, r#"{ "const": [{ "box_2d": [0, 0, 500, 500], "label": "red" }] }"#).unwrap();
    let flags = "ask --model checkpoints/toy --attach media/red-top.png --marked";
    assert!(String::from_utf8_lossy(&run(flags, &[&marked]).stderr).contains("the answer has no box"));
    printed(run(flags, &[&marked, "--schema", &schema]));
    assert!(fs::read(marked).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn bench_reports_every_figure() {
    let flags =
        "bench --model checkpoints/edge --backend cpu --prompt-tokens 40 --gen-tokens 4 --depth 30 --json";
    let report = json(&printed(run(flags, &[])));
    for field in ["prefill_tok_s", "decode_tok_s", "load_ms", "peak_rss_mb"] {
        assert!(report[field].as_f64().unwrap() > 0.0, "{field}");
    }
}

#[test]
fn bench_times_the_first_token_about_an_attachment() {
    let flags = "bench --model checkpoints/toy --backend cpu --attach media/red-top.png --json";
    let report = json(&printed(run(flags, &[])));
    assert!(report["first_token_ms"].as_f64().unwrap() > 0.0);
    assert_eq!(report["reused_tokens"], 0);
    assert!(!run(flags, &["--depth", "5"]).status.success());
}

#[test]
fn doctor_tries_every_device_that_it_lists() {
    let report = printed(run("doctor --model checkpoints/toy", &[]));
    let devices = bezel_engine::devices();
    assert!(devices.iter().all(|device| report.matches(&device.to_string()).count() == 2), "{report}");
    assert_eq!(report.matches("agree with the CPU's").count(), devices.len() - 1, "{report}");
    let on_wgpu = devices.iter().filter(|device| device.backend == bezel_engine::BackendChoice::Wgpu).count();
    for line in
        ["GB/s of weights", "ms for each token", "kernels of prefill", "kernels of decode", "  shortlist"]
    {
        assert!(report.matches(line).count() >= on_wgpu, "{line}: {report}");
    }
}

#[test]
fn the_placement_is_reported_as_it_really_is() {
    for (flags, gpu_layers) in [
        ("--backend wgpu --gpu-layers 0", 0),
        ("--backend wgpu --gpu-layers 99 --cpu-experts", 5),
        ("--backend cpu --gpu-layers 2", 0),
    ] {
        let answer = json(&printed(run(
            &format!("ask --model checkpoints/toy --max-tokens 1 --json {flags} Hello"),
            &[],
        )));
        assert_eq!(
            answer["placement"],
            serde_json::json!({"gpu_layers": gpu_layers, "cpu_experts": false}),
            "{flags}"
        );
    }
}

#[cfg(unix)]
#[test]
fn no_other_user_can_read_what_the_command_line_keeps() {
    use std::os::unix::fs::PermissionsExt;
    for flags in ["ask --model checkpoints/toy --backend cpu --max-tokens 1 Hello", "models"] {
        let home = tempfile::tempdir().unwrap();
        let (data, cache) = (home.path().join("data"), home.path().join("cache"));
        fs::create_dir(&cache).unwrap();
        fs::set_permissions(&cache, fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_bezel-cli"));
        command
            .current_dir(fixtures())
            .env("BEZEL_HOME", home.path())
            .env("HF_HUB_CACHE", home.path().join("hub"));
        printed(command.args(flags.split(' ')).output().unwrap());
        for folder in [data, cache] {
            assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700, "{flags}");
        }
    }
}

#[test]
fn a_schema_gives_a_table_its_columns_and_a_tool_its_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let written = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let schema = r#"{"type": "object", "properties": {"z": {"const": -3}, "a": {"const": true}}, "required": ["a", "z"]}"#;
    let ask = "ask Hello! --model checkpoints/toy --backend cpu --temperature 0";

    let table =
        run(&format!("{ask} --each -a media/red-top.png -a missing --schema"), &[&written("s.json", schema)]);
    let rows = "\u{feff}\"file\",\"z\",\"a\"\r\n\"media/red-top.png\",\"-3\",\"true\"\r\n";
    let printed_rows = String::from_utf8_lossy(&table.stdout);
    let failed = printed_rows.strip_prefix(rows).unwrap();
    assert_eq!(
        (table.status.code(), failed.matches(",\"#ERROR: missing cannot be read").count()),
        (Some(1), 2)
    );

    let tools = written(
        "t.json",
        &format!(r#"[{{"type": "function", "function": {{"name": "f", "parameters": {schema}}}}}]"#),
    );
    let answer = json(&printed(run(&format!("{ask} --json --tool-choice f --tools"), &[&tools])));
    assert_eq!(answer["finish_reason"], "tool_calls");
    assert_eq!(answer["tool_calls"][0]["arguments"], json(r#"{"a": true, "z": -3}"#));

    let refused = run(&format!("{ask} --schema"), &[&written("set.json", r#"{"uniqueItems": true}"#)]);
    let message = String::from_utf8_lossy(&refused.stderr);
    assert!(
        refused.status.code() == Some(1) && message.contains("set.json: ") && message.contains("uniqueItems")
    );
}

#[test]
fn the_toy_calls_a_tool_and_answers_from_its_result() {
    let folder = tempfile::tempdir().unwrap();
    let (tools, messages) = (folder.path().join("tools.json"), folder.path().join("messages.json"));
    let parameters = json!({ "type": "object", "properties": { "city": { "type": "string" } } });
    fs::write(&tools, json!([{ "name": "get_weather", "parameters": parameters }]).to_string()).unwrap();
    let ask = |conversation: Value| {
        fs::write(&messages, conversation.to_string()).unwrap();
        let files = ["--tools", tools.to_str().unwrap(), "--messages", messages.to_str().unwrap()];
        json(&printed(run("ask --model checkpoints/toy-tools --backend cpu --temperature 0 --json", &files)))
    };

    let question = json!({ "role": "user", "content": "What is the weather in Rome?" });
    let call = ask(json!([question]))["tool_calls"][0].take();
    assert_eq!((&call["name"], &call["arguments"]), (&json!("get_weather"), &json!({ "city": "Rome" })));

    let function = json!({ "name": call["name"], "arguments": call["arguments"] });
    let called = json!({ "role": "assistant", "tool_calls": [{ "id": call["id"], "function": function }] });
    for weather in ["cold", "wet"] {
        let result = json!({ "role": "tool", "tool_call_id": call["id"], "content": weather });
        assert_eq!(ask(json!([question, called, result]))["text"], format!("It is {weather}."));
    }
}
