//! Finds the `oneOf`s whose branches no value can fit two of. A grammar can enforce only those.
//!
//! The grammar library looks for them too, but not behind a `$ref`, where Pydantic puts every branch.

use serde_json::Value;

use super::{referred, required, stated_types, values};

/// Every pair is compared.
const MOST_BRANCHES: usize = 256;
const MOST_REFERENCES_IN_A_ROW: usize = 16;

pub(super) enum Exclusive<'a> {
    Always,
    /// If this property, which tells them apart, is present.
    With(&'a str),
}

pub(super) fn exclusive<'a>(root: &'a Value, branches: &'a [Value]) -> Option<Exclusive<'a>> {
    if branches.len() > MOST_BRANCHES {
        return None;
    }
    let branches: Vec<_> = branches.iter().map(|branch| target(root, branch)).collect::<Option<_>>()?;
    if in_pairs(&branches, |a, b| differ(a, b, true)) {
        return Some(Exclusive::Always);
    }
    if !in_pairs(&branches, |a, b| differ(a, b, false)) {
        return None;
    }
    let objects: Vec<_> =
        branches.into_iter().filter(|node| stated_types(node).contains(&"object")).collect();
    let tells_apart = |name: &&String| {
        let tags: Option<Vec<_>> =
            objects.iter().map(|node| target(root, node["properties"].get(name)?)).collect();
        tags.is_some_and(|tags| in_pairs(&tags, |a, b| differ(a, b, true)))
    };
    let tag = objects.first()?["properties"].as_object()?.keys().find(tells_apart)?;
    let is_required = objects.iter().all(|node| required(node).any(|name| name == tag));
    Some(if is_required { Exclusive::Always } else { Exclusive::With(tag) })
}

fn target<'a>(root: &'a Value, mut node: &'a Value) -> Option<&'a Value> {
    for _ in 0..MOST_REFERENCES_IN_A_ROW {
        if node.get("$ref").is_none() {
            return Some(node);
        }
        node = referred(root, node)?;
    }
    None
}

fn in_pairs(nodes: &[&Value], holds: impl Fn(&Value, &Value) -> bool) -> bool {
    nodes.iter().enumerate().all(|(at, a)| nodes[..at].iter().all(|b| holds(a, b)))
}

/// Whether they have no value in common, by their strings or their types. Objects count only `with_objects`.
fn differ(a: &Value, b: &Value, with_objects: bool) -> bool {
    let lists_strings = |node| !values(node).is_empty() && values(node).iter().all(Value::is_string);
    if lists_strings(a) && lists_strings(b) {
        return values(a).iter().all(|value| !values(b).contains(value));
    }
    let types = |node| -> Vec<_> {
        stated_types(node).into_iter().map(|name| if name == "integer" { "number" } else { name }).collect()
    };
    let (a, b) = (types(a), types(b));
    let is_shared = |name: &&str| b.contains(name) && (with_objects || *name != "object");
    !a.is_empty() && !b.is_empty() && !a.iter().any(is_shared)
}
