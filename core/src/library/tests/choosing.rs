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
    world.hub.publish("acme/m", &files(repo));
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
    world.hub.publish("acme/m", &files(&QUANTS));
    let offer = world.library().look_up("https://huggingface.co/acme/m/tree/main", &Cancel::new()).unwrap();
    let choices: Vec<_> =
        offer.choices.iter().map(|choice| (choice.name.as_str(), choice.preferred)).collect();
    assert_eq!(choices, [("acme/m:Q8_0", false), ("acme/m:Q4_K_M", true), ("acme/m:BF16", false)]);
    assert_eq!(offer.choices[0].download_bytes as usize, "m-Q8_0.gguf".len() + "mmproj-BF16.gguf".len());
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
    assert!(look_up(files(&["m-Q4_0.gguf"])).unwrap().choices[0].text_only);
    assert_eq!(look_up(toy()).unwrap().caution, None);

    let mut llama = files(&[WEIGHTS]);
    llama.insert("config.json".into(), br#"{"model_type": "llama"}"#.into());
    assert!(look_up(llama).unwrap().caution.unwrap().contains("llama"));
}

#[test]
fn a_commit_can_be_named() {
    let world = World::new();
    let old = format!("{REPO}@{}", world.hub.publish(REPO, &toy()));
    world.hub.publish(REPO, &files(&["m-Q4_0.gguf"]));
    assert_is_toy(&pull(&world.library(), &old).unwrap());
    assert!(pull(&world.library(), REPO).unwrap().ends_with("m-Q4_0.gguf"));
}
