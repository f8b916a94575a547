//! Rewrites a schema as one that the grammar library takes, and that allows no value which the first does not.

use std::collections::HashSet;
use std::ptr;

use serde_json::{Map, Value, json};

use super::exclusive::{Exclusive, exclusive};
use super::{Shape, descendants, list, referred, required};

/// Any other `format` only describes a value, as validators take it to.
const ENFORCED_FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];

#[derive(Clone, Copy)]
pub(crate) struct Narrowing {
    /// An object that lists its properties gets no other keys, unless it asks for them.
    pub closes_objects: bool,
    /// Properties come in the order in which Gemma writes a call's, and not in the schema's.
    pub sorts_properties: bool,
}

/// An error names what cannot be enforced.
pub(crate) fn narrow(root: &Value, narrowing: Narrowing) -> Result<Value, String> {
    let mut parts = HashSet::new();
    for node in descendants(root).filter(|node| is_composite(node)) {
        parts.extend(Shape::gather(root, vec![node]).nodes.into_iter().skip(1).map(ptr::from_ref));
    }
    Narrower { root, narrowing, parts }.schema(root)
}

/// Whether several subschemas may each give it some of its properties.
fn is_composite(node: &Value) -> bool {
    let sources = ["properties", "$ref", "anyOf", "oneOf"].iter().filter(|name| node.get(name).is_some());
    sources.count() + list(node, "allOf").len() > 1
}

struct Narrower<'a> {
    root: &'a Value,
    narrowing: Narrowing,
    /// The subschemas of composites. One that was closed by itself would shut out the others' properties.
    parts: HashSet<*const Value>,
}

impl Narrower<'_> {
    fn schema(&self, node: &Value) -> Result<Value, String> {
        let given = match node {
            Value::Object(given) => given,
            Value::Array(nodes) => return nodes.iter().map(|node| self.schema(node)).collect(),
            _ => return Ok(node.clone()),
        };
        let mut keywords = Map::new();
        for (keyword, value) in given {
            let value = match (keyword.as_str(), value) {
                ("format", Value::String(format)) if !ENFORCED_FORMATS.contains(&format.as_str()) => continue,
                ("uniqueItems", Value::Bool(false)) => continue,
                ("propertyNames", _) if *value == json!({ "type": "string" }) => continue,
                ("multipleOf", Value::Number(step)) if !step.as_f64().is_some_and(is_exact_in_binary) => {
                    return Err(format!(
                        "`multipleOf` {step} has multiples that validators reject by rounding"
                    ));
                }
                ("pattern", Value::String(pattern)) => without_nul(pattern).into(),
                ("const" | "enum" | "default" | "examples", _) => value.clone(),
                ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                    let each = named.iter().map(|(name, node)| Ok((name.clone(), self.schema(node)?)));
                    each.collect::<Result<Map<_, _>, String>>()?.into()
                }
                _ => self.schema(value)?,
            };
            keywords.insert(keyword.clone(), value);
        }
        self.relax_one_of(node, &mut keywords);
        if self.narrowing.closes_objects {
            self.close(node, &mut keywords);
        }
        if self.narrowing.sorts_properties
            && let Some(Value::Object(properties)) = keywords.get_mut("properties")
        {
            let mut sorted: Vec<_> = std::mem::take(properties).into_iter().collect();
            sorted.sort_by_cached_key(|(name, _)| name.to_lowercase());
            properties.extend(sorted);
        }
        Ok(keywords.into())
    }

    fn relax_one_of(&self, node: &Value, keywords: &mut Map<String, Value>) {
        if node.get("anyOf").is_none()
            && let Some(exclusive) = exclusive(self.root, list(node, "oneOf"))
            && let Some(branches) = keywords.shift_remove("oneOf")
        {
            keywords.insert("anyOf".into(), branches);
            if let Exclusive::With(tag) = exclusive {
                keywords.insert("required".into(), required(node).chain([tag]).collect());
            }
        }
    }

    fn close(&self, node: &Value, keywords: &mut Map<String, Value>) {
        let is_part = |node| self.parts.contains(&ptr::from_ref(node));
        let only_source = referred(self.root, node).or(list(node, "allOf").first());
        let is_whole =
            node.get("properties").is_some() || is_composite(node) || only_source.is_some_and(is_part);
        if !is_whole || is_part(node) {
            return;
        }
        let shape = Shape::gather(self.root, vec![node]);
        let asks_for_more = |other: &&Value| {
            other.get("additionalProperties").is_some_and(|more| more != false)
                || is_composite(node) && other.get("patternProperties").is_some()
        };
        if shape.first("properties").is_none()
            || node.get("additionalProperties").is_some()
            || shape.nodes.iter().any(asks_for_more)
        {
            return;
        }
        if let Value::Object(properties) = keywords.entry("properties").or_insert(json!({})) {
            let demanded = shape.nodes.iter().flat_map(|node| required(node));
            for name in shape.property_names().into_iter().chain(demanded) {
                properties.entry(name).or_insert(true.into());
            }
            keywords.insert("additionalProperties".into(), false.into());
        }
    }
}

/// Takes NUL out of each negated class. The library lets `\"` and `\\` into a class that has every control character.
fn without_nul(pattern: &str) -> String {
    let (mut narrowed, mut characters) = (String::new(), pattern.chars().peekable());
    while let Some(character) = characters.next() {
        narrowed.push(character);
        if character == '\\' {
            narrowed.extend(characters.next());
        } else if character == '[' && characters.next_if_eq(&'^').is_some() {
            narrowed += match characters.peek() {
                Some(']') => "^",
                Some('-') => r"^\x00\",
                _ => r"^\x00",
            };
        }
    }
    narrowed
}

/// As 3 and 0.25 are, and 0.1 is not.
fn is_exact_in_binary(step: f64) -> bool {
    (step * 1024.0).fract() == 0.0
}
