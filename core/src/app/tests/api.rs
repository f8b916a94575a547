//! The switch for the local API.

use std::net::TcpListener;

use super::*;

fn hello(url: &Value) -> Option<u16> {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let body = json!({ "messages": [{ "role": "user", "content": "Hello!" }] }).to_string();
    let response = agent.post(format!("{}/chat/completions", url.as_str().unwrap())).send(body);
    response.ok().map(|response| response.status().as_u16())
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
