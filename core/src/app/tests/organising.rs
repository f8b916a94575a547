//! Presets and projects.

use bezel_engine::Request;

use super::*;

impl Page {
    fn next_request(&self) -> Request {
        self.request(self.chat.as_i64().unwrap(), "Hi")
    }

    /// What the model would be shown next, as text to search.
    fn shown(&self) -> String {
        format!("{:?}", self.next_request().messages)
    }

    /// A project with a preset and a document, and a new chat in it.
    fn open_project(&mut self, folder: &Path) -> Value {
        let project = self.call("add_project", json!({ "name": " Thesis\n" }))["id"].take();
        let preset = json!({ "name": "Tutor", "systemPrompt": "Be brief.", "answerLimit": 4 });
        self.app.call("set_preset", json!({ "chat": project, "preset": preset })).unwrap();
        fs::write(folder.join("notes.txt"), "Hello!").unwrap();
        let notes = vec![Incoming::Path(folder.join("notes.txt"))];
        self.app.session.attach(project.as_i64().unwrap(), notes).unwrap();
        self.go_to(self.call("new_chat_in", json!({ "project": project })));
        project
    }

    fn ids_in(&self, project: &Value) -> Vec<Value> {
        let chats = self.call("chats_in", json!({ "project": project, "limit": 9 }));
        chats.as_array().unwrap().iter().map(|chat| chat["id"].clone()).collect()
    }
}

#[test]
fn a_chat_follows_the_settings_until_it_has_a_preset_and_then_keeps_its_own() {
    let (page, folder) = toy();
    page.set(json!({ "systemPrompt": "Of the settings." }));
    assert!(page.shown().contains("Of the settings."));

    let sampling = json!({ "temperature": 0.5, "topK": 3, "topP": 0.75, "presencePenalty": 1.5 });
    let poet = json!({ "name": "Poet", "systemPrompt": "Rhyme.", "think": true, "answerLimit": 7, "sampling": sampling });
    page.call("save_preset", json!({ "preset": poet }));
    page.call("set_preset", json!({ "preset": poet }));
    let changed = json!({ "name": "Bard", "systemPrompt": "Sing." });
    page.call("save_preset", json!({ "preset": changed, "replaces": "Poet" }));
    let refusal = page.attempt("set_preset", json!({ "preset": { "name": "Mute", "answerLimit": 0 } }));
    assert_eq!(refusal.unwrap_err().code, ErrorCode::Invalid);
    let chat = page.chat.clone();
    drop(page);

    let mut page = Page::open(folder.path(), "toy");
    page.go_to(chat);
    let request = page.next_request();
    assert_eq!((request.think, request.max_tokens, request.sampling.unwrap().top_k), (true, Some(7), 3));
    assert_eq!((request.penalties.presence, request.penalties.repetition), (1.5, 1.0));
    assert!(page.shown().contains("Rhyme."));
    assert_eq!(crate::find_preset(&Home::at(folder.path()), "bard").unwrap().system_prompt, "Sing.");
    page.call("set_preset", json!({ "preset": null }));
    assert_eq!(page.next_request().messages.len(), 1);
}

#[test]
fn a_presets_model_is_loaded_to_answer_and_another_can_be_chosen() {
    let (page, _folder) = toy();
    let library = &page.services().library;
    let [toy, edge] = ["toy", "edge"].map(|name| {
        let path = library.add_folder(&fixture("checkpoints").join(name)).unwrap().remove(0);
        library.models().unwrap().into_iter().find(|model| model.path == path).unwrap()
    });
    page.call("set_preset", json!({ "preset": { "name": "Edgy", "model": edge.name, "answerLimit": 1 } }));
    assert_eq!(page.ask("Hi")["answer"]["model"], edge.title);
    page.call("choose_model", json!({ "name": toy.name }));
    assert_eq!(page.ask("Hi")["answer"]["model"], toy.title);

    page.call("set_preset", json!({ "preset": { "name": "Lost", "model": "me/gone" } }));
    assert!(page.attempt("send", json!({ "text": "Hi" })).unwrap_err().message.contains("me/gone"));
}

#[test]
fn a_projects_preset_and_files_stay_when_turns_leave_the_context() {
    let (mut page, folder) = toy();
    page.set(json!({ "context": 256 }));
    page.await_model();
    let project = page.open_project(folder.path());
    while page.call("measure", json!({ "text": "Hi" }))["unseen"] == 0 {
        page.ask(&"Thank you. ".repeat(4));
    }
    assert!(page.shown().contains("notes.txt") && page.shown().contains("Be brief."));

    page.call("move_chats", json!({ "ids": [page.chat], "project": null }));
    assert!(!page.shown().contains("notes.txt") && !page.shown().contains("Be brief."));
    assert_eq!((page.ids_in(&project), page.ids_in(&Value::Null)), (vec![], vec![page.chat.clone()]));
}

#[test]
fn a_project_is_never_taken_for_a_chat_and_its_chats_outlive_it() {
    let (mut page, folder) = toy();
    let (blank, project) = (page.chat.clone(), page.open_project(folder.path()));
    let empty = page.call("add_project", json!({ "name": "empty" }));
    page.ask("Hi");
    let chat = page.chat.clone();
    assert!(page.app.call("send", json!({ "chat": project, "text": "Hi" })).is_err());
    drop(page);

    let page = Page::open(folder.path(), "toy");
    assert_eq!(page.chat, blank);
    assert_eq!(page.call("projects", json!({})), json!([empty, { "id": project, "name": "Thesis" }]));
    let left = page.call("delete_project", json!({ "project": project }));
    assert_eq!(page.ids_in(&Value::Null), std::slice::from_ref(&chat));
    page.app.call("restore_chat", json!({ "chat": project })).unwrap();
    page.call("move_chats", json!({ "ids": left, "project": project }));
    assert_eq!(page.ids_in(&project), std::slice::from_ref(&chat));

    page.call("delete_project", json!({ "project": project }));
    page.app.call("purge_chat", json!({ "chat": project })).unwrap();
    assert_eq!(page.ids_in(&Value::Null), [chat]);
    let mut stored = fs::read_dir(folder.path().join("data/attachments")).unwrap().flatten();
    assert!(stored.all(|entry| entry.path().is_dir()));
}

#[test]
fn presets_and_projects_survive_the_archive() {
    let ((mut here, folder), (there, _folder)) = (toy(), toy());
    here.set(json!({ "systemPrompt": "Of the settings." }));
    here.call("save_preset", json!({ "preset": { "name": "Poet", "systemPrompt": "Rhyme." } }));
    here.call("set_preset", json!({ "preset": { "name": "Own", "answerLimit": 2 } }));
    here.ask("Hi");
    here.call("add_project", json!({ "name": "Empty" }));
    here.open_project(folder.path());
    here.ask("Hi");
    for page in [&here, &there] {
        *page.desktop.chosen.lock() = Some(folder.path().join("chats.zip"));
    }
    let contents = |page: &Page| page.services().chats.store().unwrap().archive().unwrap();

    here.call("export_chats", json!({ "ids": [here.chat] }));
    there.call("import_archive", json!({}));
    assert_eq!((contents(&there).chats.len(), contents(&there).projects.len()), (1, 1));

    here.call("export_archive", json!({}));
    for _ in 0..2 {
        assert_eq!(there.call("import_archive", json!({}))["missingFiles"], json!([]));
        assert_eq!(contents(&there).projects, contents(&here).projects);
        assert!(contents(&there).chats.iter().eq(contents(&here).chats.iter().rev()));
        let names: Vec<_> =
            there.services().settings.get().presets.iter().map(|it| it.name.clone()).collect();
        assert_eq!(names[4..], ["Default (imported)", "Poet"]);
    }
}
