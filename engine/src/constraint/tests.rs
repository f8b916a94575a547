use std::sync::LazyLock;

use serde_json::{Value, json};

use super::*;
use crate::Tool;
use crate::prompt::Vocabulary;
use crate::testing::vocabulary;

const SIZE: usize = 768;
static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| vocabulary("edge"));
static GRAMMARS: LazyLock<Grammars> = LazyLock::new(|| Grammars::new(VOCABULARY.token_bytes(SIZE)).unwrap());

/// Whether each token of `answer` is allowed in its turn, and then a stop. `§` is the token that delimits strings.
fn takes(text: Text, calls: Option<Calls>, answer: &str) -> bool {
    let (markers, stop) = (VOCABULARY.thought_markers().unwrap(), VOCABULARY.control("<turn|>").unwrap());
    let mut constraint = Constraint::new(text, calls, Thinking::Allowed(markers), &[stop], SIZE);
    VOCABULARY.encode_marked_up(&answer.replace('§', "<|\"|>")).into_iter().chain([stop]).all(|id| {
        constraint.allowed().unwrap().is_none_or(|allowed| allowed.is_allowed(id))
            && constraint.advance(id).is_ok()
    })
}

fn fits(schema: &Value, answer: &str) -> bool {
    takes(Text::Matching(GRAMMARS.json(schema).unwrap().into()), None, answer)
}

fn calls(parameters: &Value) -> Option<Calls> {
    let markers = VOCABULARY.tool_markers().unwrap();
    let tools = [Tool::new("f", "", parameters.clone()), Tool::new("f2", "", Value::Null)];
    Some(Calls { markers: markers.call, matcher: Some(GRAMMARS.call(&tools, markers.quote).unwrap()) })
}

fn fits_call(parameters: &Value, arguments: &str) -> bool {
    takes(Text::None, calls(parameters), &format!("<|tool_call>call:f{arguments}<tool_call|>"))
}

#[test]
fn what_pydantic_and_zod_emit_is_enforced() {
    let pet = |kind: &str| json!({ "type": "object", "properties": { "kind": { "const": kind }, kind: { "type": "boolean" } } });
    let node = json!({ "type": "object", "properties": { "next": { "anyOf": [{ "$ref": "#" }, { "type": "null" }] } } });
    let pets = json!({
        "$defs": { "Cat": pet("cat"), "Dog": pet("dog") },
        "oneOf": [{ "$ref": "#/$defs/Cat" }, { "$ref": "#/$defs/Dog" }],
    });
    let both = json!({ "allOf": [{ "properties": { "a": {} } }, { "properties": { "b": {} } }] });
    let record =
        json!({ "propertyNames": { "type": "string" }, "additionalProperties": { "type": "integer" } });
    for (schema, good, bad) in [
        (json!({ "type": "integer", "minimum": -3, "exclusiveMaximum": 12 }), "11", "12"),
        (json!({ "type": "string", "pattern": r#"^[^,"]+$"# }), r#""a\\b""#, r#""a\"b""#),
        (json!({ "type": "string", "pattern": r"^[^-\\]+$" }), r#""a+\"b""#, r#""a\\b""#),
        (json!({ "type": ["string", "null"], "minLength": 2, "maxLength": 2 }), r#""é語""#, r#""é""#),
        (json!({ "type": "string", "pattern": r"^\d{2}$", "format": "pin" }), r#""12""#, r#""1a""#),
        (json!({ "type": "string", "format": "date" }), r#""2026-01-31""#, r#""2026-02-31""#),
        (json!({ "items": { "enum": ["a", 1] }, "maxItems": 2 }), r#"["a", 1]"#, "[1,1,1]"),
        (node, r#"{"next": {"next": null}}"#, r#"{"next": {"other": 1}}"#),
        (pets, r#"{"kind":"dog","dog":true}"#, r#"{"kind":"dog","cat":true}"#),
        (both, r#"{"a":1,"b":2}"#, r#"{"a":1,"b":2,"c":3}"#),
        (record, r#"{"any":1}"#, r#"{"any":"1"}"#),
        (json!({ "properties": {}, "minProperties": 1, "type": "object" }), r#"{"a":1}"#, "{}"),
    ] {
        assert!(fits(&schema, good) && !fits(&schema, bad), "{schema}");
    }
}

#[test]
fn what_cannot_be_enforced_is_refused_by_name() {
    let overlapping =
        |name: &str| json!({ "type": "object", "properties": { name: {} }, "required": [name] });
    for (schema, words) in [
        (json!({ "uniqueItems": true }), "uniqueItems"),
        (json!({ "not": { "type": "null" } }), "\"not\""),
        (json!({ "pattern": "^(?!a)" }), "`pattern`"),
        (json!({ "multipleOf": 0.1 }), "`multipleOf`"),
        (json!({ "oneOf": [overlapping("a"), overlapping("b")] }), "`oneOf`"),
        (json!({ "$ref": "#/$defs/missing" }), "missing"),
        (json!({ "$ref": "#" }), "no value"),
        (json!({ "type": "integer", "minimum": 2, "maximum": 1 }), "minimum"),
        (json!({ "enum": vec![0; 30_000] }), "30000"),
        (json!([]), "object"),
    ] {
        let error = GRAMMARS.json(&schema).err().unwrap_or_else(|| panic!("{words}")).to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_long_chain_of_references_does_not_overflow_the_stack() {
    let link = |at: usize| (at.to_string(), json!({ "$ref": format!("#/$defs/{}", at + 1) }));
    let schema = json!({ "$ref": "#/$defs/0", "$defs": (0..3000).map(link).collect::<Value>() });
    assert!(GRAMMARS.json(&schema).is_err());
}

#[test]
fn one_free_thought_may_come_first_and_white_space_is_bounded() {
    let list = json!({ "type": "array" });
    assert!(fits(&list, "<|channel>thought\nNot JSON.<channel|>[\n  1\n]"));
    for answer in [
        "<|channel>thought\nNever closed",
        "<|channel><channel|><|channel><channel|>[]",
        "[1",
        "[] ",
        "[  1]",
        "[\n\n1]",
        "[\"<|think|>\"]",
        &format!("[\n{}1]", " ".repeat(21)),
    ] {
        assert!(!fits(&list, answer), "{answer}");
    }
}

#[test]
fn a_call_is_held_to_its_schema_in_gemmas_own_syntax() {
    let parameters = json!({
        "properties": {
            "text": { "type": "string", "maxLength": 6 },
            "List": { "type": "array", "items": { "properties": { "k y": { "type": "number" } } } },
            "free": { "type": "object" },
        },
        "required": ["text"],
    });
    for good in [
        "{text:§\"\\\n\u{1}é}§}",
        "{List:[{k y:-1.5e10},{},[§a§,1]],text:§§}",
        "{free:{a:{b:[null]},c d:true},text:§a,b:c§}",
    ] {
        assert!(fits_call(&parameters, good), "{good}");
    }
    for bad in [
        "{}",
        "{text:§1234567§}",
        "{text:§123456\n§}",
        "{text:\"a\"}",
        "{text: §a§}",
        "{text:§a§,other:1}",
        "{free:{a :1},text:§§}",
        "{List:[{k y:1e999}],text:§§}",
        "{List:[{k y:12345678901234567890}],text:§§}",
        "{text:§a§",
    ] {
        assert!(!fits_call(&parameters, bad), "{bad}");
    }
    assert!(fits_call(&json!({ "required": ["a:b"] }), "{§a:b§:1}"));
    assert!(fits_call(&json!({ "properties": { "a": { "const": 1e20 } } }), "{a:100000000000000000000}"));
}

#[test]
fn calls_stand_alone_if_they_are_forced_and_otherwise_beside_text_or_in_place_of_json() {
    let (call, none) = ("<|tool_call>call:f2{}<tool_call|>", Value::Null);
    assert!(takes(Text::None, calls(&none), &format!("<|channel>thought\nUnclosed{call}{call}")));
    for answer in ["", "So.", &format!("{call}So."), "<|tool_call>call:g{}<tool_call|>"] {
        assert!(!takes(Text::None, calls(&none), answer), "{answer}");
    }
    assert!(takes(Text::Any, calls(&none), &format!("So.{call}And.")));
    assert!(!takes(Text::Any, calls(&none), "So.<|tool_call>call:f{a:1}<tool_call|>"));
    let json = || Text::Matching(GRAMMARS.json(&json!({ "type": "null" })).unwrap().into());
    assert!(takes(json(), calls(&none), call) && takes(json(), calls(&none), "null"));
}

#[test]
fn a_model_with_no_syntax_calls_in_json() {
    let tools = [Tool::new("f", "", json!({ "properties": { "a": { "type": "integer" } } }))];
    let fits = |answer| takes(Text::Matching(GRAMMARS.call_in_json(&tools).unwrap().into()), None, answer);
    assert!(
        fits(r#"{"name": "f", "arguments": {"a": 1}}"#) && !fits(r#"{"name": "f", "arguments": {"b": 1}}"#)
    );
}
