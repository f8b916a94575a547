//! Reading a package's XML, and editing it in place. Names are matched without their namespaces.

use std::ops::Range;

use roxmltree::{Document, Node, ParsingOptions};

use crate::decoders::structured::markdown::Script;
use crate::error::Cause;

/// As many as anydoc takes in one part.
const MAX_NODES: u32 = 2_000_000;

pub(super) fn parse(text: &str) -> Result<Document<'_>, Cause> {
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text.trim_end_matches('\0'), options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => Cause::TooManyElements,
        error => Cause::damaged(error),
    })
}

/// At any depth.
pub(super) fn all<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |it| it.has_tag_name(name))
}

/// Follows a path of children.
pub(super) fn child<'a, 'i>(node: Node<'a, 'i>, path: &[&str]) -> Option<Node<'a, 'i>> {
    path.iter().try_fold(node, |node, &name| node.children().find(|it| it.has_tag_name(name)))
}

pub(super) fn is_true(node: Node, attribute: &str) -> bool {
    matches!(node.attribute(attribute), Some("1" | "true"))
}

/// `r:id`, which may stand beside a plain `id`.
pub(super) fn relationship_id<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attributes().find(|it| it.name() == "id" && it.namespace().is_some()).map(|it| it.value())
}

/// The text of Office's runs, with a space between paragraphs.
pub(super) fn run_text(node: Node) -> String {
    let piece = |it: Node<'_, '_>| match it.tag_name().name() {
        "t" if !it.parent().is_some_and(|parent| parent.has_tag_name("rPh")) => it.text().map(String::from),
        "p" | "br" | "tab" => Some(" ".into()),
        _ => None,
    };
    node.descendants().filter_map(piece).collect::<String>().trim().into()
}

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// An edit inside what another replaces has no effect.
#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn replace(&mut self, node: Node, xml: impl Into<String>) {
        self.0.push((node.range(), xml.into()));
    }

    pub fn insert(&mut self, at: usize, xml: impl Into<String>) {
        self.0.push((at..at, xml.into()));
    }

    /// Raises or lowers the text directly in `node`.
    pub fn shift(&mut self, node: Node, script: Script) {
        for text in node.children().filter(Node::is_text) {
            if let Some(shifted) = text.text().and_then(|it| script.apply(it)) {
                self.replace(text, shifted);
            }
        }
    }

    /// Gives `None` if there are none.
    pub fn apply(mut self, source: &str) -> Option<String> {
        self.0.first()?;
        self.0.sort_by_key(|(range, _)| (range.start, !range.is_empty()));
        let (mut edited, mut done) = (String::with_capacity(source.len()), 0);
        for (range, xml) in &self.0 {
            if range.start >= done {
                edited.extend([&source[done..range.start], xml]);
                done = range.end;
            }
        }
        Some(edited + &source[done..])
    }
}
