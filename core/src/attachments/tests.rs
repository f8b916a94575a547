use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{ErrorCode, Home};

/// Text files of these lengths, and their hashes.
fn stored(folder: &tempfile::TempDir, lengths: &[usize]) -> (Attachments, Vec<String>) {
    let attachments = Attachments::new(FileStore::of(&Home::at(folder.path())), FileStore::in_memory());
    let mut hashes = Vec::new();
    for &length in lengths {
        let staged = attachments.files.stage("a".repeat(length).as_bytes()).unwrap();
        hashes.push(staged.hash.clone());
        attachments.files.keep(staged).unwrap();
    }
    (attachments, hashes)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn open_files_stay_within_the_budget_and_the_latest_is_kept(uses in prop::collection::vec(0..6usize, 1..30)) {
        let folder = tempfile::tempdir().unwrap();
        let (mut attachments, hashes) = stored(&folder, &[1, 900, 4000, 5000, 9000, 30_000]);
        attachments.budget_bytes = 12_000;
        for file in uses {
            attachments.open("notes.txt", &hashes[file], &Cancel::new()).unwrap();
            let opened = attachments.opened.lock();
            let total: usize = opened.iter().map(|(_, entry)| entry.bytes).sum();
            prop_assert!(total <= 12_000 || opened.len() == 1);
            prop_assert_eq!(&opened.peek_mru().unwrap().0.0, &hashes[file]);
        }
    }
}

#[test]
fn a_file_that_is_being_opened_holds_up_no_other_and_its_waiters_can_stop() {
    let folder = tempfile::tempdir().unwrap();
    let (attachments, hashes) = stored(&folder, &[1, 2]);
    let slot = Slot::default();
    attachments.opened.lock().put((hashes[0].clone(), "long".into()), Entry { slot: slot.clone(), bytes: 0 });
    let _being_opened = slot.lock();

    assert_eq!(attachments.open("short", &hashes[1], &Cancel::new()).unwrap().name(), "short");
    let stopped = Cancel::new();
    stopped.cancel();
    assert_eq!(attachments.open("long", &hashes[0], &stopped).unwrap_err().code, ErrorCode::Cancelled);
}
