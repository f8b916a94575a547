//! OpenDocument's spreadsheets. Their cells hold what is shown, and anydoc gives hidden ones too.

use std::ops::Range;

use anydoc::Format;
use roxmltree::Node;

use super::package::Package;
use super::sheets::{self, Sheet};
use super::{odf, xml};
use crate::decoders::structured::Writer;
use crate::error::Cause;

#[derive(Default)]
struct Hidden {
    rows: Vec<Range<usize>>,
    columns: Vec<Range<usize>>,
}

pub(super) fn read(mut package: Package, writer: &mut Writer) -> Result<(), Cause> {
    let (mut sheets, hidden): (Vec<Sheet>, Vec<Hidden>) = package.edit(odf::CONTENT, |root, edits| {
        odf::mend_spans(root, edits);
        let hidden_styles = odf::styles_with(root, "table-properties", "display", "false");
        let body = xml::child(root, &["body", "spreadsheet"]);
        let tables = body.iter().flat_map(Node::children).filter(|it| it.has_tag_name("table"));
        let is_hidden =
            |table: Node| table.attribute("style-name").is_some_and(|it| hidden_styles.contains(it));
        tables.map(|table| survey(table, is_hidden(table))).unzip()
    })?;
    sheets::fill(&mut sheets, package.parse(Format::Ods)?.blocks);
    for (sheet, hidden) in sheets.iter_mut().zip(hidden) {
        for (index, row) in sheet.rows.iter_mut().enumerate() {
            let is_row_hidden = covers(&hidden.rows, index);
            for (column, cell) in row.iter_mut().enumerate().filter(|(_, cell)| !cell.is_empty()) {
                let is_column_hidden = covers(&hidden.columns, column);
                sheet.has_hidden_rows |= is_row_hidden;
                sheet.has_hidden_columns |= is_column_hidden;
                if is_row_hidden || is_column_hidden {
                    cell.clear();
                }
            }
        }
    }
    sheets::write(&sheets, writer)
}

fn survey(table: Node, is_hidden: bool) -> (Sheet, Hidden) {
    let name = table.attribute("name").unwrap_or_default().into();
    let (mut sheet, mut hidden) = (Sheet { name, is_hidden, ..Sheet::default() }, Hidden::default());
    let is_folded = |node: Node| matches!(node.attribute("visibility"), Some("collapse" | "filter"));
    for (column, places) in placed(xml::all(table, "table-column"), "number-columns-repeated") {
        hidden.columns.extend(is_folded(column).then_some(places));
    }
    for (row, places) in placed(xml::all(table, "table-row"), "number-rows-repeated") {
        for (cell, columns) in placed(row.children().filter(Node::is_element), "number-columns-repeated") {
            if let Some(annotation) = xml::child(cell, &["annotation"]) {
                sheet
                    .remarks
                    .push(odf::comment(annotation, Some(&sheets::cell_name(places.start, columns.start))));
            }
        }
        hidden.rows.extend(is_folded(row).then_some(places));
    }
    for shape in table.descendants().filter(|it| it.has_tag_name("frame") || it.has_tag_name("custom-shape"))
    {
        match odf::text(shape).as_str() {
            "" => sheet.figures += usize::from(shape.has_tag_name("frame")),
            text => sheet.remarks.push(format!("Text box: {text}")),
        }
    }
    (sheet, hidden)
}

/// Each with the rows or columns that it stands for.
fn placed<'a, 'i: 'a>(
    nodes: impl Iterator<Item = Node<'a, 'i>>,
    repeat: &'static str,
) -> impl Iterator<Item = (Node<'a, 'i>, Range<usize>)> {
    nodes.scan(0usize, move |next, node| {
        let start = *next;
        *next = start.saturating_add(node.attribute(repeat).and_then(|it| it.parse().ok()).unwrap_or(1));
        Some((node, start..*next))
    })
}

fn covers(sorted: &[Range<usize>], place: usize) -> bool {
    sorted.get(sorted.partition_point(|range| range.end <= place)).is_some_and(|range| range.contains(&place))
}
