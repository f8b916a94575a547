use super::*;

const QUESTION: &str = "What colour is it?";

fn columns() -> Value {
    json!([
        { "name": "colour", "kind": "choice", "choices": ["red", "blue"] },
        { "name": "size", "kind": "number" },
        { "name": "day", "kind": "date" },
        { "name": "Is it round?", "kind": "yesNo" },
    ])
}

impl Page {
    /// A folder of two pictures and a file that is cut off, as the one for the next table.
    fn choose_a_folder(&self, home: &Path) -> PathBuf {
        let folder = home.join("receipts");
        fs::create_dir(&folder).unwrap();
        fs::copy(fixture("media/red-top.png"), folder.join("a.png")).unwrap();
        fs::copy(fixture("media/blue-left.png"), folder.join("b.png")).unwrap();
        fs::write(folder.join("c.png"), &fs::read(folder.join("a.png")).unwrap()[..100]).unwrap();
        *self.desktop.chosen.lock() = Some(folder.clone());
        assert_eq!(self.call("pick_table_folder", json!({})), 3);
        folder
    }

    fn table(&self) -> Value {
        self.call("table", json!({ "question": self.messages()[0]["id"] }))
    }

    fn rows_after(&self, command: &str, arguments: Value) -> Value {
        self.call(command, arguments);
        for _ in self.next("answersBegan")["messages"].as_array().unwrap() {
            self.next("answerEnded");
        }
        self.table()["rows"].take()
    }

    fn fill(&self, columns: Value, files: Value) -> Value {
        self.rows_after("fill_table", json!({ "text": QUESTION, "columns": columns, "files": files }))
    }
}

fn cells(row: &Value) -> &Value {
    &row["answer"]["parts"].as_array().unwrap().last().unwrap()["cells"]
}

#[test]
fn a_folder_fills_columns_that_can_be_corrected_exported_and_archived() {
    let (page, home) = toy();
    page.choose_a_folder(home.path());
    let rows = page.fill(columns(), json!("dropped"));
    let columns: Vec<crate::tables::Column> = serde_json::from_value(columns()).unwrap();
    for (index, column) in columns.iter().enumerate() {
        // The toy wants to say none of these, and only the mask makes it.
        let cell = &cells(&rows[0])[index];
        assert!(cell["unsure"] == true && (column.accepts(&cell["value"]) || index == 2), "{cell}");
    }
    assert!(rows[2]["answer"]["answer"]["error"].as_str().unwrap().contains("c.png"));

    let correct = |row: usize, value| {
        page.attempt(
            "correct_cell",
            json!({ "answer": rows[row]["answer"]["id"], "column": 1, "value": value }),
        )
    };
    assert_eq!(correct(1, json!("many")).unwrap_err().code, ErrorCode::Invalid);
    correct(1, json!(-4.5)).and(correct(2, json!(7))).unwrap();
    let text = page.call("table_text", json!({ "questions": [rows[2]["question"], rows[1]["question"]] }));
    let lines: Vec<Vec<_>> = text.as_str().unwrap().lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!([lines[1][0], lines[1][2], lines[2][2]], ["c.png", "7", "-4.5"]);
    assert_eq!(lines[2][5], "Unsure: colour, day, Is it round?");

    *page.desktop.chosen.lock() = Some(home.path().join("all.zip"));
    page.call("export_archive", json!({}));
    let (mut other, _home) = toy();
    *other.desktop.chosen.lock() = Some(home.path().join("all.zip"));
    other.call("import_archive", json!({}));
    other.go_to(other.call("chats", json!({ "limit": 1 }))[0]["id"].take());
    let imported = other.table()["rows"].take();
    assert_eq!(
        [cells(&imported[1]), &imported[2]["name"]],
        [cells(&page.table()["rows"][1]), &json!("c.png")]
    );
    // The archive does not say where the unread file was.
    let again = other.rows_after("regenerate", json!({ "message": imported[2]["answer"]["id"] }));
    assert!(again[2]["answer"]["answer"]["error"].as_str().unwrap().contains("imported"));
}

#[test]
fn an_edited_table_is_a_version_and_needs_no_file_again() {
    let (page, home) = toy();
    let folder = page.choose_a_folder(home.path());
    let first = page.fill(columns(), json!("dropped"));
    fs::remove_dir_all(folder).unwrap();
    let second = page.fill(json!([]), json!({ "table": first[1]["question"] }));
    assert_eq!([&second[0]["answer"]["text"], &second[1]["answer"]["text"]], ["It is red.", "It is blue."]);
    assert!(second[2]["answer"]["answer"]["error"].as_str().unwrap().contains("c.png"));
    assert_eq!(page.table()["versions"], json!([first[0]["question"], second[0]["question"]]));
    page.call("show_version", json!({ "message": first[0]["question"] }));
    assert_eq!(page.table()["rows"], first);
}

#[test]
fn a_row_that_is_asked_again_keeps_its_earlier_answer_and_the_chat_its_place() {
    let (page, home) = toy();
    page.choose_a_folder(home.path());
    let before = page.fill(json!([]), json!("dropped"));
    page.ask("Where is it?");
    let chat = page.texts();
    let after = page.rows_after("regenerate", json!({ "message": before[1]["answer"]["id"] }));
    let answers = json!([before[1]["answer"]["id"], after[1]["answer"]["id"]]);
    assert_eq!((&after[1]["answer"]["versions"], page.texts()), (&answers, chat.clone()));
    page.call("show_row_answer", json!({ "answer": answers[0] }));
    assert_eq!((&page.table()["rows"][1]["answer"]["id"], page.texts()), (&answers[0], chat));

    // A follow-up goes under the answer that the table shows.
    page.call("show_version", json!({ "message": before[1]["question"] }));
    page.ask("Where is it?");
    assert_eq!([&page.messages()[1]["id"], &page.table()["rows"][1]["answer"]["id"]], [&answers[0]; 2]);
}

#[test]
fn a_table_stops_at_once_and_goes_on_after_a_restart() {
    let (page, home) = babbler();
    let folder = home.path().join("notes");
    fs::create_dir(&folder).unwrap();
    for number in 0..60 {
        fs::write(folder.join(format!("{number:02}.txt")), format!("Note {number}")).unwrap();
    }
    page.call("ask_about_dropped_folders", json!({}));
    page.app
        .receive(fs::read_dir(&folder).unwrap().map(|file| Incoming::Path(file.unwrap().path())).collect());
    assert_eq!(page.next("manyFiles")["files"], 60);
    page.call("fill_table", json!({ "text": "", "columns": [], "files": "dropped" }));
    page.next("answerGrew");
    page.call("stop", json!({}));
    let rows = page.table()["rows"].take();
    assert_eq!(
        [&rows[59]["answer"]["answer"]["ending"], &rows[59]["file"]],
        [&json!("stopped"), &Value::Null]
    );

    // As a kill leaves it.
    let chat = page.chat.clone();
    page.app.close();
    drop(page);
    let db = rusqlite::Connection::open(Home::at(home.path()).data().join("chats.db")).unwrap();
    db.execute("UPDATE answers SET ending = NULL WHERE message > ?", [rows[49]["answer"]["id"].as_i64()])
        .unwrap();
    let mut page = Page::open(home.path(), home.path().join("babbler").to_str().unwrap());
    page.set(json!({ "answerLimit": 1 }));
    page.go_to(chat);
    let rows = page.rows_after("resume_tables", json!({}));
    assert_eq!(
        [49, 50, 59].map(|row| &rows[row]["answer"]["answer"]["ending"]),
        ["stopped", "length", "length"]
    );
}

#[test]
fn files_that_fit_only_one_at_a_time_suggest_ask_each() {
    let (page, _home) = toy();
    page.set(json!({ "context": 128 }));
    page.await_model();
    for (name, fits_each) in [("red-top.png", false), ("blue-left.png", true)] {
        page.drop_file(fixture("media").join(name));
        assert_eq!(page.call("measure", json!({ "text": QUESTION }))["fitsEach"], fits_each);
    }
}

#[test]
fn a_set_of_columns_is_saved_replaced_and_removed() {
    let (page, _home) = toy();
    let sets_after = |columns: Value| {
        page.call("save_column_set", json!({ "set": { "name": "Receipts", "columns": columns } }));
        page.call("column_sets", json!({}))
    };
    assert_eq!(sets_after(columns())[0]["columns"][3]["kind"], "yesNo");
    let one = json!([{ "name": "a", "kind": "text", "choices": [] }]);
    assert_eq!(sets_after(one.clone()), json!([{ "name": "Receipts", "columns": one }]));
    assert_eq!(sets_after(json!([])), json!([]));
}
