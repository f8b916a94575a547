//! Connections, servers and disks that fail part-way.

use std::sync::atomic::{AtomicU64, Ordering};

use super::*;

fn other_weights() -> Vec<u8> {
    toy()[WEIGHTS].iter().map(|byte| !byte).collect()
}

/// Pulls the toy through a cut and then `faults`, and returns the ranges that were asked for after the cut.
fn ranges_after_a_cut(faults: impl IntoIterator<Item = Fault>) -> Vec<Option<usize>> {
    let world = World::new();
    world.hub.inject(WEIGHTS, [Fault::CutAfter(PART)].into_iter().chain(faults));
    let (path, problems) = pull_through_trouble(&world.library());
    assert_is_toy(&path);
    assert!(
        problems[0].contains("model.safetensors of acme/toy") && problems[0].contains("was cut"),
        "{problems:?}"
    );
    world.ranges().split_off(1)
}

#[test]
fn a_cut_download_resumes_at_its_last_byte() {
    assert_eq!(ranges_after_a_cut([]), [Some(PART)]);
}

#[test]
fn a_range_answered_with_the_whole_file_is_not_appended() {
    assert_eq!(ranges_after_a_cut([Fault::IgnoreRange]), [Some(PART)]);
}

#[test]
fn a_range_that_starts_early_is_trimmed() {
    assert_eq!(ranges_after_a_cut([Fault::StartAt(PART - 1000)]), [Some(PART)]);
}

#[test]
fn a_range_that_starts_late_or_is_refused_gives_way_to_a_plain_request() {
    assert_eq!(ranges_after_a_cut([Fault::StartAt(PART + 1)]), [Some(PART), None]);
    assert_eq!(ranges_after_a_cut([status(416)]), [Some(PART), None]);
}

#[test]
fn content_that_changes_in_mid_download_is_fetched_afresh() {
    assert_eq!(ranges_after_a_cut([Fault::Content(other_weights())]), [Some(PART), None]);
}

#[test]
fn content_of_another_size_never_touches_the_part() {
    assert_eq!(ranges_after_a_cut([Fault::Content(vec![0; 3_000_000])]), [Some(PART), Some(PART)]);
}

#[test]
fn content_that_stays_wrong_never_counts() {
    let world = World::new();
    let library = world.library();
    world.hub.inject(WEIGHTS, vec![Fault::Content(other_weights()); 2]);
    assert_fails(pull(&library, REPO), Reason::Corrupt, &[WEIGHTS, "checksum"]);
    assert!(library.models().unwrap().is_empty());
    assert_eq!(download(&library, REPO).unwrap().done_bytes, bytes_at_part() - PART as u64);
}

#[test]
fn small_files_are_verified_too() {
    let world = World::new();
    world.hub.inject("/config.json", vec![Fault::Content(vec![b' '; toy()["config.json"].len()]); 2]);
    assert_fails(pull(&world.library(), REPO), Reason::Corrupt, &["config.json"]);
}

#[test]
fn a_resumed_download_keeps_to_its_commit() {
    let (world, mut newer) = (World::new(), toy());
    let library = world.library();
    world.hang(&library, REPO);
    library.pause(REPO);
    newer.insert(WEIGHTS.to_owned(), other_weights());
    world.hub.publish(REPO, &newer);
    assert_is_toy(&pull(&world.library(), REPO).unwrap());
    assert_eq!(world.ranges(), [None, Some(PART)]);
}

#[test]
fn a_silent_socket_times_out_says_so_and_resumes() {
    let world = World::new();
    world.hub.inject(WEIGHTS, [Fault::SilentAfter(PART)]);
    let (path, problems) =
        pull_through_trouble(&world.library_with(|it| it.network.stall = Duration::from_secs(3)));
    assert_is_toy(&path);
    assert!(
        problems.iter().any(|problem| problem.contains(WEIGHTS) && problem.contains("timed out")),
        "{problems:?}"
    );
    assert_eq!(world.ranges().last(), Some(&Some(PART)));
}

#[test]
fn a_line_that_keeps_breaking_is_borne_while_bytes_arrive() {
    assert_eq!(ranges_after_a_cut(vec![Fault::CutAfter(1000); 20]).last(), Some(&Some(PART + 20_000)));
}

#[test]
fn a_server_that_keeps_failing_is_given_up_with_growing_pauses_and_the_part_kept() {
    let world = World::new();
    let library = world.library();
    world.hub.inject(WEIGHTS, [Fault::CutAfter(PART)].into_iter().chain(vec![status(503); 5]));
    assert_fails(pull(&library, REPO), Reason::HubBusy, &[WEIGHTS, "503"]);
    assert_eq!(download(&library, REPO).unwrap().done_bytes, bytes_at_part());
    let pauses: Vec<_> =
        (1..=7).map(|failures| library.context.network.pause_after(failures).as_millis()).collect();
    assert_eq!(pauses, [2, 4, 8, 16, 32, 64, 64]);
}

#[test]
fn room_is_checked_before_any_byte_is_fetched() {
    let world = World::new();
    let library = world.library_with(|it| it.free_bytes = Box::new(|_| Some(1_000_000)));
    assert_fails(pull(&library, REPO), Reason::DiskFull, &["Тест 模型", "1 MB free", "2 MB is needed"]);
    assert!(world.hub.requests("").iter().all(|request| !request.path.contains("/resolve/")));
}

#[test]
fn a_disk_that_fills_keeps_the_part_and_resumes_when_there_is_room() {
    static FREE: AtomicU64 = AtomicU64::new(u64::MAX);
    let world = World::new();
    let library = world.library_with(|it| it.free_bytes = Box::new(|_| Some(FREE.load(Ordering::SeqCst))));
    world.hang(&library, REPO);
    library.pause(REPO);

    FREE.store(1000, Ordering::SeqCst);
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    let problem = until(|| match download(&library, REPO)?.state {
        DownloadState::Waiting { problem, .. } => Some(problem),
        _ => None,
    });
    assert_eq!(problem.reason, Reason::DiskFull);

    FREE.store(1_500_000, Ordering::SeqCst);
    assert_is_toy(&finished(&library, REPO));
    assert_eq!(world.ranges(), [None, Some(PART)]);
}

#[test]
fn a_write_that_finds_no_room_is_waited_out_like_a_full_disk() {
    let full: std::io::Result<()> = Err(std::io::ErrorKind::StorageFull.into());
    let error = error::At::at(full, Path::new("part")).unwrap_err();
    assert!(error.reason == Reason::DiskFull && error.may_pass());
}
