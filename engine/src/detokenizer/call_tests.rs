//! The slips that real models make in a call, and that other engines' parsers have tripped over.

use serde_json::{Value, json};

use super::*;
use crate::Tool;
use crate::testing::vocabulary;

/// The events of a turn that then stops, with neighbouring texts joined. `§` is the token that delimits strings.
fn read(generated: &str) -> Vec<Value> {
    static VOCABULARY: std::sync::LazyLock<Arc<Vocabulary>> =
        std::sync::LazyLock::new(|| vocabulary("edge").into());
    let typed = json!({ "properties": {
        "text": { "type": "string" }, "count": { "type": "integer" }, "on": { "type": "boolean" },
        "list": { "items": { "anyOf": [{ "type": "number" }, { "type": "null" }] } },
    } });
    let mut tools = ["f", "mcp-1.files:read"].map(|name| Tool::new(name, "", Value::Null)).to_vec();
    tools.push(Tool::new("typed", "", typed));
    let mut detokenizer =
        Detokenizer::after(&[], VOCABULARY.clone()).reading_calls(CallReader::new(tools, false));
    let ids = VOCABULARY.encode_marked_up(&generated.replace('§', "<|\"|>"));
    let mut events: Vec<_> = ids.into_iter().filter_map(|id| detokenizer.push(id)).collect();
    events.extend([detokenizer.finish(), detokenizer.end_call()].into_iter().flatten());
    let mut seen: Vec<Value> = Vec::new();
    for event in events {
        let (kind, text) = match event {
            Event::ToolCall(call) => {
                seen.push(json!([call.name, call.arguments]));
                continue;
            }
            Event::MalformedCall(call) => {
                seen.push(json!(["malformed", call.cause]));
                continue;
            }
            Event::Thought(text) => ("thought", text),
            Event::Text(text) => ("text", text),
            other => panic!("{other:?}"),
        };
        let earlier = seen.pop_if(|last| last[0] == kind).map(|last| last[1].as_str().unwrap().to_owned());
        seen.push(json!([kind, earlier.unwrap_or_default() + &text]));
    }
    seen
}

/// The call is the turn's only event, so no piece of it was sent before it was whole.
#[track_caller]
fn assert_call(call: &str, name: &str, arguments: Value) {
    assert_eq!(read(&format!("<|tool_call>{call}<tool_call|>")), [json!([name, arguments])], "{call}");
}

#[test]
fn no_piece_of_a_delimiter_leaks() {
    assert_call("call:f{a:§<|§,b:§§}", "f", json!({ "a": "<|", "b": "" }));
}

#[test]
fn a_number_is_read_once_it_is_whole() {
    assert_call("call:f{a:108.2,b:-1e-07,c:1e+21}", "f", json!({ "a": 108.2, "b": -1e-7, "c": 1e21 }));
}

#[test]
fn markers_with_nothing_between_them_lose_no_call() {
    assert_eq!(
        read(
            "So.<|tool_call>call:f{a:1}<tool_call|><|tool_call>call:f{}<tool_call|><|tool_call>call:f<tool_call|>"
        ),
        [json!(["text", "So."]), json!(["f", { "a": 1 }]), json!(["f", {}]), json!(["f", {}])]
    );
}

#[test]
fn the_word_call_may_be_missing() {
    assert_call(":f{a:1}", "f", json!({ "a": 1 }));
    assert_call("f{a:1}", "f", json!({ "a": 1 }));
}

#[test]
fn a_call_ends_an_open_thought_and_stray_channel_markers_are_dropped() {
    assert_eq!(
        read(
            "<|channel><|channel>thought\nHm.<|tool_call>call:f{a:<channel|>1}<tool_call|><channel|><channel|>Done."
        ),
        [json!(["thought", "Hm."]), json!(["f", { "a": 1 }]), json!(["text", "Done."])]
    );
}

#[test]
fn keys_may_be_quoted_or_follow_a_space() {
    assert_call("call:f{§a:b§:1, \"c\": 2,\n k y :3,}", "f", json!({ "a:b": 1, "c": 2, "k y": 3 }));
}

#[test]
fn the_label_of_a_thought_does_not_leak() {
    assert_eq!(read("<|channel>thought<channel|>Yes."), [json!(["text", "Yes."])]);
    assert_eq!(read("<|channel>thought\n<|tool_call>call:f{}"), [json!(["f", {}])]);
}

#[test]
fn strings_may_lack_their_delimiters_in_a_list_too() {
    let expected = json!({ "a": "New York", "b": ["x", "http://y", 1], "c": "Oslo" });
    assert_call("call:f{a:New York,b:[x, http://y,1],c:Oslo§}", "f", expected);
}

#[test]
fn a_name_may_hold_punctuation() {
    assert_call("call:mcp-1.files:read{}", "mcp-1.files:read", json!({}));
}

#[test]
fn nested_values_end_at_their_own_brackets() {
    assert_call(
        "call:f{a:{b:{c:§}§},d:[{e:[]}]},g:null}",
        "f",
        json!({ "a": { "b": { "c": "}" }, "d": [{ "e": [] }] }, "g": null }),
    );
}

#[test]
fn a_string_has_no_escapes() {
    assert_call(r#"call:f{a:§C:\new\§,b:§"x\"y"§}"#, "f", json!({ "a": r"C:\new\", "b": r#""x\"y""# }));
}

#[test]
fn a_last_string_or_the_call_itself_may_be_unclosed() {
    assert_call("call:f{a:{b:§echo {x}}}", "f", json!({ "a": { "b": "echo {x}" } }));
    assert_eq!(
        read("<|tool_call>call:f{a:1}<|tool_call>call:f{a:2}"),
        [1, 2].map(|a| json!(["f", { "a": a }]))
    );
}

#[test]
fn strings_may_be_in_single_quotes_or_backticks() {
    assert_call("call:f{a:'it's, so',b:`c:\\n`}", "f", json!({ "a": "it's, so", "b": "c:\\n" }));
}

#[test]
fn extra_closers_are_dropped() {
    assert_call("call:f{a:1}}<tool_call|>", "f", json!({ "a": 1 }));
}

#[test]
fn arguments_may_be_json_in_parentheses() {
    assert_call(
        r#"call:f({"a": "x\n\"y\", z", "b": [true]})"#,
        "f",
        json!({ "a": "x\n\"y\", z", "b": [true] }),
    );
}

#[test]
fn another_models_syntax_is_no_call() {
    let text = r#"<tool_call>{"name": "f", "arguments": {}}</tool_call>"#;
    assert_eq!(read(text), [json!(["text", text])]);
    assert_eq!(read(r#"<|tool_call>{"name": "f"}<tool_call|>"#)[0][0], "malformed");
}

#[test]
fn values_take_the_types_of_their_schema() {
    let expected = json!({ "text": "1.10", "count": 3, "on": true, "list": [2.5, null] });
    assert_call("call:typed{text:1.10,count:§3§,on:True,list:[§2.5§,null]}", "typed", expected);
    assert_call(
        "call:typed{text:§3§,count:2.0,on:§maybe§}",
        "typed",
        json!({ "text": "3", "count": 2, "on": "maybe" }),
    );
}

#[test]
fn a_call_whose_meaning_is_in_doubt_is_not_made() {
    let deep = format!("call:f{{a:{}", "[".repeat(100));
    for (call, cause) in [
        ("call:g{}", "no tool"),
        ("call:f{a:§x,b:§y§}", "should come before"),
        ("call:f{a:§rm -rf /tmp", "not closed"),
        ("call:f{a:1", "it ends"),
        ("call:f{a:}", "a value"),
        ("call:f{a:1}b:2}", "the end"),
        (&deep, "deep"),
    ] {
        let events = read(&format!("<|tool_call>{call}<tool_call|>"));
        assert!(
            events.len() == 1 && events[0][1].as_str().is_some_and(|it| it.contains(cause)),
            "{events:?}"
        );
    }
}
