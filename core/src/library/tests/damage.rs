//! Models and records that are no longer as Bezel left them.

use serde_json::{Value, json};

use super::*;

fn repair(library: &Library) -> Result<PathBuf> {
    library.repair(REPO, &Cancel::new(), |_| {})
}

fn spoil(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_model_that_is_cut_short_is_listed_and_mended_from_where_it_ends() {
    for makes_symlinks in [true, false] {
        let world = World::new();
        let library = world.library_with(|it| it.makes_symlinks = makes_symlinks);
        let path = pull(&library, REPO).unwrap();
        spoil(&path.join(WEIGHTS), |bytes| bytes.truncate(PART));
        let model = library.models().unwrap().remove(0);
        assert_eq!((model.condition, model.file_bytes), (Condition::Damaged, bytes_at_part()));
        assert!(model.problem.unwrap().contains(WEIGHTS));

        world.hub.publish(REPO, &gguf_toy());
        assert_eq!(pull(&library, REPO).unwrap(), path);
        assert_is_toy(&path);
        assert_eq!(world.ranges(), [None, Some(PART)]);
    }
}

#[test]
fn a_damaged_model_can_be_deleted_and_hides_no_sound_copy() {
    let world = World::new();
    let library = world.library();
    fs::remove_file(pull(&library, REPO).unwrap().join("config.json")).unwrap();
    let copy = world.path(".lmstudio/models/acme/toy");
    write_folder(&copy, &toy());
    let listed = library.models().unwrap();
    assert_eq!((listed[0].name.as_str(), listed[0].condition), (REPO, Condition::Damaged));
    assert_eq!((Path::new(&listed[1].name), listed[1].condition), (&*copy, Condition::Ready));
    library.remove(REPO).unwrap();
    assert!(!world.home.models().join("models--acme--toy").exists());
}

#[test]
fn a_repair_finds_what_sizes_do_not_show_and_fetches_only_that() {
    let world = World::new();
    let library = world.library();
    let path = pull(&library, REPO).unwrap();
    assert_eq!(repair(&world.library_with(|it| it.network.offline = Some("HF_HUB_OFFLINE"))).unwrap(), path);

    spoil(&path.join(WEIGHTS), |bytes| bytes[PART] ^= 1);
    spoil(&path.join("config.json"), |bytes| bytes.fill(0));
    assert_eq!(conditions(&library), [(REPO.into(), Condition::Damaged)]);
    let before = world.hub.requests("").len();
    world.hub.inject(WEIGHTS, [status(404)]);
    assert_fails(repair(&library), Reason::NotFound, &[WEIGHTS, "no longer has this revision"]);
    assert!(library.models().unwrap().is_empty());
    library.cancel(REPO).unwrap();
    assert_eq!(conditions(&library), [(REPO.into(), Condition::Damaged)]);
    assert_is_toy(&pull(&world.library(), REPO).unwrap());
    assert_eq!(world.hub.requests("").len() - before, 3);
}

#[test]
fn a_bad_record_costs_only_itself() {
    let spoilers: [(&str, Value); 6] = [
        ("/plans/0/files", json!([])),
        ("/plans/0/files/0/hash", json!("../../x")),
        ("/plans/0/files/0/size", json!(u64::MAX)),
        ("/plans/0/reference/repo", json!("../x")),
        ("/plans/0/root", json!(7)),
        ("/plans/0", json!(null)),
    ];
    let world = World::new();
    world.hub.publish("acme/kept", &toy());
    for repo in [REPO, "acme/kept"] {
        pull(&world.library(), repo).unwrap();
    }
    let path = world.home.data().join("models.json");
    let sound: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    for (place, value) in spoilers {
        let mut json = sound.clone();
        *json.pointer_mut(place).unwrap() = value;
        fs::write(&path, json.to_string()).unwrap();

        let library = world.library();
        let listed: Vec<_> = library.models().unwrap().into_iter().map(|it| (it.name, it.source)).collect();
        assert_eq!(listed, [("acme/kept".into(), Source::Bezel), (REPO.into(), Source::HuggingFace)]);
        let notice = library.take_notice().unwrap();
        assert!(notice.contains("plans[0]") && notice.contains("models.unreadable.json"), "{notice}");
        let copy = path.with_file_name("models.unreadable.json");
        assert_eq!(fs::read_to_string(&copy).unwrap(), json.to_string());
        fs::remove_file(copy).unwrap();
        library.models().unwrap();
        assert_eq!(library.take_notice(), None);
    }
}

#[test]
fn a_ledger_that_is_cut_off_keeps_its_start() {
    let world = World::new();
    world.library().set_download_folder(Some(&world.path("drive"))).unwrap();
    let path = pull(&world.library(), REPO).unwrap();
    spoil(&world.home.data().join("models.json"), |bytes| bytes.truncate(bytes.len() / 3));
    let library = world.library();
    assert_eq!(library.find(REPO).unwrap(), Some(path));
    assert!(library.take_notice().unwrap().contains("models.json is damaged (EOF"));
}

#[test]
fn a_newer_ledger_is_named_and_left_alone() {
    let (world, content) = (World::new(), r#"{"version": 2, "plans": 7}"#);
    write_folder(world.home.data(), &Files::from([("models.json".to_owned(), content.into())]));
    assert_fails(pull(&world.library(), REPO), Reason::Storage, &["models.json", "newer Bezel"]);
    assert_fails(world.library().set_download_folder(None), Reason::Storage, &["newer Bezel"]);
    assert_eq!(fs::read_to_string(world.home.data().join("models.json")).unwrap(), content);
}
