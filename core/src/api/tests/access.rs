//! Who may call.

use super::*;

#[test]
fn a_page_from_elsewhere_is_turned_away() {
    let server = serve("toy");
    for (header, value, status) in [
        ("host", "localhost:1", 200),
        ("host", "[::1]", 200),
        ("host", "rebound.example", 403),
        ("host", "localhost.example", 403),
        ("origin", "https://site.example", 403),
        ("origin", "http://127.0.0.1.example", 403),
        ("origin", "null", 403),
        ("origin", "http://localhost:5173", 200),
    ] {
        let response = server.request("/v1/models", &[(header, value)], "");
        assert_eq!(response.status(), status, "{header}: {value}");
        let may_read = response.headers().get("access-control-allow-origin").is_some();
        assert_eq!(may_read, header == "origin" && status == 200);
    }
}

#[test]
fn any_address_but_loopback_needs_a_key_which_is_then_checked() {
    let refused = Listener::bind((Ipv4Addr::UNSPECIFIED, 0).into(), None).err().unwrap();
    assert!(refused.message.contains("needs an API key"));
    assert!(Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), Some("")).is_err());

    let server = bind(Some("sesame")).serve("toy", load("toy", None)).unwrap();
    for (value, status) in [("", 401), ("Bearer sesam", 401), ("sesame", 401), ("bearer sesame", 200)] {
        assert_eq!(server.request("/v1/models", &[("authorization", value)], "").status(), status, "{value}");
    }
}

#[test]
fn a_local_page_may_ask_leave_without_the_key_and_may_read_a_refusal() {
    let server = bind(Some("sesame")).serve("toy", load("toy", None)).unwrap();
    let preflight = |origin| {
        let mut stream = TcpStream::connect(server.address).unwrap();
        let headers =
            format!("host: localhost\r\norigin: {origin}\r\naccess-control-request-headers: authorization");
        write!(stream, "OPTIONS {COMPLETIONS} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        BufReader::new(stream)
            .lines()
            .map(|line| line.unwrap())
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
    };
    let allowed = preflight("http://localhost:5173");
    for line in [
        "HTTP/1.1 204 No Content",
        "access-control-allow-origin: http://localhost:5173",
        "access-control-allow-headers: authorization",
    ] {
        assert!(allowed.iter().any(|sent| sent == line), "{allowed:?}");
    }
    let refused = preflight("https://site.example");
    assert!(refused[0].contains("403") && !refused.concat().contains("access-control"), "{refused:?}");

    let response = server.request("/v1/models", &[("origin", "http://localhost:5173")], "");
    assert!(response.status() == 401 && response.headers().contains_key("access-control-allow-origin"));
}

#[test]
fn listed_origins_and_hosts_are_let_in_and_no_others() {
    let origins =
        ["HTTPS://App.example:443/", "chrome-extension://abc", "moz-extension://*"].map(String::from);
    let listener = bind(None).allowing(&origins, &["Host.docker.internal".into()]).unwrap();
    let server = listener.serve("toy", load("toy", None)).unwrap();
    for (header, value, status) in [
        ("origin", "https://app.example", 200),
        ("origin", "http://app.example", 403),
        ("origin", "https://app.example:8443", 403),
        ("origin", "https://app.example.test", 403),
        ("origin", "chrome-extension://abc", 200),
        ("origin", "chrome-extension://abd", 403),
        ("origin", "moz-extension://1234-5678", 200),
        ("origin", "http://host.docker.internal", 403),
        ("origin", "http://localhost:5173", 200),
        ("origin", "null", 403),
        ("host", "host.docker.internal:8642", 200),
        ("host", "app.example", 403),
    ] {
        let response = server.request("/v1/models", &[(header, value)], "");
        assert_eq!(response.status(), status, "{header}: {value}");
        let reader = response.headers().get("access-control-allow-origin");
        assert_eq!(reader.is_some_and(|reader| reader == value), header == "origin" && status == 200);
    }

    let mut stream = TcpStream::connect(server.address).unwrap();
    let asked = "access-control-request-method: POST\r\naccess-control-request-private-network: true";
    write!(
        stream,
        "OPTIONS /v1/messages HTTP/1.1\r\nhost: localhost\r\norigin: https://app.example\r\n{asked}\r\n\r\n"
    )
    .unwrap();
    let lines = BufReader::new(stream).lines().map(|line| line.unwrap()).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    for words in
        ["204", "allow-origin: https://app.example", "allow-methods: POST", "allow-private-network: true"]
    {
        assert!(head.contains(words), "{head}");
    }
}

#[test]
fn what_is_no_origin_or_no_host_is_named() {
    for origin in
        ["*", "https://*", "https://*.example", "null", "app.example", "https://app.example/page", "https://"]
    {
        let refusal = bind(None).allowing(&[origin.into()], &[]).err().expect(origin);
        assert!(refusal.message.contains(&format!("“{origin}” is not an origin")));
    }
    for host in ["*", "", "box:8642", "http://box", "a b"] {
        assert!(bind(None).allowing(&[], &[host.into()]).err().expect(host).message.contains("not a host"));
    }
}

#[test]
fn anthropics_header_carries_the_key_too_and_its_routes_refuse_in_its_shape() {
    let server = bind(Some("sesame")).serve("toy", load("toy", None)).unwrap();
    let headers = [("x-api-key", "sesame"), ("authorization", "Bearer another")];
    assert_eq!(server.request("/v1/models", &headers, "").status(), 200);
    for (path, header, kind) in [
        ("/v1/messages", ("x-api-key", "sesam"), "authentication_error"),
        ("/v1/models", ("anthropic-version", "2023-06-01"), "authentication_error"),
        ("/v1/messages", ("origin", "https://site.example"), "permission_error"),
        ("/v1/messages/batches", ("x-api-key", "sesame"), "not_found_error"),
    ] {
        let reply: Value = serde_json::from_str(server.request(path, &[header], "").body()).unwrap();
        assert_eq!((&reply["type"], &reply["error"]["type"]), (&json!("error"), &json!(kind)));
    }
}
