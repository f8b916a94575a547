//! Folders as other people's tools save them.

use std::fs;

use safetensors::Dtype;
use serde_json::json;

use super::{
    assert_answers_alike, assert_refused, copy_of, edit_json, edit_tensors, exact_answer, hello, on_cpu,
    read_tensors, write_tensors,
};
use crate::checkpoint::Checkpoint;
use crate::models::ModelSpec;
use crate::testing::{self, answer, checkpoint, fixture, greedy, load, media, vocabulary};
use crate::{Draft, Engine, LoadOptions, Message, Quantize, inspect};

const INDEX: &str = "model.safetensors.index.json";

#[test]
fn the_encoder_free_size_hears_without_audio_samples_per_token() {
    let folder = copy_of("unified");
    edit_json(&folder.path().join("config.json"), |config| {
        config["audio_config"].as_object_mut().unwrap().remove("audio_samples_per_token").unwrap();
    });
    assert_answers_alike(folder.path(), "unified", &[Message::user("", [media("two.wav")])]);
}

#[test]
fn a_turn_ends_at_any_stop_id_of_either_config_or_the_family() {
    let (folder, vocabulary) = (copy_of("toy"), vocabulary("toy"));
    let eos = vocabulary.control("<eos>").unwrap();
    let set = |file: &str, key: &str, id: u32| {
        edit_json(&folder.path().join(file), |json| *json.pointer_mut(key).unwrap() = id.into());
    };
    set("generation_config.json", "/eos_token_id", eos);
    set("config.json", "/eos_token_id", eos);
    let whole = answer(&Engine::load(folder.path(), &on_cpu()).unwrap(), greedy(&hello(), 40)).tokens;
    assert_eq!(whole.last().copied(), vocabulary.control("<turn|>"));

    let places = [
        ("config.json", "/eos_token_id"),
        ("config.json", "/text_config/eos_token_id"),
        ("generation_config.json", "/eos_token_id"),
    ];
    for (file, key) in places {
        set(file, key, whole[1]);
        assert_eq!(exact_answer(folder.path(), &hello()).tokens, whole[..2], "{file} {key}");
        set(file, key, eos);
    }
}

#[test]
fn a_decoder_that_was_saved_alone_answers_and_says_that_it_cannot_see() {
    for (name, prefix) in
        [("edge", "model."), ("unified", "model."), ("edge", ""), ("edge", "model.language_model.")]
    {
        let folder = copy_of(name);
        edit_json(&folder.path().join("config.json"), |config| *config = config["text_config"].take());
        edit_tensors(folder.path(), |tensors| {
            tensors.retain(|(name, ..)| name.contains("language_model"));
            for (name, ..) in tensors {
                *name = name.replace("model.language_model.", prefix);
            }
        });
        assert_answers_alike(folder.path(), name, &hello());
        let engine = Engine::load(folder.path(), &on_cpu()).unwrap();
        assert!(!engine.info().sees && !engine.info().hears);
        assert!(engine.accepts(&media("red-top.png")).unwrap_err().to_string().contains("text-only"));
    }
}

#[test]
fn a_model_has_only_the_senses_whose_tensors_are_there() {
    let cases = [
        ("edge", "vision_tower", (false, true)),
        ("edge", "embed_audio", (true, false)),
        ("edge", "_tower", (false, false)),
        ("unified", "vision_embedder", (false, true)),
        ("unified", "embed_audio", (true, false)),
    ];
    for (name, stripped, senses) in cases {
        let folder = copy_of(name);
        edit_tensors(folder.path(), |tensors| tensors.retain(|(name, ..)| !name.contains(stripped)));
        let info = Engine::load(folder.path(), &on_cpu()).unwrap().info();
        assert_eq!((info.sees, info.hears), senses, "{name} without {stripped}");
        assert!(info.notices.concat().contains("leaves out"));
    }
}

/// The toy with its tensors in these files, and an index that names those.
fn toy_in_shards(shards: [&str; 2], listed: Option<[&str; 2]>) -> tempfile::TempDir {
    let folder = copy_of("toy");
    let tensors = read_tensors(&folder.path().join("model.safetensors"));
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    for (shard, tensors) in shards.iter().zip(tensors.chunks(tensors.len().div_ceil(2))) {
        fs::create_dir_all(folder.path().join(shard).parent().unwrap()).unwrap();
        write_tensors(&folder.path().join(shard), tensors);
    }
    if let Some([a, b]) = listed {
        fs::write(folder.path().join(INDEX), json!({ "weight_map": { "a": a, "b": b } }).to_string())
            .unwrap();
    }
    folder
}

#[test]
fn shards_are_found_in_subfolders_and_past_a_stale_index() {
    let numbered = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
    let stale = ["model-00001-of-00007.safetensors", "model-00007-of-00007.safetensors"];
    let nested = ["model.safetensors", "towers/vision.safetensors"];
    for (shards, listed) in [(nested, Some(nested)), (numbered, Some(stale)), (numbered, None)] {
        assert_answers_alike(toy_in_shards(shards, listed).path(), "toy", &hello());
    }

    let outside = toy_in_shards(numbered, Some([numbered[0], "towers/../../other.safetensors"]));
    assert_refused(outside.path(), &[INDEX, "outside the model's folder"]);
    for listed in [Some(numbered), None] {
        let folder = toy_in_shards(numbered, listed);
        fs::remove_file(folder.path().join(numbered[1])).unwrap();
        assert_refused(folder.path(), &[numbered[1], "missing"]);
    }
    let two_sets = toy_in_shards(numbered, Some(stale));
    fs::write(two_sets.path().join("other-00001-of-00001.safetensors"), "").unwrap();
    assert_refused(two_sets.path(), &[INDEX, "which of the folder's sets"]);
}

#[test]
fn without_a_template_each_size_gets_the_prompt_that_its_own_would_give() {
    let messages = [Message::system("Be brief."), Message::user("This?", [media("red-top.png")])];
    for name in ["edge", "unified"] {
        let folder = copy_of(name);
        fs::remove_file(folder.path().join("chat_template.jinja")).unwrap();
        assert_answers_alike(folder.path(), name, &messages);
        let notices = ModelSpec::open(folder.path()).unwrap().checkpoint.notices;
        assert!(notices.concat().contains("no chat template"));
    }
}

#[test]
fn the_default_of_several_named_templates_is_used() {
    let folder = copy_of("toy");
    fs::remove_file(folder.path().join("chat_template.jinja")).unwrap();
    edit_json(&folder.path().join("tokenizer_config.json"), |config| {
        config["chat_template"] =
            json!([{ "name": "tools", "template": "a" }, { "name": "default", "template": "b" }]);
    });
    assert_eq!(Checkpoint::open(folder.path()).unwrap().chat_template.unwrap().text, "b");
}

#[test]
fn the_audio_tower_is_never_quantised() {
    let cache = tempfile::tempdir().unwrap();
    let options = LoadOptions { cache_dir: Some(cache.path().into()), ..testing::on_cpu(Quantize::Bits8) };
    let engine = load("toy", &options);
    let quantised_after = |file| {
        answer(&engine, greedy(&[Message::user("", [media(file)])], 1));
        let models = fs::read_dir(cache.path().join("weights")).unwrap();
        models.map(|model| fs::read_dir(model.unwrap().path()).unwrap().count()).sum::<usize>()
    };
    let with_vision = quantised_after("red-top.png");
    assert!(with_vision > 0);
    assert_eq!(quantised_after("seven.wav"), with_vision);
}

fn drafting_with(drafter: &std::path::Path) -> crate::error::Result<Engine> {
    let options = LoadOptions { draft: Draft::Assistant(drafter.into()), ..on_cpu() };
    Engine::load(fixture("checkpoints/edge"), &options)
}

#[test]
fn a_drafters_token_ordering_may_be_of_any_wide_integer_type() {
    const ORDERING: &str = "masked_embedding.token_ordering";
    let expected = checkpoint("edge-assistant").tensors.get(ORDERING, &[768]).unwrap().to_f32();
    for dtype in [Dtype::I32, Dtype::U32] {
        let folder = copy_of("edge-assistant");
        edit_tensors(folder.path(), |tensors| {
            let (_, stored, _, data) = tensors.iter_mut().find(|(name, ..)| name == ORDERING).unwrap();
            (*stored, *data) = (dtype, data.chunks(8).flat_map(|id| id[..4].to_vec()).collect());
        });
        assert_eq!(
            Checkpoint::open(folder.path()).unwrap().tensors.get(ORDERING, &[768]).unwrap().to_f32(),
            expected
        );
        assert!(answer(&drafting_with(folder.path()).unwrap(), greedy(&hello(), 8)).drafts.proposed > 0);

        edit_tensors(folder.path(), |tensors| {
            tensors.iter_mut().find(|(name, ..)| name == ORDERING).unwrap().3[..4].fill(0xff);
        });
        assert!(drafting_with(folder.path()).err().unwrap().to_string().contains("outside the vocabulary"));
    }
}

#[test]
fn a_drafter_may_be_quantised_by_mlx() {
    let (folder, original) = (copy_of("edge-assistant"), checkpoint("edge-assistant"));
    edit_json(&folder.path().join("config.json"), |config| {
        config["quantization"] = json!({ "bits": 8, "group_size": 32 })
    });
    let mut matrices = Vec::new();
    edit_tensors(folder.path(), |tensors| {
        for (name, _, shape, _) in
            tensors.extract_if(.., |(_, _, shape, _)| shape.len() == 2).collect::<Vec<_>>()
        {
            let values = original.tensors.get(&name, &shape).unwrap().to_f32();
            let step = values.iter().fold(0.0, |largest, value| value.abs().max(largest)) / 127.0;
            let codes = values.iter().map(|value| (value / step + 128.5) as u8).collect();
            tensors.push((name.clone(), Dtype::U32, vec![shape[0], shape[1] / 4], codes));
            for (part, factor) in [("scales", step), ("biases", -128.0 * step)] {
                let factors = factor.to_le_bytes().repeat(values.len() / 32);
                tensors.push((
                    name.replace("weight", part),
                    Dtype::F32,
                    vec![shape[0], shape[1] / 32],
                    factors,
                ));
            }
            matrices.push((name, shape, values, step));
        }
    });
    let quantised = Checkpoint::open(folder.path()).unwrap().tensors;
    for (name, shape, values, step) in matrices {
        let got = quantised.get(&name, &shape).unwrap().to_f32();
        assert!(got.iter().zip(values).all(|(got, value)| (got - value).abs() <= step), "{name}");
    }
    assert!(answer(&drafting_with(folder.path()).unwrap(), greedy(&hello(), 8)).drafts.proposed > 0);
    assert!(inspect(folder.path()).unwrap_err().to_string().contains("only drafts"));
}
