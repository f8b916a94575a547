//! From the released schema 2 to the latest: the backup, erasing from it, and kills.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rusqlite::config::DbConfig;

use super::*;

/// The ids of the chats that [`write_schema_2`] adds to the release's own.
pub(super) const CHATS: std::ops::Range<ChatId> = 100..140;
const TURNS: i64 = 8;

/// A word that only this chat has.
fn word(chat: ChatId) -> String {
    format!("xylo{chat}phone")
}

fn answer_text(chat: ChatId, turn: i64) -> String {
    format!(
        "\"{turn}\" \\ \0 上\n{}",
        format!("{} ", word(chat)).repeat((chat * 7 + turn * 31) as usize % 120)
    )
}

/// The release's database with more chats, whose rows share pages. As after a crash, they are only in the WAL.
pub(super) fn write_schema_2(home: &Home) {
    fs::create_dir_all(home.data().join("attachments")).unwrap();
    for file in fs::read_dir(released("data/attachments")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), home.data().join("attachments").join(file.file_name())).unwrap();
    }
    fs::copy(released("data/chats.db"), home.data().join("chats.db")).unwrap();
    let db = Connection::open(home.data().join("chats.db")).unwrap();
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    db.execute_batch("PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 0; BEGIN").unwrap();
    let insert = |sql: &str, params: &[&dyn rusqlite::ToSql]| {
        db.execute(sql, params).unwrap();
        db.last_insert_rowid()
    };
    for chat in CHATS {
        insert(
            "INSERT INTO chats (id, uid, title, created, updated) VALUES (?1, ?1, ?2, 1, 1)",
            &[&chat, &word(chat)],
        );
    }
    for turn in 0..TURNS {
        for chat in CHATS {
            for text in ["Question".to_owned(), answer_text(chat, turn)] {
                let sql = "INSERT INTO messages (uid, chat, parent, created, text)
                           SELECT ?, id, leaf, 1, ? FROM chats WHERE id = ?";
                let id = insert(sql, &[&new_uid(), &text, &chat]);
                insert("UPDATE chats SET leaf = ? WHERE id = ?", &[&id, &chat]);
                insert("INSERT INTO search (rowid, text) VALUES (?, ?)", &[&id, &text.replace('\0', " ")]);
            }
            // The last answer of each chat was cut off.
            let ending = (turn < TURNS - 1).then_some("finished");
            let sql =
                "INSERT INTO answers SELECT leaf, 'toy', ?, NULL, 1, NULL, 0, ? FROM chats WHERE id = ?";
            insert(sql, &[&ending, &word(chat).repeat(turn as usize), &chat]);
        }
    }
    db.execute_batch("COMMIT").unwrap();
}

#[track_caller]
pub(super) fn assert_has_every_chat(store: &Store) {
    assert_eq!(store.chats(999).unwrap().len(), CHATS.count() + 2);
    for chat in CHATS {
        let messages = store.page(&store.branch(chat).unwrap(), 0..usize::MAX).unwrap().messages;
        assert_eq!(messages.len() as i64, 2 * TURNS);
        for (pair, turn) in messages.chunks(2).zip(0..) {
            let parts =
                Parts::from_thought_and_text(&word(chat).repeat(turn as usize), &answer_text(chat, turn));
            assert_eq!((pair[0].text.as_str(), &pair[1].parts), ("Question", &parts));
        }
        assert_eq!(messages.last().unwrap().answer.as_ref().unwrap().ending, Some(Ending::Interrupted));
    }
    assert_eq!(store.found("digit seven").len(), 1);
}

/// The schema's version, the number of chats and the verdict of SQLite's check.
fn describe(path: &Path) -> (i64, i64, String) {
    let sql = "SELECT user_version, (SELECT count(*) FROM chats WHERE title IS NOT NULL), integrity_check
               FROM pragma_user_version, pragma_integrity_check";
    Connection::open(path).unwrap().query_row(sql, [], |row| row.try_into()).unwrap()
}

fn schema_2_home() -> (Home, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().join("Тест %41 #模型"));
    write_schema_2(&home);
    (home, folder)
}

#[test]
fn an_erased_chat_leaves_no_word_in_the_backup_or_the_migrated_file() {
    let (home, _folder) = schema_2_home();
    let store = Store::open(&home).unwrap();
    assert_has_every_chat(&store);
    let backup = home.data().join(backup::FILE_NAME);
    assert_eq!(describe(&backup), (2, 42, "ok".into()));

    for chat in CHATS.take(15) {
        assert!(files_holding(&home, &word(chat)).contains(&backup::FILE_NAME.to_owned()));
        store.set_deleted(chat, true).unwrap();
        store.purge(chat).unwrap();
        assert!(!files_holding(&home, &word(chat)).contains(&backup::FILE_NAME.to_owned()), "{chat}");
        store.close().unwrap();
        assert_eq!(files_holding(&home, &word(chat)), [""; 0], "{chat}");
    }
    assert_eq!(describe(&backup), (2, 27, "ok".into()));
}

#[test]
fn a_backup_in_which_a_chat_cannot_be_erased_is_deleted() {
    let (home, _folder) = schema_2_home();
    Store::open(&home).unwrap().set_deleted(CHATS.start, true).unwrap();
    let backup = home.data().join(backup::FILE_NAME);
    let mut bytes = fs::read(&backup).unwrap();
    bytes[..16].fill(7);
    fs::write(&backup, bytes).unwrap();

    Store::open(&home).unwrap().close().unwrap();
    assert!(!backup.exists());
    assert_eq!(files_holding(&home, &word(CHATS.start)), [""; 0]);
}

#[test]
fn the_backup_is_set_aside_with_its_database() {
    let (home, _folder) = schema_2_home();
    drop(Store::open(&home).unwrap());
    let aside = Store::set_aside(&home).unwrap();
    assert!(aside.join(backup::FILE_NAME).exists());
    assert_eq!(files_holding(&home, &word(CHATS.start)), [""; 0]);
}

#[test]
fn a_kill_at_any_point_of_the_migration_loses_nothing() {
    const NAME: &str = "chats::tests::migration::a_kill_at_any_point_of_the_migration_loses_nothing";
    const FOLDER: &str = "BEZEL_TEST_FOLDER";
    const KILLS_IN_EACH_PHASE: usize = 5;
    if let Some(folder) = env::var_os(FOLDER) {
        println!("step:opening");
        return drop(Store::open(&Home::at(folder)).unwrap());
    }
    let start = |folder: &Path| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", NAME, "--nocapture"]).env(FOLDER, folder).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("step:opening")));
        child
    };
    // One whole migration says when to kill, on a machine of any speed.
    let (home, _folder) = schema_2_home();
    let mut child = start(home.data().parent().unwrap());
    let began = Instant::now();
    assert!(child.wait().unwrap().success());
    let whole = began.elapsed();

    let mut random = StdRng::seed_from_u64(1);
    // Kills before the backup was whole, between that and the commit, and after the commit.
    let mut phases = [0; 3];
    for round in 0usize.. {
        if phases.iter().all(|&kills| kills >= KILLS_IN_EACH_PHASE) {
            break;
        }
        assert!(round < 500, "the kills miss a phase: {phases:?}");
        let (home, folder) = schema_2_home();
        let mut child = start(home.data().parent().unwrap());
        // The early phases are short, so most kills are aimed at the file that begins one.
        let sign = [backup::UNFINISHED, backup::FILE_NAME, database::FILE_NAME][round % 3];
        while !home.data().join(sign).exists() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
        let reach = if sign == database::FILE_NAME { whole } else { whole / 30 };
        thread::sleep(reach.mul_f64(random.random()));
        child.kill().unwrap();
        child.wait().unwrap();

        // Looking at the database would recover it, which the store must do itself.
        let left = folder.path().join("left.db");
        fs::copy(home.data().join(database::FILE_NAME), &left).unwrap();
        fs::copy(home.data().join(database::WAL), folder.path().join("left.db-wal")).ok();
        let (version, backup) = (describe(&left).0, home.data().join(backup::FILE_NAME));
        if backup.exists() || version > 2 {
            assert_eq!(describe(&backup), (2, 42, "ok".into()), "round {round}");
        }
        phases[usize::from(backup.exists()) + usize::from(version > 2)] += 1;

        assert_has_every_chat(&Store::open(&home).unwrap());
        assert_eq!(describe(&home.data().join(database::FILE_NAME)), (8, 42, "ok".into()), "round {round}");
        assert_eq!(describe(&backup), (2, 42, "ok".into()), "round {round}");
        assert_eq!(files_holding(&home, &word(CHATS.start)), [backup::FILE_NAME, database::FILE_NAME]);
    }
    println!("kills by phase: {phases:?}");
}
