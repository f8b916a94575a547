//! Newer revisions of what has been downloaded.

use bezel_test_hub::revised_toy;

use super::*;

fn update_bytes(library: &Library, name: &str) -> Option<u64> {
    library.check_for_update(name, &Cancel::new()).unwrap().map(|update| update.download_bytes)
}

fn update(library: &Library, name: &str) -> Result<PathBuf> {
    library.update(name, &Cancel::new(), |_| {})
}

#[test]
fn only_a_change_to_the_models_own_files_is_an_update() {
    let world = World::new();
    let library = world.library();
    let pinned = format!("{REPO}@{}", world.hub.publish(REPO, &toy()));
    let path = pull(&library, REPO).unwrap();
    assert_eq!(update_bytes(&library, REPO), None);

    world.hub.publish(REPO, &toy().into_iter().chain(files(&["README.md", "m-Q4_0.gguf"])).collect());
    assert_eq!(update_bytes(&library, REPO), None);
    assert_eq!(update(&library, REPO).unwrap(), path);

    world.hub.publish(REPO, &revised_toy());
    assert_eq!(update_bytes(&library, REPO), Some(revised_toy()["generation_config.json"].len() as u64));
    assert_eq!(pull(&library, REPO).unwrap(), path);

    library.remove(REPO).unwrap();
    pull(&library, &pinned).unwrap();
    assert_eq!(update_bytes(&library, &pinned), None);
}

#[test]
fn an_update_fetches_what_changed_and_takes_the_old_ones_place() {
    for (moves, makes_symlinks) in [(false, true), (true, true), (false, false), (true, false)] {
        let world = World::new();
        let library = world.library_with(|it| it.makes_symlinks = makes_symlinks);
        let old = pull(&library, REPO).unwrap();
        let root = if moves { world.path("drive") } else { world.home.models().to_owned() };
        library.set_download_folder(moves.then_some(&root)).unwrap();
        world.hub.publish(REPO, &revised_toy());

        let new = update(&library, REPO).unwrap();
        assert!(read_folder(&new) == revised_toy());
        assert!(!old.exists(), "{:?} are left", read_folder(&old).keys());
        assert_eq!(world.ranges(), [None]);
        assert_eq!(library.successor(&old), Some(new.clone()));
        assert_eq!(conditions(&library), [(REPO.into(), Condition::Ready)]);
        assert_eq!(hf_hub::Cache::new(root.clone()).model(REPO.into()).get(WEIGHTS), Some(new.join(WEIGHTS)));

        library.remove(REPO).unwrap();
        assert!([&root, world.home.models()].iter().all(|root| !root.join("models--acme--toy").exists()));
    }
}

#[test]
fn the_old_revision_serves_until_the_new_is_whole_and_outlasts_a_cancelled_update() {
    let (world, mut newer) = (World::new(), toy());
    let library = world.library();
    let old = pull(&library, REPO).unwrap();
    *newer.get_mut(WEIGHTS).unwrap().last_mut().unwrap() ^= 1;
    world.hub.publish(REPO, &newer);
    let interrupt = || {
        world.hub.inject(WEIGHTS, [Fault::CutAfter(PART), status(404)]);
        assert_fails(update(&library, REPO), Reason::NotFound, &[WEIGHTS]);
        assert_eq!(download(&library, REPO).unwrap().done_bytes, bytes_at_part());
        assert_eq!(library.find(REPO).unwrap().as_ref(), Some(&old));
    };
    interrupt();
    library.cancel(REPO).unwrap();
    assert!(library.downloads().unwrap().is_empty());
    assert_is_toy(&old);

    interrupt();
    assert!(read_folder(&pull(&library, REPO).unwrap()) == newer && !old.exists());
}

#[test]
fn a_revision_that_cannot_run_replaces_nothing() {
    let (world, mut newer) = (World::new(), toy());
    let old = pull(&world.library(), REPO).unwrap();
    newer.insert("config.json".into(), br#"{"model_type": "gemma5"}"#.into());
    world.hub.publish(REPO, &newer);
    assert_fails(update(&world.library(), REPO), Reason::Invalid, &["gemma5"]);
    assert_is_toy(&old);
}
