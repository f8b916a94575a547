//! Folders that go away, and downloads that change folders.

use super::*;

#[test]
fn the_models_of_an_unplugged_drive_are_unavailable_and_nothing_is_made_in_its_place() {
    for leaves_a_mount_point in [false, true] {
        let world = World::new();
        let (library, drive, away) = (world.library(), world.path("drive"), world.path("away"));
        library.set_download_folder(Some(&drive)).unwrap();
        let path = pull(&library, REPO).unwrap();
        for repo in ["acme/partial", "acme/new"] {
            world.hub.publish(repo, &toy());
        }
        world.hang(&library, "acme/partial");
        library.pause("acme/partial");

        fs::rename(&drive, &away).unwrap();
        if leaves_a_mount_point {
            fs::create_dir(&drive).unwrap();
        }
        assert_eq!(conditions(&library), [(REPO.into(), Condition::Unavailable)]);
        assert!(matches!(download(&library, "acme/partial").unwrap().state, DownloadState::Failed { .. }));
        let storage = library.storage().unwrap();
        assert!(!storage.is_available && storage.free_bytes.is_none());
        for repo in [REPO, "acme/partial", "acme/new"] {
            let outcome = library.locate(repo, &Cancel::new(), |_| {});
            assert_fails(outcome, Reason::Unavailable, &["drive is not available"]);
        }
        assert_fails(library.repair(REPO, &Cancel::new(), |_| {}), Reason::Unavailable, &[]);
        assert_eq!(fs::read_dir(&drive).ok().map(Iterator::count), leaves_a_mount_point.then_some(0));

        fs::remove_dir(&drive).ok();
        fs::rename(&away, &drive).unwrap();
        assert_eq!(library.find(REPO).unwrap(), Some(path));
        assert_is_toy(&pull(&library, "acme/partial").unwrap());
        assert_eq!(world.ranges(), [None, None, Some(PART)]);
    }
}

/// Windows renames no folder in which a file is open.
#[cfg(unix)]
#[test]
fn a_drive_that_goes_in_mid_download_is_not_made_again() {
    let world = World::new();
    let (library, drive) = (world.library(), world.path("drive"));
    library.set_download_folder(Some(&drive)).unwrap();
    let outcome = library.pull(REPO, &Cancel::new(), |_| drop(fs::rename(&drive, world.path("away"))));
    assert_fails(outcome, Reason::Unavailable, &["drive is not available"]);
    assert!(!drive.exists() && download(&library, REPO).is_some());
}

#[cfg(unix)]
#[test]
fn a_cache_that_links_to_an_unplugged_drive_is_unavailable_too() {
    let world = World::new();
    fs::create_dir(world.path("drive")).unwrap();
    std::os::unix::fs::symlink(world.path("drive"), world.home.models()).unwrap();
    pull(&world.library(), REPO).unwrap();
    fs::rename(world.path("drive"), world.path("away")).unwrap();
    assert_eq!(conditions(&world.library()), [(REPO.into(), Condition::Unavailable)]);
    assert_fails(pull(&world.library(), REPO), Reason::Unavailable, &[]);
}

#[test]
fn an_unavailable_model_can_be_forgotten_or_fetched_again_elsewhere() {
    let world = World::new();
    let (library, drive) = (world.library(), world.path("drive"));
    library.set_download_folder(Some(&drive)).unwrap();
    world.hub.publish("acme/other", &toy());
    for repo in [REPO, "acme/other"] {
        pull(&library, repo).unwrap();
    }
    fs::remove_dir_all(&drive).unwrap();
    library.remove("acme/other").unwrap();
    library.set_download_folder(None).unwrap();
    assert_eq!(conditions(&library), [(REPO.into(), Condition::Unavailable)]);
    assert!(pull(&library, REPO).unwrap().starts_with(world.home.models()) && !drive.exists());
    assert_eq!(conditions(&library), [(REPO.into(), Condition::Ready)]);
}

#[test]
fn an_added_folder_that_is_gone_says_so() {
    let world = World::new();
    let own = world.path("own");
    write_folder(&own.join("toy"), &toy());
    world.library().add_folder(&own).unwrap();
    fs::remove_dir_all(&own).unwrap();
    assert_eq!(conditions(&world.library()), [(own.display().to_string(), Condition::Unavailable)]);
}

/// Half of the toy has arrived in the cache, whose disk is now full.
fn out_of_room(world: &World) -> Library {
    let library = world.library();
    world.hang(&library, REPO);
    library.pause(REPO);
    let cache = world.home.models().to_owned();
    world.library_with(|it| it.free_bytes = Box::new(move |root| (root == cache).then_some(1000)))
}

#[test]
fn after_a_full_disk_a_download_resumes_in_the_new_folder_with_all_that_had_arrived() {
    let world = World::new();
    let library = out_of_room(&world);
    assert_fails(pull(&library, REPO), Reason::DiskFull, &[]);
    let requests = world.hub.requests("").len();
    for folder in ["first choice", "drive"] {
        library.set_download_folder(Some(&world.path(folder))).unwrap();
    }
    assert_eq!(download(&library, REPO).unwrap().done_bytes, bytes_at_part());

    let path = pull(&library, REPO).unwrap();
    assert!(path.starts_with(world.path("drive")));
    assert_is_toy(&path);
    assert_eq!((world.hub.requests("").len() - requests, world.ranges()), (1, vec![None, Some(PART)]));
    assert!(!world.home.models().join("models--acme--toy").exists());
}

#[test]
fn a_download_that_waits_for_room_goes_on_once_the_folder_is_changed() {
    let world = World::new();
    let library = out_of_room(&world);
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    until(|| matches!(download(&library, REPO)?.state, DownloadState::Waiting { .. }).then_some(()));
    library.set_download_folder(Some(&world.path("drive"))).unwrap();
    assert!(finished(&library, REPO).starts_with(world.path("drive")));
}

#[test]
fn cancelling_a_moved_download_clears_the_old_folder_too() {
    let world = World::new();
    let library = out_of_room(&world);
    library.set_download_folder(Some(&world.path("drive"))).unwrap();
    library.remove(REPO).unwrap();
    assert!(!world.home.models().join("models--acme--toy").exists());
}
