//! An index follows its folder.

use super::*;
use crate::ErrorCode;

const TIDES: &str = "# Tides\n\nNeap tides are low.\n\n# Locks\n\nThe keeper opens the lock at dawn.";

#[test]
fn an_added_changed_moved_or_deleted_file_costs_only_its_own_work() {
    let (shelf, embedder) =
        (Shelf::new(&[("tides.md", TIDES), ("barges.txt", "Barges carry timber.")]), embedder());
    let embed = || {
        let waiting = shelf.index.status(Some(&embedder)).unwrap().waiting_passages;
        while shelf.index.embed_some(&embedder, &Cancel::new()).unwrap() {}
        waiting
    };
    assert_eq!([embed(), shelf.update(), embed()], [3, 0, 0]);

    shelf.write("deep/down/otters.txt", "Otters eat eels.");
    assert_eq!([shelf.update(), embed()], [1, 1]);
    assert_eq!(shelf.found("otter"), ["deep/down/otters.txt"]);

    // Its size stays, and one of its two passages.
    shelf.write("tides.md", TIDES.replace("dawn", "dusk"));
    assert_eq!([shelf.update(), embed()], [1, 1]);
    assert_eq!((shelf.found("dawn").len(), shelf.found("dusk").len()), (0, 1));

    fs::rename(shelf.path("deep"), shelf.path("zoo")).unwrap();
    assert_eq!([shelf.update(), embed()], [0, 0]);
    assert_eq!([shelf.found("eels"), shelf.found("zoo")], [["zoo/down/otters.txt"]; 2]);
    assert!(shelf.found("deep").is_empty());

    fs::remove_file(shelf.path("barges.txt")).unwrap();
    assert_eq!([shelf.update(), embed()], [0, 0]);
    assert!(shelf.found("timber").is_empty());
    assert_eq!(shelf.index.status(None).unwrap(), Status { files: 2, passages: 3, ..Status::default() });
}

#[test]
fn hidden_and_ignored_files_and_links_that_loop_are_skipped() {
    let names = ["kept.txt", ".hidden.txt", ".git/log.txt", "build/out.txt", "a/debug.log", "~$lock.docx"];
    let shelf = Shelf::new(&[(".gitignore", "build/\n*.log\n")]);
    for name in names {
        shelf.write(name, format!("heron {name}"));
    }
    #[cfg(unix)]
    {
        let outside = shelf.root.path().join("outside");
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("linked.txt"), "heron, linked").unwrap();
        for (target, link) in
            [("..", "a/up"), ("../..", "a/out"), ("kept.txt", "twin"), ("self", "self"), ("no", "dead")]
        {
            std::os::unix::fs::symlink(target, shelf.path(link)).unwrap();
        }
        std::os::unix::fs::symlink(&outside, shelf.path("more")).unwrap();
        std::os::unix::fs::symlink(".", outside.join("again")).unwrap();
    }
    shelf.update();
    let mut found = shelf.found("heron");
    found.sort();
    assert_eq!(found, ["kept.txt", "more/linked.txt"][..if cfg!(unix) { 2 } else { 1 }]);
    assert_eq!(shelf.index.problems(9).unwrap(), [""; 0]);
}

#[test]
fn its_own_cache_inside_the_folder_is_not_indexed() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a.txt"), "heron").unwrap();
    let index = Index::open(root.path(), Some(&Home::at(root.path()))).unwrap();
    index.scan(&Cancel::new()).unwrap();
    assert_eq!(index.status(None).unwrap().files, 1);
}

#[test]
fn what_cannot_be_read_is_listed_with_its_cause_and_what_has_no_words_is_counted() {
    let shelf = Shelf::new(&[("empty.txt", "")]);
    for name in ["formats/locked.pdf", "formats/letter.pdf", "red-top.png", "seven.wav"] {
        shelf.write(name, fs::read(fixture("media").join(name)).unwrap());
    }
    shelf.update();
    let problems = shelf.index.problems(9).unwrap();
    assert!(problems[0].starts_with("empty.txt is empty"), "{problems:?}");
    assert!(
        problems[1].starts_with("formats/locked.pdf") && problems[1].contains("password"),
        "{problems:?}"
    );
    let Status { problems, pictures, recordings, .. } = shelf.index.status(None).unwrap();
    assert_eq!([problems, pictures, recordings], [2, 2, 1]);
    assert_eq!(shelf.hits(&Query::new("dear reader"), None)[0].page, Some(1));
    assert_eq!(shelf.update(), 0);
}

#[test]
fn a_folder_that_vanishes_keeps_its_index() {
    let shelf = Shelf::new(&[("tides.md", TIDES)]);
    shelf.write("late.txt", "heron");
    shelf.index.scan(&Cancel::new()).unwrap();
    let away = shelf.root.path().join("away");
    fs::rename(shelf.index.folder(), &away).unwrap();
    assert_eq!(shelf.index.read_some(&Cancel::new()).unwrap_err().code, ErrorCode::NotFound);
    assert_eq!(shelf.index.scan(&Cancel::new()).unwrap_err().code, ErrorCode::NotFound);
    assert_eq!(shelf.found("neap"), ["tides.md"]);

    // Where a drive was mounted, an empty folder stays, on another device.
    fs::create_dir(shelf.index.folder()).unwrap();
    shelf.index.set_fact("device", -1).unwrap();
    assert_eq!(shelf.index.scan(&Cancel::new()).unwrap_err().code, ErrorCode::NotFound);

    fs::remove_dir(shelf.index.folder()).unwrap();
    fs::rename(away, shelf.index.folder()).unwrap();
    assert_eq!(shelf.update(), 1);
    for name in ["tides.md", "late.txt"] {
        fs::remove_file(shelf.path(name)).unwrap();
    }
    shelf.update();
    assert!(shelf.found("neap").is_empty());
}

#[cfg(unix)]
#[test]
fn what_is_out_of_reach_for_now_keeps_its_passages() {
    let shelf = Shelf::new(&[("tides.md", TIDES)]);
    let (drive, away) = (shelf.root.path().join("drive"), shelf.root.path().join("away"));
    fs::create_dir(&drive).unwrap();
    fs::write(drive.join("a.txt"), "heron").unwrap();
    std::os::unix::fs::symlink(&drive, shelf.path("drive")).unwrap();
    shelf.update();

    fs::rename(&drive, &away).unwrap();
    shelf.write("tides.md", TIDES);
    shelf.index.scan(&Cancel::new()).unwrap();
    fs::remove_file(shelf.path("tides.md")).unwrap();
    assert!(shelf.index.read_some(&Cancel::new()).unwrap());
    assert_eq!((shelf.found("heron neap").len(), shelf.index.problems(9).unwrap().len()), (2, 2));

    fs::rename(&away, &drive).unwrap();
    shelf.write("tides.md", TIDES);
    assert_eq!((shelf.update(), shelf.index.problems(9).unwrap().len()), (1, 0));
}

#[test]
fn an_index_that_is_damaged_or_of_another_version_is_made_anew() {
    let damage: [fn(&Path); 2] = [
        |file| fs::write(file, [7; 9000]).unwrap(),
        |file| rusqlite::Connection::open(file).unwrap().pragma_update(None, "user_version", 99).unwrap(),
    ];
    for damage in damage {
        let Shelf { root, index } = Shelf::new(&[("tides.md", TIDES)]);
        drop(index);
        let file = fs::read_dir(root.path().join("cache/indexes")).unwrap().next().unwrap().unwrap().path();
        damage(&file);
        let index = Index::open(&root.path().join("shelf"), Some(&Home::at(root.path()))).unwrap();
        let shelf = Shelf { root, index };
        assert_eq!((shelf.update(), shelf.found("neap")), (1, vec!["tides.md".into()]));
        assert!(file.with_extension("db-wal").exists(), "it is on disk");
    }
}
