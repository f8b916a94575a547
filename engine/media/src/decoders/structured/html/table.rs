//! HTML's tables. htmd's own handler wants a head, drops the heads of rows, and knows no spans.

use std::iter::successors;

use htmd::element_handler::{Context, Element, HandlerResult, Handlers};
use htmd::node::Node;

use crate::decoders::structured::markdown;

/// No table that is meant to be read has a wider cell.
const MAX_COLUMN_SPAN: usize = 100;

pub(super) fn convert(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let table = element.node;
    let content = |node: &Node| handlers.walk_children_content(node, Context::BLOCK).trim().to_owned();
    let mut paragraphs: Vec<String> = children(table, &["caption"]).iter().map(content).collect();
    let groups = children(table, &["thead", "tbody", "tfoot"]);
    let rows = groups.iter().flat_map(|group| children(group, &["tr"]));
    let rows: Vec<Vec<Node>> = rows.map(|row| children(&row, &["td", "th"])).collect();
    if is_layout(table, &rows) {
        paragraphs.extend(rows.iter().flatten().map(content));
    } else {
        paragraphs.push(markdown::table(&grid(&rows, content)));
    }
    Some(format!("\n\n{}\n\n", paragraphs.join("\n\n")).into())
}

/// Emails and old pages place their text with tables.
fn is_layout(table: &Node, rows: &[Vec<Node>]) -> bool {
    let is_structure = |node: &Node| matches!(node.tag_name(), Some("table" | "h1" | "h2" | "h3" | "pre"));
    let has_head = rows.iter().flatten().any(|cell| cell.tag_name() == Some("th"));
    rows.iter().all(|row| row.len() < 2)
        || rows.len() < 2 && table.attr("role").is_some()
        || !has_head && rows.iter().flatten().any(|cell| cell.find(is_structure).is_some())
}

/// A cell that spans several places stands in the first.
fn grid(rows: &[Vec<Node>], content: impl Fn(&Node) -> String) -> Vec<Vec<String>> {
    let span =
        |cell: &Node, name| cell.attr(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1usize).max(1);
    // For each column, the first row that no cell from above covers.
    let mut free_from: Vec<usize> = Vec::new();
    let mut grid = Vec::new();
    for (index, cells) in rows.iter().enumerate() {
        let mut row = Vec::new();
        for cell in cells {
            while free_from.get(row.len()).is_some_and(|&free| free > index) {
                row.push(String::new());
            }
            let columns = row.len()..row.len() + span(cell, "colspan").min(MAX_COLUMN_SPAN);
            row.push(content(cell));
            row.resize(columns.end, String::new());
            free_from.resize(free_from.len().max(columns.end), 0);
            free_from[columns].fill(index.saturating_add(span(cell, "rowspan")));
        }
        grid.push(row);
    }
    grid
}

fn children<'a>(node: &Node<'a>, tags: &[&str]) -> Vec<Node<'a>> {
    let is_wanted = |child: &Node| child.tag_name().is_some_and(|tag| tags.contains(&tag));
    successors(node.first_child(), Node::next_sibling).filter(is_wanted).collect()
}
