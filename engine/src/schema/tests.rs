use serde_json::json;

use super::*;

fn closed(schema: Value) -> Value {
    narrow(&schema, Narrowing { closes_objects: true, sorts_properties: false }).unwrap()
}

#[test]
fn an_object_is_closed_unless_it_asks_for_more() {
    assert_eq!(
        closed(json!({ "properties": { "format": { "format": "path" } }, "required": ["b"] })),
        json!({ "properties": { "format": {}, "b": true }, "required": ["b"], "additionalProperties": false })
    );
    for open in [
        json!({ "type": "object" }),
        json!({ "properties": {}, "additionalProperties": true }),
        json!({ "const": { "properties": {} } }),
    ] {
        assert_eq!(closed(open.clone()), open);
    }
}

#[test]
fn a_composite_is_closed_as_a_whole_and_its_parts_wherever_they_stand_alone() {
    let base = json!({ "$ref": "#/$defs/base" });
    let schema = closed(json!({
        "$defs": { "base": { "properties": { "a": {} } } },
        "prefixItems": [{ "allOf": [base, { "properties": { "b": {} } }] }, base],
    }));
    assert_eq!(schema["$defs"]["base"], json!({ "properties": { "a": {} } }));
    let [both, alone] = [0, 1].map(|at| &schema["prefixItems"][at]);
    assert_eq!(both["properties"], json!({ "a": true, "b": true }));
    assert_eq!(alone["properties"], json!({ "a": true }));
    assert!(both["additionalProperties"] == false && alone["additionalProperties"] == false);
}

#[test]
fn one_of_becomes_any_of_only_if_no_value_fits_two_branches() {
    let pet = |kind: &str| json!({ "type": "object", "properties": { "kind": { "const": kind } } });
    let tagged =
        closed(json!({ "$defs": { "cat": pet("cat") }, "oneOf": [{ "$ref": "#/$defs/cat" }, pet("dog")] }));
    assert!(tagged["anyOf"].is_array() && tagged["required"] == json!(["kind"]), "{tagged}");
    for (branches, is_exclusive) in [
        (json!([{ "type": "string" }, { "type": ["null", "number"] }]), true),
        (json!([{ "enum": ["a", "b"] }, { "const": "c" }]), true),
        (json!([{ "enum": ["a", "b"] }, { "const": "b" }]), false),
        (json!([{ "type": "integer" }, { "type": "number" }]), false),
        (json!([{ "type": "string" }, {}]), false),
        (json!([pet("cat"), pet("cat")]), false),
        (json!([{ "$ref": "#/oneOf/0" }, { "type": "null" }]), false),
    ] {
        assert_eq!(closed(json!({ "oneOf": branches })).get("anyOf").is_some(), is_exclusive, "{branches}");
    }
}
