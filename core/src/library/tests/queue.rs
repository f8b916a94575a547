//! Background downloads.

use std::thread;

use super::*;

fn state(library: &Library, name: &str) -> DownloadState {
    download(library, name).unwrap().state
}

#[test]
fn a_paused_download_is_listed_as_partial_after_a_restart_and_resumes() {
    let world = World::new();
    let library = world.library();
    world.hang(&library, REPO);
    library.pause(REPO);

    let library = world.library();
    let partial = download(&library, REPO).unwrap();
    assert_eq!((partial.state, partial.done_bytes), (DownloadState::Paused, bytes_at_part()));
    assert!(library.models().unwrap().is_empty());
    assert_eq!(library.find(REPO).unwrap(), None);

    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    assert_is_toy(&finished(&library, REPO));
    assert_eq!(world.ranges(), [None, Some(PART)]);
}

#[test]
fn progress_has_a_speed_and_a_time_left() {
    let world = World::new();
    let library = world.library();
    world.hang(&library, REPO);
    until(|| match state(&library, REPO) {
        DownloadState::Fetching { file, bytes_per_second, seconds_left: Some(1..) }
            if bytes_per_second > 0.0 =>
        {
            assert_eq!(file, WEIGHTS);
            Some(())
        }
        _ => None,
    });
    library.pause(REPO);
}

#[test]
fn cancelling_leaves_nothing_behind() {
    let world = World::new();
    let library = world.library();
    world.hang(&library, REPO);
    assert_eq!(library.remove(REPO).unwrap(), REPO);
    assert!(library.downloads().unwrap().is_empty());
    assert!(!world.home.models().join("models--acme--toy").exists());
}

#[test]
fn a_third_download_waits_for_its_turn() {
    let world = World::new();
    let library = world.library();
    for repo in ["acme/first", "acme/second"] {
        world.hub.publish(repo, &toy());
        world.hang(&library, repo);
    }
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    assert_eq!(state(&library, REPO), DownloadState::Queued);
    library.pause("acme/first");
    assert_is_toy(&finished(&library, REPO));
    library.pause("acme/second");
}

#[test]
fn the_queue_outlasts_a_long_outage_but_reports_a_refusal_which_can_be_retried() {
    let world = World::new();
    let library = world.library();
    world.hub.inject(WEIGHTS, vec![status(503); 10].into_iter().chain([status(403)]));
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    let problem = until(|| match state(&library, REPO) {
        DownloadState::Failed { problem } => Some(problem),
        _ => None,
    });
    assert_fails::<()>(Err(problem), Reason::Refused, &[WEIGHTS]);
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    assert_is_toy(&finished(&library, REPO));
}

#[test]
fn a_second_process_waits_and_then_takes_over() {
    let world = World::new();
    let (window, terminal) = (world.library(), world.library());
    world.hang(&window, REPO);
    assert_eq!(state(&terminal, REPO), DownloadState::Elsewhere);
    assert_fails(terminal.remove(REPO), Reason::Invalid, &["Another Bezel"]);

    let path = terminal.pull(REPO, &Cancel::new(), |download| {
        if download.state == DownloadState::Elsewhere {
            window.pause(REPO);
        }
    });
    assert_is_toy(&path.unwrap());
    assert_eq!(world.ranges(), [None, Some(PART)]);
}

#[test]
fn simultaneous_pulls_fetch_each_file_once() {
    let world = World::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_is_toy(&pull(&world.library(), REPO).unwrap()));
        }
    });
    assert_eq!(world.ranges(), [None]);
    assert_eq!(world.library().models().unwrap().len(), 1);
}

#[test]
fn a_look_up_that_hangs_can_be_stopped() {
    let (world, cancel) = (World::new(), Cancel::new());
    world.hub.inject("/revision/main", [Fault::SilentAfter(0)]);
    thread::scope(|scope| {
        scope.spawn(|| {
            assert_fails(world.library().enqueue(REPO, Goal::Have, &cancel), Reason::Cancelled, &[])
        });
        until(|| world.hub.requests("").pop());
        cancel.cancel();
    });
    assert!(world.library().downloads().unwrap().is_empty());
}
