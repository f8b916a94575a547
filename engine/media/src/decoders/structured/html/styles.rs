//! The little of CSS that changes what a text says: word processors export superscripts as styled spans.

use std::collections::HashMap;

use htmd::node::Node;

use crate::decoders::structured::markdown::Script;

#[derive(Default)]
pub(super) struct Styles {
    by_class: HashMap<String, Script>,
}

impl Styles {
    pub fn add(&mut self, sheet: &str) {
        for (selectors, declarations) in sheet.split('}').filter_map(|rule| rule.rsplit_once('{')) {
            let Some(script) = declared_script(declarations) else { continue };
            let classes = selectors.split(',').filter_map(|selector| selector.rsplit_once('.'));
            self.by_class.extend(classes.map(|(_, class)| (class.trim().to_owned(), script)));
        }
    }

    pub fn script(&self, node: &Node) -> Option<Script> {
        match node.tag_name()? {
            "sup" => Some(Script::Super),
            "sub" => Some(Script::Sub),
            _ => node.attr("style").and_then(|style| declared_script(&style)).or_else(|| {
                node.attr("class")?.split_whitespace().find_map(|class| self.by_class.get(class).copied())
            }),
        }
    }
}

fn declared_script(declarations: &str) -> Option<Script> {
    let value = |name: &str| {
        let mut pairs = declarations.split(';').filter_map(|it| it.split_once(':'));
        pairs.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim())
    };
    // LibreOffice moves smaller letters up or down.
    let is_moved = || value("font-size").starts_with("0.") && value("position") == "relative";
    match value("vertical-align") {
        "super" => Some(Script::Super),
        "sub" => Some(Script::Sub),
        "baseline" if is_moved() => {
            Some(if value("top").starts_with('-') { Script::Super } else { Script::Sub })
        }
        _ => None,
    }
}
