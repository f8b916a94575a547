//! The tools of MCP's own servers that the toy cannot call, through `scripts/check-mcp`.

use super::*;

/// With the server that `npx` finds under this name, and a way to call its tools.
fn with_server(args: &[&str], test: impl FnOnce(&dyn Fn(&str, Value) -> Output)) {
    let (bench, args) = (Bench::new(), [&["--no", "--"], args].concat());
    let cwd = std::env::var("MCP_PACKAGES").unwrap();
    let transport = json!({ "type": "stdio", "command": "npx", "args": args, "cwd": cwd });
    bench.add(json!({ "name": "test", "transport": transport, "secrets": {} }));
    let server = bench.tools.server(&bench.tools.saved()[0]);
    test(&|tool, arguments| {
        let (arguments, name) = (arguments.as_object().unwrap().clone(), ("name".into(), "Ada".into()));
        let fill = |_, _: &Value| Some(Map::from_iter([name.clone()]));
        server.call(tool, arguments, &Cancel::new(), &fill).unwrap().into()
    });
}

#[test]
#[ignore = "it needs the server"]
fn everything() {
    with_server(&["mcp-server-everything"], |call| {
        assert!(call("get-sum", json!({ "a": 2, "b": 3 })).text.contains('5'));
        assert!(call("get-sum", json!({ "a": "two" })).is_error);
        assert!(call("get-tiny-image", json!({})).files[0].starts_with(b"\x89PNG"));
        assert!(
            call("get-structured-content", json!({ "location": "Chicago" })).text.contains("temperature")
        );
        assert!(call("get-resource-links", json!({ "count": 1 })).text.contains("demo://"));
        assert!(!call("trigger-long-running-operation", json!({ "duration": 1, "steps": 2 })).is_error);
        assert!(call("trigger-elicitation-request", json!({})).text.contains("Ada"));
    });
}

#[test]
#[ignore = "it needs the server"]
fn filesystem() {
    let folder = tempfile::tempdir().unwrap();
    let (note, picture) = (folder.path().join("note é.txt"), folder.path().join("sample.png"));
    let bytes = include_bytes!("../../../../assets/sample.png");
    std::fs::write(&picture, bytes).unwrap();
    with_server(&["mcp-server-filesystem", folder.path().to_str().unwrap()], |call| {
        assert!(!call("write_file", json!({ "path": note, "content": "C:\\new" })).is_error);
        assert_eq!(call("read_text_file", json!({ "path": note })).text, "C:\\new");
        assert_eq!(call("read_media_file", json!({ "path": picture })).files, [bytes]);
        assert!(call("read_text_file", json!({ "path": folder.path().join("missing") })).is_error);
    });
}
