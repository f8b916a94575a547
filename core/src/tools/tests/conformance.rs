//! The client that MCP's conformance suite runs, through `scripts/check-mcp`.

use std::env;

use super::*;

/// Calls what the scenario asks for, or else every tool, as a user who allows all and leaves forms as they are.
#[test]
#[ignore = "the conformance suite starts it"]
fn client() {
    let bench = Bench::new();
    let transport = json!({ "type": "http", "url": env::var("MCP_SERVER_URL").unwrap() });
    let shown = bench.add(json!({ "name": "test", "transport": transport, "secrets": {} }));
    assert_eq!(shown["state"]["kind"], "running", "{shown}");

    let server = bench.tools.server(&bench.tools.saved()[0]);
    let tools = server.tools();
    let context = env::var("MCP_CONFORMANCE_CONTEXT").map_or(Value::Null, |json| json.parse().unwrap());
    let every_tool = tools.iter().map(|tool| {
        let arguments = match &*tool.name {
            "add_numbers" => json!({ "a": 2, "b": 3 }),
            name if name.ends_with("echo") => json!({ "schema": tools[0].input_schema }),
            _ => json!({}),
        };
        json!({ "name": tool.name, "arguments": arguments })
    });
    for call in context["toolCalls"].as_array().cloned().unwrap_or_else(|| every_tool.collect()) {
        let arguments = call["arguments"].as_object().unwrap().clone();
        let outcome =
            server.call(call["name"].as_str().unwrap(), arguments, &Cancel::new(), &|_, _| Some(Map::new()));
        println!("{call}: {outcome:?}");
    }
}
