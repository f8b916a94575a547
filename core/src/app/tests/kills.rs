//! A real process, killed at random moments of sending, streaming, editing and regenerating.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{env, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rusqlite::Connection;

use super::*;

const KILLS: u64 = 100;
const FOLDER: &str = "BEZEL_TEST_FOLDER";
const ROUND: &str = "BEZEL_TEST_ROUND";

#[test]
fn a_hundred_kills_lose_no_sent_message() {
    if let (Ok(folder), Ok(round)) = (env::var(FOLDER), env::var(ROUND)) {
        return chat_until_killed(folder.as_ref(), round.parse().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let mut random = StdRng::seed_from_u64(1);
    let (mut sent, mut seen) = (Vec::new(), Vec::new());
    for round in 0..KILLS {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--exact", "app::tests::kills::a_hundred_kills_lose_no_sent_message", "--nocapture"])
            .env(FOLDER, folder.path())
            .env(ROUND, round.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        // Counted in steps and then in time, so that the kills fall everywhere on a machine of any speed.
        let steps = random.random_range(1..8);
        let mut said: Vec<_> = lines.by_ref().filter(|line| line.contains("step:")).take(steps).collect();
        assert_eq!(said.len(), steps, "the app ended by itself in round {round}");
        thread::sleep(Duration::from_micros(random.random_range(0..20_000)));
        child.kill().unwrap();
        child.wait().unwrap();
        said.extend(lines);
        for line in said {
            sent.extend(line.split_once("step:sent ").map(|(_, text)| text.to_owned()));
            seen.extend(line.split_once("step:answering ").map(|(_, id)| id.parse::<i64>().unwrap()));
        }
    }

    drop(crate::chats::Store::open(&Home::at(folder.path())).unwrap());
    let db = Connection::open(folder.path().join("data/chats.db")).unwrap();
    let count = |rows: &str| {
        db.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get::<_, i64>(0)).unwrap()
    };
    assert!(sent.len() as u64 >= KILLS);
    for text in sent {
        assert_eq!(count(&format!("messages WHERE text = '{text}'")), 1, "{text}");
    }
    for id in seen {
        assert_eq!(
            count(&format!("parts WHERE message = {id} AND position = 0")),
            1,
            "answer {id} lost its start"
        );
    }
    assert!(count("answers WHERE ending = 'interrupted'") >= 10, "too few kills fell in mid-answer");
    for unsound in [
        "pragma_integrity_check WHERE integrity_check != 'ok'",
        "pragma_foreign_key_check",
        "answers WHERE ending IS NULL",
        "chats WHERE title IS NOT NULL AND leaf NOT IN (SELECT message FROM answers)",
        "messages WHERE id NOT IN (SELECT rowid FROM search)",
        "messages AS question WHERE id NOT IN (SELECT message FROM answers)
             AND NOT EXISTS (SELECT 1 FROM messages WHERE parent = question.id)",
    ] {
        assert_eq!(count(unsound), 0, "{unsound}");
    }
}

/// Says on standard output what a user would take to be safe.
fn chat_until_killed(folder: &Path, round: u64) {
    let page = Page::open(folder, "toy");
    let mut random = StdRng::seed_from_u64(round);
    for step in 0..200 {
        let text = format!("Hello {round}.{step}");
        let messages = page.messages();
        page.call("save_draft", json!({ "text": text }));
        let (command, message) = match (&messages[..], random.random_range(0..3)) {
            ([.., question, _], 0) => ("edit", &question["id"]),
            ([.., answer], 1) => ("regenerate", &answer["id"]),
            _ => ("send", &Value::Null),
        };
        page.call(command, json!({ "message": message, "text": text }));
        if command != "regenerate" {
            println!("step:sent {text}");
        }
        println!("step:answering {}", page.next("answerGrew")["message"]);
        page.next("answerEnded");
    }
}
