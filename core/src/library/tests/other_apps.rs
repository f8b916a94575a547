//! The models of LM Studio, Jan and Ollama, in the layouts that those write.

use bezel_test_hub::blob_name;
use serde_json::json;

use super::*;

const MODEL: &str = "toy-Q8_0.gguf";
const PROJECTOR: &str = "mmproj-toy-Q8_0.gguf";

fn write(file: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

/// Each model's name, and what it takes or why it cannot run.
#[track_caller]
fn assert_lists(library: &Library, source: Source, expected: &[(&str, &str)]) {
    let models = library.models().unwrap();
    let names: Vec<_> = models.iter().map(|model| model.name.as_str()).collect();
    assert_eq!(names, expected.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    for (model, (name, words)) in models.iter().zip(expected) {
        let told = model.problem.as_deref().unwrap_or(if model.sees { "sees" } else { "text" });
        assert!(model.source == source && told.contains(words), "{name}: {told}");
        if model.problem.is_none() {
            assert_eq!(library.find(name).unwrap().as_ref(), Some(&model.path));
            assert_fails(library.remove(name), Reason::Invalid, &["did not download"]);
        }
    }
}

#[test]
fn lm_studio_is_followed_to_its_moved_home_and_its_moved_models() {
    let world = World::new();
    let (home, models) = (world.path("moved home"), world.path("moved models"));
    write(&world.path(".lmstudio-home-pointer"), format!("{}\r\n", home.display()));
    write(&home.join("settings.json"), json!({ "downloadsFolder": models }).to_string());
    write_folder(&models.join("acme/new"), &gguf_toy());
    write(&models.join("acme/qwen/qwen-Q4_0.gguf"), gguf_header("qwen3", &[]));
    write_folder(&home.join("models/acme/old"), &toy());
    let expected = [("acme/new:Q8_0", "sees"), ("acme/qwen:Q4_0", "qwen3"), ("acme/old", "sees")];
    assert_lists(&world.library(), Source::LmStudio, &expected);
}

#[test]
fn jans_models_go_by_their_ids_wherever_their_weights_are() {
    let world = World::new();
    let (data, toy) = (world.path("jan data"), gguf_toy());
    write(&world.path(".local/share/Jan/settings.json"), json!({ "data_folder": data }).to_string());
    let describe = |id: &str, path: String| {
        write(
            &data.join("llamacpp/models").join(id).join("model.yml"),
            format!("name: x\nmodel_path: {path}\n"),
        );
    };
    describe("acme/toy-Q8_0", "llamacpp/models/acme/toy-Q8_0/model.gguf".into());
    write(&data.join("llamacpp/models/acme/toy-Q8_0/model.gguf"), &toy[MODEL]);
    write(&data.join("llamacpp/models/acme/toy-Q8_0/mmproj.gguf"), &toy[PROJECTOR]);
    describe("imported", format!("'{}'", world.path("it''s here/x.gguf").display()));
    write(&world.path("it's here/x.gguf"), &toy[MODEL]);
    describe("lost", json!(world.path("lost.gguf")).to_string());
    write(&world.path(".local/share/Jan/data/models/early/llama.gguf"), gguf_header("llama", &[]));

    let expected = [
        ("jan:imported", "text"),
        ("jan:lost", "lost.gguf is missing"),
        ("jan:acme/toy-Q8_0", "sees"),
        ("jan:early", "llama"),
    ];
    assert_lists(&world.library(), Source::Jan, &expected);
}

fn create_in_ollama(store: &Path, name: &str, layers: &[(&str, &[u8])]) {
    let layer = |&(kind, content): &(&str, &[u8])| {
        let hash = blob_name(".gguf", content);
        if !content.is_empty() {
            write(&store.join(format!("blobs/sha256-{hash}")), content);
        }
        json!({ "mediaType": format!("application/vnd.ollama.image.{kind}"), "digest": format!("sha256:{hash}") })
    };
    let manifest = json!({ "schemaVersion": 2, "layers": layers.iter().map(layer).collect::<Vec<_>>() });
    write(&store.join("manifests").join(name), manifest.to_string());
}

#[test]
fn ollamas_models_have_their_own_projectors_or_a_reason() {
    let world = World::new();
    let (store, toy) = (world.path(".ollama/models"), gguf_toy());
    let (model, other) = (&toy[MODEL][..], &ggufs(&[MODEL])[MODEL][..]);
    let converted = gguf_header("gemma4", &[("v.blk.0.attn_q.weight", 0)]);
    create_in_ollama(&store, "hf.co/acme/toy/Q8_0", &[("projector", &toy[PROJECTOR]), ("model", model)]);
    for (name, layers) in [
        ("a-persona/latest", &[("model", other), ("system", b"Be brief.")][..]),
        ("cloud/latest", &[]),
        ("gemma4/e2b", &[("model", &converted)]),
        ("llama3/8b", &[("model", &gguf_header("llama", &[]))]),
        ("lost/latest", &[("model", b"")]),
        ("mlx/latest", &[("tensor", b"x")]),
        ("plain/latest", &[("model", other)]),
        ("tuned/latest", &[("model", model), ("adapter", b"x")]),
    ] {
        create_in_ollama(&store, &format!("registry.ollama.ai/library/{name}"), layers);
    }
    write(&store.join("manifests/registry.ollama.ai/me/torn/latest"), "{");

    let expected = [
        ("ollama:hf.co/acme/toy:Q8_0", "sees"),
        ("ollama:cloud:latest", "no weights"),
        ("ollama:gemma4:e2b", "own conversions"),
        ("ollama:llama3:8b", "cannot run it: its architecture is llama"),
        ("ollama:lost:latest", "missing"),
        ("ollama:mlx:latest", "own format"),
        ("ollama:plain:latest", "text"),
        ("ollama:tuned:latest", "LoRA"),
        ("ollama:me/torn:latest", "manifest"),
    ];
    assert_lists(&world.library(), Source::Ollama, &expected);
    assert_fails(world.library().find("ollama:tuned:latest"), Reason::Invalid, &["LoRA"]);
}

#[test]
fn a_store_is_found_where_ollamas_window_put_it_or_where_the_user_says() {
    let world = World::new();
    for name in ["chosen", "added"] {
        let manifest = format!("registry.ollama.ai/library/{name}/latest");
        create_in_ollama(&world.path(name), &manifest, &[("model", &gguf_toy()[MODEL])]);
    }
    fs::create_dir(world.path(".ollama")).unwrap();
    let settings = rusqlite::Connection::open(world.path(".ollama/db.sqlite")).unwrap();
    settings
        .execute("CREATE TABLE settings AS SELECT ?1 AS models", [world.path("chosen").to_str()])
        .unwrap();
    world.library().add_folder(&world.path("added")).unwrap();
    let expected = [("ollama:chosen:latest", "text"), ("ollama:added:latest", "text")];
    assert_lists(&world.library(), Source::Ollama, &expected);
}
