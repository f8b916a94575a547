//! Reads JSON Schemas, and prepares them for the grammar library.

mod exclusive;
mod narrow;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ptr;

use serde_json::Value;

pub(crate) use self::narrow::{Narrowing, narrow};

/// What a schema says of one value: every subschema that applies to it through `$ref`, `allOf`, `anyOf` or `oneOf`.
pub(crate) struct Shape<'a> {
    root: &'a Value,
    pub nodes: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::gather(root, vec![root])
    }

    fn gather(root: &'a Value, mut unread: Vec<&'a Value>) -> Self {
        let (mut nodes, mut seen) = (Vec::new(), HashSet::new());
        unread.reverse();
        while let Some(node) = unread.pop() {
            if node.is_object() && seen.insert(ptr::from_ref(node)) {
                nodes.push(node);
                for keyword in ["oneOf", "anyOf", "allOf"] {
                    unread.extend(list(node, keyword).iter().rev());
                }
                unread.extend(referred(root, node));
            }
        }
        Self { root, nodes }
    }

    pub fn property(&self, name: &str) -> Self {
        let of = |node: &&'a Value| node["properties"].get(name).or(node.get("additionalProperties"));
        Self::gather(self.root, self.nodes.iter().filter_map(of).collect())
    }

    /// Of any item, whatever its place.
    pub fn items(&self) -> Self {
        let of = |&node: &&'a Value| {
            list(node, "prefixItems").iter().chain(list(node, "items")).chain(node.get("items"))
        };
        Self::gather(self.root, self.nodes.iter().flat_map(of).collect())
    }

    pub fn first(&self, keyword: &str) -> Option<&'a Value> {
        self.nodes.iter().find_map(|node| node.get(keyword))
    }

    /// In the schema's order, each once.
    pub fn property_names(&self) -> Vec<&'a str> {
        let listed = self.nodes.iter().filter_map(|node| node["properties"].as_object());
        distinct(listed.flat_map(|properties| properties.keys()).map(String::as_str))
    }

    /// All that `enum` and `const` name.
    pub fn values(&self) -> Vec<&'a Value> {
        self.nodes.iter().flat_map(|node| values(node)).collect()
    }

    /// Those that it states or implies, in order. None if it may be anything.
    pub fn types(&self) -> Vec<&'a str> {
        let of = |&node: &&'a Value| match stated_types(node) {
            stated if !stated.is_empty() => stated,
            _ if node.get("properties").is_some() => vec!["object"],
            _ if node.get("items").is_some() => vec!["array"],
            _ => values(node).iter().map(type_of).collect(),
        };
        distinct(self.nodes.iter().flat_map(of))
    }
}

/// A value and all that is inside it.
pub(crate) fn descendants(value: &Value) -> impl Iterator<Item = &Value> {
    let mut unread = vec![value];
    std::iter::from_fn(move || {
        let value = unread.pop()?;
        match value {
            Value::Array(items) => unread.extend(items),
            Value::Object(fields) => unread.extend(fields.values()),
            _ => {}
        }
        Some(value)
    })
}

pub(crate) fn required(node: &Value) -> impl Iterator<Item = &str> {
    list(node, "required").iter().filter_map(Value::as_str)
}

pub(crate) fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}

fn list<'a>(node: &'a Value, keyword: &str) -> &'a [Value] {
    node[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn values(node: &Value) -> &[Value] {
    node.get("const").map_or_else(|| list(node, "enum"), std::slice::from_ref)
}

fn stated_types(node: &Value) -> Vec<&str> {
    list(node, "type").iter().chain(node.get("type")).filter_map(Value::as_str).collect()
}

/// What a `$ref` within the same document points to.
fn referred<'a>(root: &'a Value, node: &Value) -> Option<&'a Value> {
    root.pointer(node["$ref"].as_str()?.strip_prefix('#')?)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
