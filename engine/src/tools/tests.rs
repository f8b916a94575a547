use proptest::prelude::*;

use super::parser::{arguments, text_of};
use super::*;
use crate::schema::Shape;
use crate::testing::seeded;

fn declared(parameters: Value) -> String {
    let declaration = text_of(&declarations(&[Tool::new("f", "d", parameters)]).unwrap()[0]);
    declaration.strip_prefix("declaration:f{description:\"d\"").unwrap().to_owned()
}

#[test]
fn a_schema_is_declared_in_the_few_words_that_gemma_knows() {
    assert_eq!(declared(Value::Null), "}");
    assert_eq!(declared(json!({ "properties": {} })), r#",parameters:{type:"OBJECT"}}"#);
    let node = json!({ "properties": { "next": { "$ref": "#/$defs/node" } }, "required": ["next"] });
    for (property, expected) in [
        (json!({ "type": ["string", "null"] }), r#"nullable:true,type:"STRING""#),
        (json!({ "anyOf": [{ "type": "null" }, { "type": "boolean" }] }), r#"nullable:true,type:"BOOLEAN""#),
        (json!({ "anyOf": [{ "const": "a" }, { "const": "b" }] }), r#"enum:["a","b"],type:"STRING""#),
        (json!({ "type": ["number", "string"] }), r#"description:"(or of type: string)",type:"NUMBER""#),
        (
            json!({ "description": "N.", "enum": [1, 2], "minimum": 0, "default": 1 }),
            r#"description:"N. (one of: [1,2], minimum: 0, default: 1)",type:"INTEGER""#,
        ),
        (json!({ "type": "object", "additionalProperties": false }), r#"properties:{},type:"OBJECT""#),
        (json!({ "items": { "type": "string" } }), r#"items:{type:"STRING"},type:"ARRAY""#),
        (
            json!({ "$ref": "#/$defs/node" }),
            r#"properties:{next:{properties:{},type:"OBJECT"}},required:["next"],type:"OBJECT""#,
        ),
    ] {
        let got = declared(json!({ "$defs": { "node": node }, "properties": { "type": property } }));
        assert_eq!(got, format!(r#",parameters:{{properties:{{type:{{{expected}}}}},type:"OBJECT"}}}}"#));
    }
}

#[test]
fn references_that_double_at_each_level_are_refused() {
    let level = |at: usize| {
        let next = json!({ "$ref": format!("#/$defs/{}", at + 1), "description": "d".repeat(5000) });
        (at.to_string(), json!({ "properties": { "a": next, "b": next } }))
    };
    let parameters = json!({ "$ref": "#/$defs/0", "$defs": (0..30).map(level).collect::<Value>() });
    let error = declarations(&[Tool::new("f", "", parameters)]).unwrap_err().to_string();
    assert!(error.contains("the tool f") && error.contains("too long"), "{error}");
}

#[test]
fn tools_that_cannot_be_called_are_refused_by_name() {
    let tool = |name: &str| Tool::new(name, "", Value::Null);
    for (tools, choice, words) in [
        (vec![tool("a b")], ToolChoice::Auto, "a b: a name"),
        (vec![tool("a"), tool("a")], ToolChoice::None, "twice"),
        (vec![Tool::new("a", "", json!({ "type": "string" }))], ToolChoice::Auto, "of an object"),
        (vec![], ToolChoice::Required, "no tool"),
        (vec![tool("a")], ToolChoice::Named("b".into()), "b is not declared"),
    ] {
        let error = choice.callable(&tools).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn values_are_written_as_googles_template_writes_them() {
    let values = json!({ "b": 1.0, "A": 1e21, "c": 1e-7, "d": "\\n", "e": null, "f": [], "g": { "k y": -3 }, "Z": true });
    assert_eq!(
        text_of(&spell("call", "f", values.as_object().unwrap())),
        r#"call:f{A:1e+21,b:1.0,c:1e-07,d:"\n",e:null,f:[],g:{k y:-3},Z:true}"#
    );
}

fn any_fields() -> impl Strategy<Value = Map<String, Value>> {
    const TEXT: &str = r#"[a1 :,{}\[\]"'`\\\né]{0,5}"#;
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-999..999, -9..9)
            .prop_map(|(digits, power)| json!(format!("{digits}e{power}").parse::<f64>().unwrap())),
        TEXT.prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(3, 20, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((TEXT, inner), 0..3).prop_map(Value::from_iter),
        ]
    });
    prop::collection::vec((TEXT, value), 0..4).prop_map(Map::from_iter)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_is_written_is_read_back_and_no_cut_of_it_panics(fields in any_fields()) {
        let (symbols, shape) = (&spell("", "", &fields)[1..], Shape::of(&Value::Null));
        prop_assert_eq!(arguments(symbols, &shape), Ok(fields));
        for cut in 0..symbols.len() {
            let _ = (arguments(&symbols[..cut], &shape), arguments(&[&symbols[..1], &symbols[cut..]].concat(), &shape));
        }
    }
}
