//! A tool as Gemma 4 was trained to read one: with one type for each value, and no references.

use std::collections::HashSet;
use std::ptr;

use serde_json::{Map, Value};

use super::{MAX_DEPTH, Symbol, Tool, spell};
use crate::error::Result;
use crate::schema::{Shape, distinct, required};

/// The syntax has no place for these, so they are said in the description.
const HINTS: [&str; 12] = [
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "default",
];

/// More than any context holds. References that are written out can double at each level.
const MOST_BYTES: usize = 4 << 20;
/// About what a subschema takes besides its texts.
const NODE_BYTES: usize = 32;

type Fields = Map<String, Value>;

pub(crate) fn declarations(tools: &[Tool]) -> Result<Vec<Vec<Symbol>>> {
    let mut normaliser = Normaliser { bytes_left: MOST_BYTES, enclosing: Vec::new() };
    let declare = |tool: &Tool| {
        let mut fields = Fields::from_iter([("description".into(), tool.description.as_str().into())]);
        if tool.parameters.as_object().is_some_and(|keywords| !keywords.is_empty()) {
            let mut parameters = Fields::from_iter([("type".into(), "OBJECT".into())]);
            normaliser.add_properties(&Shape::of(&tool.parameters), &mut parameters).ok_or_else(|| {
                tool.error("with their references written out, the parameters are too long")
            })?;
            parameters.retain(|_, value| value.as_object().is_none_or(|properties| !properties.is_empty()));
            fields.insert("parameters".into(), parameters.into());
        }
        Ok(spell("declaration", &tool.name, &fields))
    };
    tools.iter().map(declare).collect()
}

/// Its methods give `None` once the bytes have run out.
struct Normaliser {
    bytes_left: usize,
    /// The subschemas of the values around the one in hand, at which a recursive schema is cut off.
    enclosing: Vec<HashSet<*const Value>>,
}

impl Normaliser {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }

    fn value(&mut self, shape: &Shape) -> Option<Fields> {
        let (mut types, mut values) = (shape.types(), shape.values());
        let is_nullable = types.contains(&"null") || shape.first("nullable").is_some_and(|it| it == true);
        types.retain(|&name| name != "null");
        values.retain(|value| !value.is_null());
        let (&kind, other_types) = types.split_first().unwrap_or((&"string", &[]));
        let has_enum = kind == "string" && values.iter().all(|value| value.is_string());

        let mut fields = Fields::from_iter([("type".into(), kind.to_uppercase().into())]);
        let mut hints = Vec::new();
        if !other_types.is_empty() {
            hints.push(format!("or of type: {}", other_types.join(", ")));
        }
        if !values.is_empty() {
            let values: Value = values.into_iter().cloned().collect();
            if has_enum {
                self.spend(values.to_string().len())?;
                fields.insert("enum".into(), values);
            } else {
                hints.push(format!("one of: {values}"));
            }
        }
        let description = description(shape, hints);
        self.spend(description.len() + NODE_BYTES * shape.nodes.len().max(1))?;
        if !description.is_empty() {
            fields.insert("description".into(), description.into());
        }
        if is_nullable {
            fields.insert("nullable".into(), true.into());
        }
        match kind {
            "object" => self.add_properties(shape, &mut fields)?,
            "array" => self.add_items(shape, &mut fields)?,
            _ => {}
        }
        Some(fields)
    }

    /// Gives false if there is no going deeper.
    fn enter(&mut self, shape: &Shape) -> bool {
        let nodes: HashSet<_> = shape.nodes.iter().copied().map(ptr::from_ref).collect();
        let may_enter =
            self.enclosing.len() < MAX_DEPTH && self.enclosing.iter().all(|outer| outer.is_disjoint(&nodes));
        if may_enter {
            self.enclosing.push(nodes);
        }
        may_enter
    }

    fn add_items(&mut self, shape: &Shape, fields: &mut Fields) -> Option<()> {
        let items = shape.items();
        if !items.nodes.is_empty() && self.enter(shape) {
            fields.insert("items".into(), self.value(&items)?.into());
            self.enclosing.pop();
        }
        Some(())
    }

    fn add_properties(&mut self, shape: &Shape, fields: &mut Fields) -> Option<()> {
        let mut properties = Fields::new();
        if self.enter(shape) {
            for name in shape.property_names() {
                self.spend(name.len() + shape.nodes.len())?;
                properties.insert(name.into(), self.value(&shape.property(name))?.into());
            }
            self.enclosing.pop();
            let names = required_names(shape);
            self.spend(names.iter().map(|name| name.len() + 1).sum())?;
            if !names.is_empty() {
                fields.insert("required".into(), names.into());
            }
        }
        fields.insert("properties".into(), properties.into());
        Some(())
    }
}

fn description(shape: &Shape, mut hints: Vec<String>) -> String {
    for keyword in HINTS {
        if let Some(value) = shape.first(keyword).filter(|value| !value.is_null()) {
            hints.push(format!("{keyword}: {value}"));
        }
    }
    let given = shape.first("description").and_then(Value::as_str).unwrap_or_default();
    if hints.is_empty() {
        given.to_owned()
    } else {
        format!("{given} ({})", hints.join(", ")).trim().to_owned()
    }
}

/// Of alternatives, only those that all of them require.
fn required_names<'a>(shape: &Shape<'a>) -> Vec<&'a str> {
    let mut names = distinct(shape.nodes.iter().flat_map(|node| required(node)));
    if shape.first("allOf").is_none() {
        for node in shape.nodes.iter().filter(|node| node.get("properties").is_some()) {
            let own: HashSet<_> = required(node).collect();
            names.retain(|name| own.contains(name));
        }
    }
    names
}
