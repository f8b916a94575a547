//! The switch for the local API.

use std::net::TcpListener;

use super::*;

fn post(url: &Value, body: &Value) -> Option<(u16, Value)> {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let mut response =
        agent.post(format!("{}/chat/completions", url.as_str().unwrap())).send(body.to_string()).ok()?;
    Some((response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader()).unwrap()))
}

fn hello(url: &Value) -> Option<u16> {
    post(url, &json!({ "messages": [{ "role": "user", "content": "Hello!" }] })).map(|(status, _)| status)
}

#[test]
fn the_api_answers_with_the_windows_model_only_while_it_is_switched_on() {
    let (page, _folder) = toy();
    assert_eq!(page.call("api_url", json!({})), Value::Null);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    page.set(json!({ "apiPort": taken.local_addr().unwrap().port() }));
    assert!(page.attempt("api_url", json!({})).unwrap_err().message.contains("Could not listen"));

    page.set(json!({ "apiPort": 0 }));
    let url = page.call("api_url", json!({}));
    assert_eq!(hello(&url), Some(200));
    page.call("unload_model", json!({}));
    assert_eq!(hello(&url), Some(503));
    page.set(json!({}));
    assert_eq!(hello(&url), None);
}

#[test]
fn a_request_loads_the_model_that_it_names_only_with_leave_and_not_under_a_chat() {
    let (page, folder) = babbler();
    let installed = folder.path().join(".lmstudio/models/me/toy");
    fs::create_dir_all(&installed).unwrap();
    for file in fs::read_dir(fixture("checkpoints/toy")).unwrap().flatten() {
        fs::copy(file.path(), installed.join(file.file_name())).unwrap();
    }
    let ask_toy = || {
        let body =
            json!({ "model": "toy", "max_tokens": 1, "messages": [{ "role": "user", "content": "Hello!" }] });
        post(&page.call("api_url", json!({})), &body).unwrap()
    };
    page.set(json!({ "apiPort": 0 }));
    assert_eq!(ask_toy().1["model"], "babbler");

    page.set(json!({ "apiPort": 0, "apiLoadsModels": true }));
    page.call("send", json!({ "text": "Go on" }));
    let (status, refusal) = ask_toy();
    assert!(status == 503 && refusal.to_string().contains("The window is answering"), "{refusal}");
    page.call("stop", json!({}));
    assert_eq!(ask_toy().1["model"], "toy");
    assert_eq!(page.services().models.current().unwrap().name, "toy");
}

#[test]
fn settings_with_a_wrong_origin_are_refused_whole() {
    let (page, _folder) = toy();
    let settings = json!({ "settings": { "apiPort": 0, "apiOrigins": ["*"] } });
    assert_eq!(page.attempt("save_settings", settings).unwrap_err().code, ErrorCode::Invalid);
    assert_eq!(page.call("api_url", json!({})), Value::Null);
}
