//! Which of a repo's files are fetched.

use super::*;

const QUANTS: [&str; 12] = [
    "README.md",
    "config.json",
    "m-Q4_K_M.gguf",
    "m-Q8_0.gguf",
    "m-UD-IQ2_XXS.gguf",
    "BF16/m-BF16-00001-of-00002.gguf",
    "BF16/m-BF16-00002-of-00002.gguf",
    "Q6_K/m-Q6_K-00001-of-00002.gguf",
    "mmproj-BF16.gguf",
    "mmproj-F32.gguf",
    "mtp-m-Q8_0.gguf",
    "imatrix.gguf",
];

/// The name of the file that opens the model, and of all that lie with it.
fn pulled(repo: &[&str], model: &str) -> (String, Vec<String>) {
    let world = World::new();
    world.hub.publish("acme/m", &ggufs(repo));
    let path = pull(&world.library(), &model.replace("HUB", &world.hub.endpoint)).unwrap();
    let names = read_folder(path.parent().unwrap()).into_keys().collect();
    (path.file_name().unwrap().to_str().unwrap().to_owned(), names)
}

#[test]
fn only_what_the_engine_reads_is_fetched() {
    let (world, mut repo) = (World::new(), toy());
    repo.extend(files(&[
        "README.md",
        "onnx/model.onnx",
        "onnx/config.json",
        "pytorch_model.bin",
        "model_old.safetensors",
        "special_tokens_map.json",
        "chat_template.json",
        "../config.json",
    ]));
    world.hub.publish(REPO, &repo);
    assert_is_toy(&pull(&world.library(), REPO).unwrap());
    assert_eq!(
        world.hub.requests("").iter().filter(|request| request.path.contains("/resolve/")).count(),
        toy().len()
    );
}

#[test]
fn a_repo_offers_its_complete_and_supported_quantisations() {
    let world = World::new();
    world.hub.publish("acme/m", &ggufs(&QUANTS));
    let offer = world.library().look_up("https://huggingface.co/acme/m/tree/main", &Cancel::new()).unwrap();
    let choices: Vec<_> =
        offer.choices.iter().map(|choice| (choice.name.as_str(), choice.preferred)).collect();
    assert_eq!(choices, [("acme/m:Q8_0", false), ("acme/m:Q4_K_M", true), ("acme/m:BF16", false)]);
    let bytes: usize = ggufs(&["m-Q8_0.gguf", "mmproj-BF16.gguf"]).values().map(Vec::len).sum();
    assert_eq!(offer.choices[0].download_bytes as usize, bytes);
    assert_fails(pull(&world.library(), "acme/m:Q5_K_M"), Reason::Invalid, &["Q5_K_M", "Q8_0, Q4_K_M, BF16"]);
}

#[test]
fn a_quantisation_comes_with_its_shards_and_one_projector() {
    for (model, lead) in [
        ("acme/m", "m-Q4_K_M.gguf"),
        ("acme/m:q8_0", "m-Q8_0.gguf"),
        ("HUB/acme/m/blob/main/m-Q8_0.gguf", "m-Q8_0.gguf"),
    ] {
        assert_eq!(pulled(&QUANTS, model), (lead.into(), vec![lead.into(), "mmproj-BF16.gguf".into()]));
    }
    let (lead, names) = pulled(&QUANTS, "acme/m:BF16");
    assert_eq!(names, [&lead, "m-BF16-00002-of-00002.gguf", "mmproj-BF16.gguf"]);
}

#[test]
fn each_size_in_a_repo_gets_its_own_projector() {
    let repo = ["g-E2B_q4_0-it.gguf", "g-E2B-it-mmproj.gguf", "g-E4B_q4_0-it.gguf", "g-E4B-it-mmproj.gguf"];
    assert_eq!(pulled(&repo, "acme/m:g-E4B_q4_0-it").1, ["g-E4B-it-mmproj.gguf", "g-E4B_q4_0-it.gguf"]);
}

#[test]
fn awkward_file_names_arrive() {
    assert_eq!(pulled(&["模型 #1 100%.gguf"], "acme/m").0, "模型 #1 100%.gguf");
}

#[test]
fn a_repo_that_will_not_run_is_known_before_it_is_downloaded() {
    let world = World::new();
    let look_up = |repo: Files| {
        world.hub.publish("acme/m", &repo);
        world.library().look_up("acme/m", &Cancel::new())
    };
    assert_fails(
        look_up(files(&["config.json", "pytorch_model.bin"])),
        Reason::Invalid,
        &["acme/m", "no complete model"],
    );
    assert!(look_up(ggufs(&["m-Q4_0.gguf"])).unwrap().choices[0].text_only);
    assert_fails(look_up(files(&["m-IQ2_M.gguf", "m-TQ1_0.gguf"])), Reason::Invalid, &["IQ2_M, TQ1_0"]);
    assert_eq!(look_up(toy()).unwrap().caution, None);

    let mut llama = files(&[WEIGHTS]);
    llama.insert("config.json".into(), br#"{"model_type": "llama"}"#.into());
    assert!(look_up(llama).unwrap().caution.unwrap().contains("llama"));
}

#[test]
fn a_commit_can_be_named() {
    let world = World::new();
    let old = format!("{REPO}@{}", world.hub.publish(REPO, &toy()));
    world.hub.publish(REPO, &ggufs(&["m-Q4_0.gguf"]));
    assert_is_toy(&pull(&world.library(), &old).unwrap());
    assert!(pull(&world.library(), REPO).unwrap().ends_with("m-Q4_0.gguf"));
}

#[test]
fn a_drafter_beside_the_models_is_not_taken_for_one() {
    for drafter in [
        "dflash-m-Q8_0.gguf",
        "m-DFlash-q8_0.gguf",
        "eagle3-m-Q8_0.gguf",
        "dspark-m-Q8_0.gguf",
        "m-assistant.Q8_0.gguf",
        "MTP/m-Q8_0-MTP.gguf",
    ] {
        for model in ["acme/m", "acme/m:Q8_0"] {
            assert_eq!(pulled(&[drafter, "m-it-long-name-Q8_0.gguf"], model).1, ["m-it-long-name-Q8_0.gguf"]);
        }
    }
    let fine_tune = ["mtp-my-assistant-Q4_0.gguf", "my-assistant-Q4_0.gguf"];
    assert_eq!(pulled(&fine_tune, "acme/m:Q4_0").0, "my-assistant-Q4_0.gguf");
}

#[test]
fn a_gguf_drafter_is_had_by_its_whole_name_and_never_stands_for_its_repo() {
    let (world, mut repo) = (World::new(), ggufs(&["g-E2B-Q8_0.gguf"]));
    repo.insert("mtp-g-E2B-Q4_0.gguf".into(), gguf_header("gemma4-assistant", &[]));
    world.hub.publish("acme/g", &repo);
    let library = world.library();
    let drafter = pull(&library, "acme/g:mtp-g-E2B-Q4_0").unwrap();
    assert!(library.models().unwrap()[0].drafter);
    assert_eq!(library.find("acme/g").unwrap(), None);
    let model = pull(&library, "acme/g").unwrap();
    assert!(model.ends_with("g-E2B-Q8_0.gguf"));
    assert_eq!(library.drafter_for(&model).unwrap(), Some(drafter));
}

#[test]
fn a_foreign_drafter_that_an_earlier_bezel_fetched_does_not_stand_for_its_repo() {
    let (world, drafter) = (World::new(), "dflash-m-Q8_0.gguf");
    let library = world.library();
    // Today only a header that passes gets this far.
    world.hub.publish("acme/m", &ggufs(&[drafter, "m-Q8_0.gguf"]));
    let path = pull(&library, &format!("acme/m:{drafter}")).unwrap();
    let mut content = gguf_header("dflash", &[]);
    content.resize(fs::read(&path).unwrap().len(), 0);
    fs::write(path, content).unwrap();
    assert_eq!(pull(&library, "acme/m").unwrap().file_name().unwrap(), "m-Q8_0.gguf");
}

#[test]
fn shards_are_those_that_the_engine_would_take() {
    const SET: [&str; 2] = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
    let fetched = |weights: &[&str], indexed: &[&str]| {
        let (world, mut repo) = (World::new(), toy());
        repo.remove(WEIGHTS);
        repo.extend(files(weights));
        let map: serde_json::Map<_, _> = indexed.iter().map(|&shard| (shard.into(), shard.into())).collect();
        let index = serde_json::json!({ "weight_map": map }).to_string();
        repo.insert("model.safetensors.index.json".into(), index.into());
        world.hub.publish(REPO, &repo);
        let folder = pull(&world.library(), REPO).unwrap();
        let is_there = |shard: &&&str| fs::read(folder.join(shard)).is_ok_and(|it| it == shard.as_bytes());
        let there: Vec<_> = weights.iter().filter(is_there).map(|shard| shard.to_string()).collect();
        assert_eq!(world.hub.requests(".safetensors").len(), there.len());
        there
    };
    let nested = [WEIGHTS, "extra/vision.safetensors"];
    assert_eq!(fetched(&[nested[0], nested[1], SET[0]], &nested), nested);
    assert_eq!(fetched(&[SET[0], SET[1], "model-00001-of-00003.safetensors"], &["gone.safetensors"]), SET);
    assert_eq!(fetched(&[WEIGHTS, SET[0], SET[1]], &SET), [WEIGHTS]);
}

#[test]
fn a_search_finds_what_may_run_most_downloaded_first() {
    let world = World::new();
    let with_config = |json: &str| Files::from([("config.json".to_owned(), json.into())]);
    world.hub.publish("acme/llama-toy", &with_config(r#"{"model_type": "llama"}"#));
    let awq = r#"{"model_type": "gemma4", "quantization_config": {"quant_method": "awq"}}"#;
    world.hub.publish("acme/gemma-toy-awq", &with_config(awq));
    for _ in 0..2 {
        world.hub.publish("acme/gemma-toy-GGUF", &Files::new());
    }
    let search = |words: &str| {
        let repos = world.library().search(words, &Cancel::new());
        repos.map(|repos| repos.into_iter().map(|repo| (repo.name, repo.downloads)).collect::<Vec<_>>())
    };
    assert_eq!(search(" toy\tacme ").unwrap(), [("acme/gemma-toy-GGUF".into(), 2000), (REPO.into(), 1000)]);
    assert_eq!(search("模型 &limit=1#").unwrap(), []);
    assert!(world.hub.requests("").pop().unwrap().path.contains("=gemma 模型 &limit=1#&sort="));
    assert_fails(search(" "), Reason::Invalid, &["a few words"]);
    world.hub.inject("", [status(403)]);
    assert_fails(search("toy"), Reason::Invalid, &["refused the search", "owner/name"]);
}
