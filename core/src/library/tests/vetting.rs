//! What cannot run is refused before its weights are fetched.

use super::*;

const MODEL: &str = "toy-Q8_0.gguf";
const IQ2_XXS: u32 = 16;

#[track_caller]
fn assert_refused(repo: Files, words: &str) {
    let world = World::new();
    world.hub.publish(REPO, &repo);
    let library = world.library();
    assert_fails(pull(&library, REPO), Reason::Invalid, &[REPO, "cannot run", words]);
    assert!(world.hub.requests("").iter().all(|request| !request.path.contains("/resolve/")));
    assert!(library.downloads().unwrap().is_empty() && !world.home.models().exists());
    assert!(library.look_up(REPO, &Cancel::new()).unwrap().caution.unwrap().contains(words));
}

#[test]
fn safetensors_are_refused_by_their_config() {
    let with_config = |json: &str| toy().into_iter().chain([("config.json".into(), json.into())]).collect();
    assert_refused(with_config(r#"{"model_type": "llama"}"#), "llama");
    assert_refused(
        with_config(r#"{"model_type": "gemma4", "quantization_config": {"quant_method": "awq"}}"#),
        "awq",
    );
    assert_refused(with_config("<html>"), "config.json");
    assert_refused(
        toy().into_iter().filter(|(name, _)| name != "tokenizer.json").collect(),
        "tokenizer.json",
    );
}

#[test]
fn gguf_is_refused_by_the_header_of_any_shard() {
    let one = |name: &str, content| Files::from([(name.to_owned(), content)]);
    assert_refused(one("m-Q4_0.gguf", gguf_header("qwen3", &[])), "qwen3");
    assert_refused(one("dflash-m-Q8_0.gguf", gguf_header("dflash", &[])), "dflash");
    assert_refused(one("m-Q4_0.gguf", vec![0; 1000]), "not a GGUF file");
    let mut split = ggufs(&["m-Q3_K_M-00001-of-00002.gguf"]);
    split.extend(one(
        "m-Q3_K_M-00002-of-00002.gguf",
        gguf_header("gemma4", &[("blk.1.ffn_up.weight", IQ2_XXS)]),
    ));
    assert_refused(split, "IQ2_XXS");
}

#[test]
#[ignore = "needs the files of .ci/checks/uploads"]
fn each_recipe_of_llama_quantize_is_downloaded_or_refused_by_its_type() {
    let uploads = PathBuf::from(std::env::var_os("BEZEL_UPLOADS").expect("the check names its folder"));
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pull_file = |file: &Path| {
        let world = World::new();
        let name = file.file_name().unwrap().to_str().unwrap();
        world.hub.publish(REPO, &Files::from([(format!("model-{name}"), fs::read(file).unwrap())]));
        (pull(&world.library(), REPO).map(drop), world.home.models().exists())
    };
    for file in list(&uploads.join("quantised")) {
        pull_file(&file).0.unwrap();
    }
    for folder in list(&uploads.join("refused")) {
        let types = folder.file_name().unwrap().to_str().unwrap();
        for file in list(&folder) {
            let (result, has_written) = pull_file(&file);
            let message = result.unwrap_err().to_string();
            // A file whose name gives its recipe away is refused by that, without a look at its header.
            let recipe = file.file_stem().unwrap().to_str().unwrap().trim_start_matches("edge-");
            let by_header = types.split('+').any(|kind| message.contains(&format!("has the type {kind},")));
            assert!(by_header || message.contains(&format!("does not read: {recipe}.")), "{message}");
            assert!(!has_written, "{file:?}");
        }
    }
}

#[test]
fn little_more_than_the_header_is_asked_for() {
    let world = World::new();
    world.hub.publish(REPO, &gguf_toy());
    pull(&world.library(), REPO).unwrap();
    let furthest = world.hub.peeks(".gguf").iter().filter_map(|peek| peek.range_end).max().unwrap();
    assert!(furthest < gguf_toy()[MODEL].len() / 4, "{furthest}");
}

#[test]
fn a_fault_of_the_network_is_not_blamed_on_the_model() {
    let pull_through = |faults: Vec<Fault>| {
        let world = World::new();
        world.hub.publish(REPO, &gguf_toy());
        world.hub.inject_into_peeks("/toy-Q8_0.gguf", faults);
        pull(&world.library(), REPO)
    };
    let cut = Fault::CutAfter(1000);
    for fault in [Fault::IgnoreRange, Fault::StartAt(10), Fault::StartAt(2000), status(416), status(503)] {
        assert!(pull_through(vec![cut.clone(), fault]).unwrap().ends_with(MODEL));
    }
    pull_through(vec![cut; 20]).unwrap();
    assert_fails(pull_through(vec![status(503); 3]), Reason::HubBusy, &[MODEL, "503"]);
    let sign_in_page = Fault::Content(b"<html>".into());
    assert_fails(pull_through(vec![sign_in_page; 3]), Reason::Interrupted, &[MODEL]);

    let world = World::new();
    world
        .hub
        .inject_into_peeks("/config.json", vec![Fault::Content(vec![b' '; toy()["config.json"].len()]); 2]);
    assert_fails(pull(&world.library(), REPO), Reason::Corrupt, &["config.json"]);
}

#[test]
fn a_projector_that_cannot_be_read_gives_way_to_another_or_to_none() {
    for others in [&["m-Q4_0.gguf", "mmproj-F32.gguf"][..], &["m-Q4_0.gguf"]] {
        let (world, mut repo) = (World::new(), ggufs(others));
        repo.extend(files(&["mmproj-BF16.gguf"]));
        world.hub.publish(REPO, &repo);
        let path = pull(&world.library(), REPO).unwrap();
        assert!(read_folder(path.parent().unwrap()) == ggufs(others));
    }
}
