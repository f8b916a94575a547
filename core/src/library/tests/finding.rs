//! Models on disk: finding them, and deleting only Bezel's own.

use bezel_test_hub::{blob_name, toy_folder};

use super::*;

fn listed(library: &Library) -> Vec<(String, Source)> {
    library.models().unwrap().into_iter().map(|model| (model.name, model.source)).collect()
}

/// Leaves the toy in the cache as another program would.
fn cached_by_another(world: &World) -> PathBuf {
    let path = pull(&world.library(), REPO).unwrap();
    fs::remove_dir_all(world.home.data()).unwrap();
    path
}

#[test]
fn a_download_lands_where_other_hub_clients_look() {
    let world = World::new();
    let path = pull(&world.library(), REPO).unwrap();
    let cache = hf_hub::Cache::new(world.home.models().to_owned());
    assert_eq!(cache.model(REPO.to_owned()).get(WEIGHTS), Some(path.join(WEIGHTS)));

    let model = world.library().models().unwrap().remove(0);
    assert_eq!((model.name.as_str(), model.title.as_str(), model.source), (REPO, "toy", Source::Bezel));
    assert!(model.sees && model.hears && model.memory_bytes > 0 && model.problem.is_none());
}

#[test]
fn a_model_on_disk_needs_no_request() {
    let world = World::new();
    let path = pull(&world.library(), REPO).unwrap();
    let (library, requests) = (world.library(), world.hub.requests("").len());
    for name in [REPO, "ACME/Toy", "https://huggingface.co/acme/toy", path.to_str().unwrap()] {
        assert_eq!(library.locate(name, &Cancel::new(), |_| {}).unwrap(), path);
    }
    assert_eq!(pull(&library, REPO).unwrap(), path);
    assert_eq!(library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap(), REPO);
    assert_eq!(listed(&library).len(), 1);
    assert_eq!(world.hub.requests("").len(), requests);
}

#[test]
fn a_mistyped_path_is_named_and_the_hub_is_not_asked() {
    let world = World::new();
    // Tests run in the crate's folder, which has a `src`.
    for path in
        ["/no/such", "./toy", "../toy", "toy", "m.gguf", "models/m.gguf", "src/toy", "a/b/c", "a/b/", "C:\\m"]
    {
        let outcome = world.library().locate(path, &Cancel::new(), |_| {});
        assert_fails(outcome, Reason::NotFound, &[&format!("no file or folder named {path}.")]);
    }
    assert!(world.hub.requests("").is_empty());

    let either = world.library().locate("models/toy", &Cancel::new(), |_| {});
    assert_fails(either, Reason::NotFound, &["no file or folder named models/toy", "404"]);
}

#[test]
fn other_programs_models_are_used_in_place_and_never_deleted() {
    let world = World::new();
    let cached = cached_by_another(&world);
    let (studio, own) = (world.path(".lmstudio/models/acme/studio"), world.path("own").join("a").join("toy"));
    write_folder(&studio, &toy());
    write_folder(&own, &toy());
    let (library, requests) = (world.library(), world.hub.requests("").len());
    assert_eq!(library.add_folder(&world.path("own")).unwrap(), std::slice::from_ref(&own));

    let expected = [
        (REPO.to_owned(), Source::HuggingFace),
        ("acme/studio".to_owned(), Source::LmStudio),
        (own.display().to_string(), Source::Folder),
    ];
    assert_eq!(listed(&library), expected);
    for ((name, _), path) in expected.iter().zip([&cached, &studio, &own]) {
        assert_eq!(&library.locate(name, &Cancel::new(), |_| {}).unwrap(), path);
        assert_fails(library.remove(name), Reason::Invalid, &["did not download"]);
        assert_is_toy(path);
    }
    assert_eq!(world.hub.requests("").len(), requests);

    library.forget_folder(&world.path("own")).unwrap();
    assert_eq!(listed(&library), expected[..2]);
    assert_is_toy(&own);
}

#[test]
fn weights_cached_without_their_tokenizer_are_completed() {
    let world = World::new();
    fs::remove_file(cached_by_another(&world).join("tokenizer.json")).unwrap();
    assert!(listed(&world.library()).is_empty());
    assert_is_toy(&world.library().locate(REPO, &Cancel::new(), |_| {}).unwrap());
    assert_eq!(world.ranges(), [None]);
}

#[test]
fn a_gguf_cached_without_its_projector_serves_for_text_and_a_pull_completes_it() {
    let world = World::new();
    world.hub.publish(REPO, &gguf_toy());
    let path = cached_by_another(&world);
    let projector = path.with_file_name("mmproj-toy-Q8_0.gguf");
    // Its blob goes too, whichever kind of link leads there.
    let content = fs::read(&projector).unwrap();
    let blobs = fs::read_dir(world.home.models().join("models--acme--toy/blobs")).unwrap();
    let blob = blobs.map(|blob| blob.unwrap().path()).find(|blob| fs::read(blob).unwrap() == content);
    for file in [blob.unwrap(), projector] {
        fs::remove_file(file).unwrap();
    }
    let sees = || world.library().models().unwrap().iter().map(|model| model.sees).collect::<Vec<_>>();
    assert_eq!(
        pull(&world.library_with(|it| it.network.offline = Some("HF_HUB_OFFLINE")), REPO).unwrap(),
        path
    );
    assert_eq!(sees(), [false]);

    assert_eq!(pull(&world.library(), REPO).unwrap(), path);
    assert_eq!(sees(), [true]);
    assert_eq!(world.hub.requests("/toy-Q8_0.gguf").len(), 1);
    world.library().remove(REPO).unwrap();
    assert_eq!(sees(), [false]);
}

#[test]
fn a_drafter_is_pulled_by_its_short_name_and_matched_to_its_size() {
    let (world, mut drafter) = (World::new(), files(&[WEIGHTS]));
    let library = world.library();
    drafter.insert("config.json".into(), br#"{"model_type": "gemma4_assistant"}"#.into());
    for repo in
        ["google/gemma-4-26B-A4B-it-assistant", "google/gemma-4-26B-A4B-it-qat-q4_0-unquantized-assistant"]
    {
        world.hub.publish(repo, &drafter);
    }
    let path = pull(&library, "26b-a4b-assistant").unwrap();

    let listed = library.models().unwrap().remove(0);
    assert!(
        listed.title.starts_with("Drafter for Gemma 4 26B-A4B") && listed.drafter && listed.problem.is_none()
    );
    for (model, suits) in [
        ("/e2b/gemma-4-26B_q4_0-it.gguf", true),
        ("/models--mlx-community--gemma-4-26b-a4b-it-4bit/snapshots/e2b4", true),
        ("/26b/gemma-4-E4B-it", false),
        ("/toy", false),
    ] {
        assert_eq!(library.drafter_for(Path::new(model)).unwrap(), suits.then(|| path.clone()), "{model}");
    }
}

#[test]
fn a_qat_model_takes_the_qat_drafter_and_either_serves_alone() {
    let (world, mut drafter) = (World::new(), files(&[WEIGHTS, "tokenizer.json"]));
    let library = world.library();
    drafter.insert("config.json".into(), br#"{"model_type": "gemma4_assistant"}"#.into());
    let get = |repo: &str| {
        world.hub.publish(repo, &drafter);
        Some(pull(&library, repo).unwrap())
    };
    let models =
        ["/gemma-4-E2B-it-4bit", "/models--google--gemma-4-E2B-it-qat-q4_0-gguf/gemma-4-E2B_q4_0-it.gguf"];
    let paired = || models.map(|model| library.drafter_for(Path::new(model)).unwrap());

    let plain = get("google/gemma-4-E2B-it-assistant");
    assert_eq!(paired(), [plain.clone(), plain.clone()]);
    assert_eq!(library.find("e2b-assistant").unwrap(), plain);
    let qat = get("google/gemma-4-E2B-it-qat-q4_0-unquantized-assistant");
    assert_eq!(paired(), [plain, qat]);
    assert!(world.hub.requests("tokenizer.json").is_empty());
    for _ in 0..2 {
        library.remove("e2b-assistant").unwrap();
    }
    assert_eq!(paired(), [None, None]);
}

#[test]
fn the_cache_shows_no_other_architecture_but_explains_a_broken_gemma() {
    let world = World::new();
    let snapshot = |repo: &str| world.home.models().join(format!("models--acme--{repo}/snapshots/1"));
    write_folder(&snapshot("llama"), &files(&["llama-Q4_0.gguf"]));
    write_folder(&snapshot("gemma-4"), &files(&["g-Q4_0.gguf", "dflash-g-Q4_0.gguf", "mmproj-F16.gguf"]));
    assert_eq!(conditions(&world.library()), [("acme/gemma-4:Q4_0".into(), Condition::Unreadable)]);
    assert!(world.library().models().unwrap()[0].problem.as_ref().unwrap().contains("g-Q4_0.gguf"));
}

#[test]
fn no_two_models_have_one_title() {
    let world = World::new();
    let library = world.library();
    let titles = || library.models().unwrap().into_iter().map(|model| model.title).collect::<Vec<_>>();
    for repo in ["acme/m", "other/m"] {
        world.hub.publish(repo, &ggufs(&["m-Q4_0.gguf", "m-Q8_0.gguf"]));
    }
    pull(&library, "acme/m:Q4_0").unwrap();
    assert_eq!(titles(), ["m"]);
    pull(&library, "acme/m:Q8_0").unwrap();
    assert_eq!(titles(), ["m · Q4_0", "m · Q8_0"]);
    pull(&library, "other/m:Q8_0").unwrap();
    write_folder(&world.path(".lmstudio/models/acme/two"), &ggufs(&["E2B-Q4_0.gguf", "E4B-Q4_0.gguf"]));
    for folder in ["own/a/toy", "own/b/toy"] {
        write_folder(&world.path(folder), &toy());
    }
    library.add_folder(&world.path("own")).unwrap();
    assert_eq!(
        titles(),
        [
            "m · Q4_0",
            "m · Q8_0 · acme",
            "m · Q8_0 · other",
            "two · Q4_0",
            "two · E4B-Q4_0",
            "toy · a",
            "toy · b"
        ]
    );
}

#[test]
fn a_folder_must_hold_a_model_to_be_added() {
    let world = World::new();
    let library = world.library();
    assert_fails(library.add_folder(&world.path("missing")), Reason::Storage, &["missing"]);
    assert_fails(library.add_folder(world.folder.path()), Reason::Invalid, &["No usable model", "Тест 模型"]);
    for _ in 0..2 {
        library.add_folder(&toy_folder()).unwrap();
    }
    assert_eq!(library.storage().unwrap().added_folders.len(), 1);
}

#[test]
fn blobs_that_another_program_fetched_are_verified_reused_and_spared() {
    let world = World::new();
    let blobs = world.home.models().join("models--acme--toy/blobs");
    let blob = |name: &str| blob_name(name, &toy()[name]);
    let theirs = Files::from([(blob(WEIGHTS), toy()[WEIGHTS].clone())]);
    write_folder(&blobs, &theirs);
    fs::write(blobs.join(blob("config.json")), vec![0; toy()["config.json"].len()]).unwrap();

    assert_is_toy(&pull(&world.library(), REPO).unwrap());
    assert!(world.ranges().is_empty());
    world.library().remove(REPO).unwrap();
    assert!(read_folder(&blobs) == theirs);
}

#[cfg(unix)]
#[test]
fn a_blob_that_another_snapshot_links_to_is_spared() {
    let world = World::new();
    let path = pull(&world.library(), REPO).unwrap();
    let theirs = path.with_file_name("other");
    fs::create_dir(&theirs).unwrap();
    std::os::unix::fs::symlink(fs::read_link(path.join(WEIGHTS)).unwrap(), theirs.join(WEIGHTS)).unwrap();
    world.library().remove(REPO).unwrap();
    assert!(!path.exists() && theirs.join(WEIGHTS).exists());
}

#[test]
fn a_shared_projector_goes_with_the_last_quantisation() {
    let world = World::new();
    let library = world.library();
    world.hub.publish("acme/m", &ggufs(&["m-Q4_0.gguf", "m-Q8_0.gguf", "mmproj-F16.gguf"]));
    pull(&library, "acme/m:Q4_0").unwrap();
    let kept = pull(&library, "acme/m:Q8_0").unwrap();
    assert_eq!(world.hub.requests("mmproj-F16.gguf").len(), 1);

    assert_fails(library.remove("acme/m"), Reason::Invalid, &["acme/m:Q4_0, acme/m:Q8_0"]);
    library.remove("acme/m:q4_0").unwrap();
    assert_eq!(read_folder(kept.parent().unwrap()), ggufs(&["m-Q8_0.gguf", "mmproj-F16.gguf"]));
    assert_eq!(library.remove("acme/m").unwrap(), "acme/m:Q8_0");
    assert!(!world.home.models().join("models--acme--m").exists());
    assert_fails(library.remove("acme/m"), Reason::NotFound, &["acme/m"]);
}

#[test]
fn a_model_deleted_behind_bezels_back_is_downloaded_again() {
    let world = World::new();
    pull(&world.library(), REPO).unwrap();
    fs::remove_dir_all(world.home.models()).unwrap();
    assert!(listed(&world.library()).is_empty());
    assert_is_toy(&pull(&world.library(), REPO).unwrap());
}

#[test]
fn downloads_go_to_a_chosen_folder_on_any_drive_and_stay_listed() {
    let world = World::new();
    let library = world.library();
    // On Linux this is another file system, across which nothing can be renamed or hard-linked.
    let drive = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let folder = drive.path().join("Тест 模型");
    library.set_download_folder(Some(&folder)).unwrap();
    let path = pull(&library, REPO).unwrap();
    assert!(path.starts_with(&folder) && !world.home.models().exists());
    assert_is_toy(&path);

    library.set_download_folder(None).unwrap();
    assert_eq!(listed(&library), [(REPO.to_owned(), Source::Bezel)]);
    assert_fails(library.set_download_folder(Some(&path.join(WEIGHTS))), Reason::Storage, &[WEIGHTS]);
}

#[test]
fn a_cache_without_symbolic_links_works_alike() {
    let world = World::new();
    let library = world.library_with(|it| it.makes_symlinks = false);
    let path = pull(&library, REPO).unwrap();
    assert_is_toy(&path);
    assert!(!path.join(WEIGHTS).is_symlink());
    library.remove(REPO).unwrap();
    assert!(!world.home.models().join("models--acme--toy").exists());
}
