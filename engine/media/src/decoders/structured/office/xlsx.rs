//! Excel's XML workbooks.

use std::collections::{HashMap, HashSet};

use anydoc::Format;
use roxmltree::Node;

use super::dates::Dates;
use super::package::Package;
use super::sheets::{self, Sheet};
use super::xml::{self, Edits};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::{Script, one_line};
use crate::error::Cause;

const NAMESPACE: &str = r#"xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main""#;

pub(super) fn read(mut package: Package, main: &str, writer: &mut Writer) -> Result<(), Cause> {
    let mut dates = Dates::default();
    let (listed, is_stale) = package.read(main, |root| {
        dates.counts_from_1904 = xml::all(root, "workbookPr").any(|it| xml::is_true(it, "date1904"));
        (list_sheets(root), xml::all(root, "calcPr").any(|it| xml::is_true(it, "fullCalcOnLoad")))
    })?;
    let related = package.relationships(main)?;
    let mut people = HashMap::new();
    for it in &related {
        let person = |it: Node| Some((it.attribute("id")?.into(), it.attribute("displayName")?.into()));
        match it.kind.as_str() {
            "styles" => package.edit(&it.part, |root, edits| mend_formats(root, edits, &mut dates))?,
            "sharedStrings" => package.edit(&it.part, mend_strings)?,
            "person" => package.read(&it.part, |root| people.extend(root.children().filter_map(person)))?,
            _ => {}
        }
    }
    let mut sheets = Vec::new();
    for (id, mut sheet) in listed {
        if !sheet.is_hidden {
            let missing = || Cause::damaged(format!("its sheet {} is missing", sheet.name));
            let part = &related.iter().find(|it| it.id == id).ok_or_else(missing)?.part;
            let lacks_results = package.edit(part, |root, edits| {
                survey(root, &mut sheet);
                mend_strings(root, edits);
                show_formulas_without_results(root, is_stale, edits)
            })?;
            if lacks_results {
                writer.note("Some formulas were saved without their results, so they are given as written.");
            }
            read_remarks(&mut package, part, &people, &mut sheet)?;
        }
        sheets.push(sheet);
    }
    sheets::fill(&mut sheets, package.parse(Format::Excel)?.blocks);
    dates.show(&mut sheets);
    sheets::write(&sheets, writer)
}

/// XLSB, which is not surveyed.
pub(super) fn read_binary(mut package: Package, main: &str, writer: &mut Writer) -> Result<(), Cause> {
    // For the spelling of its parts' names.
    package.relationships(main)?;
    let mut sheets = Vec::new();
    sheets::fill(&mut sheets, package.parse(Format::Excel)?.blocks);
    writer.note("Left out: any comments, figures, and hidden sheets, rows and columns.");
    sheets::write(&sheets, writer)
}

/// Each with the id of its relationship.
fn list_sheets(root: Node) -> Vec<(String, Sheet)> {
    let sheet = |node: Node| {
        let name = node.attribute("name").unwrap_or_default().into();
        let is_hidden = matches!(node.attribute("state"), Some("hidden" | "veryHidden"));
        (xml::relationship_id(node).unwrap_or_default().into(), Sheet { name, is_hidden, ..Sheet::default() })
    };
    xml::all(root, "sheet").map(sheet).collect()
}

/// Of two formats with one id, anydoc takes the later.
fn mend_formats(root: Node, edits: &mut Edits, dates: &mut Dates) {
    let format =
        |it: Node| Some((it.attribute("numFmtId")?.parse().ok()?, it.attribute("formatCode")?.into()));
    dates.formats = xml::all(root, "numFmts").flat_map(|list| list.children()).filter_map(format).collect();
    let element = |(id, code): &(usize, String)| {
        format!(r#"<numFmt numFmtId="{id}" formatCode="{}"/>"#, xml::escape(code))
    };
    let stand_ins: String = dates.stand_ins().iter().map(element).collect();
    if let Some(last) = root.last_child() {
        edits.insert(last.range().end, format!("<numFmts {NAMESPACE}>{stand_ins}</numFmts>"));
    }
}

fn mend_strings(root: Node, edits: &mut Edits) {
    for text in xml::all(root, "t") {
        let alignment = text.parent().and_then(|run| xml::child(run, &["rPr", "vertAlign"]));
        match (alignment.and_then(|it| it.attribute("val")), text.first_child()) {
            (Some("superscript"), _) => edits.shift(text, Script::Super),
            (Some("subscript"), _) => edits.shift(text, Script::Sub),
            // Excel's way to write a carriage return.
            (_, Some(node)) if text.text().is_some_and(|it| it.contains("_x000D_")) => {
                edits.replace(node, xml::escape(&node.text().unwrap_or_default().replace("_x000D_", "")));
            }
            _ => {}
        }
    }
}

fn survey(root: Node, sheet: &mut Sheet) {
    let has_value = |row: Node| row.descendants().any(|it| it.has_tag_name("v") || it.has_tag_name("is"));
    sheet.has_hidden_rows = xml::all(root, "row").any(|row| xml::is_true(row, "hidden") && has_value(row));
    let columns = root.children().filter(|it| it.has_tag_name("cols"));
    sheet.has_hidden_columns = columns.flat_map(|it| it.children()).any(|it| xml::is_true(it, "hidden"));
}

/// Libraries that write workbooks do not calculate. They save nothing, or zeros with a request to recalculate.
fn show_formulas_without_results(root: Node, is_stale: bool, edits: &mut Edits) -> bool {
    let cells = xml::all(root, "c").filter_map(|cell| Some((cell, xml::child(cell, &["f"])?)));
    let result = |cell| xml::child(cell, &["v"]).and_then(|it| it.text());
    let cells: Vec<(Node, Node)> = cells.collect();
    let are_zeros = is_stale && cells.iter().all(|&(cell, _)| matches!(result(cell), None | Some("0")));
    let mut has_any = false;
    for (cell, formula) in cells {
        if are_zeros || result(cell).is_none() && !matches!(cell.attribute("t"), Some("str" | "inlineStr")) {
            let place =
                cell.attribute("r").map(|it| format!(r#" r="{}""#, xml::escape(it))).unwrap_or_default();
            let formula = xml::escape(formula.text().unwrap_or("…"));
            edits.replace(cell, format!(r#"<c {NAMESPACE}{place} t="str"><v>={formula}</v></c>"#));
            has_any = true;
        }
    }
    has_any
}

fn read_remarks(
    package: &mut Package,
    part: &str,
    people: &HashMap<String, String>,
    sheet: &mut Sheet,
) -> Result<(), Cause> {
    let mut related = package.relationships(part)?;
    // A thread is saved as a plain comment too, with a long apology to older programs.
    related.sort_by_key(|it| it.kind != "threadedComment");
    let mut threads = HashSet::new();
    for it in related {
        match it.kind.as_str() {
            "threadedComment" => package.read(&it.part, |root| {
                for node in xml::all(root, "threadedComment") {
                    let author = node.attribute("personId").and_then(|id| people.get(id));
                    let text =
                        one_line(xml::child(node, &["text"]).and_then(|it| it.text()).unwrap_or_default());
                    threads.extend(node.attribute("ref").map(String::from));
                    sheet.remarks.push(super::comment(
                        author.map_or("", |it| it),
                        node.attribute("ref"),
                        &text,
                    ));
                }
            })?,
            "comments" => package.read(&it.part, |root| {
                let authors: Vec<&str> =
                    xml::all(root, "author").map(|it| it.text().unwrap_or_default()).collect();
                for node in xml::all(root, "comment") {
                    let author =
                        node.attribute("authorId").and_then(|id| authors.get(id.parse::<usize>().ok()?));
                    let (cell, text) = (node.attribute("ref"), one_line(&xml::run_text(node)));
                    if !cell.is_some_and(|cell| threads.contains(cell)) {
                        sheet.remarks.push(super::comment(author.unwrap_or(&""), cell, &text));
                    }
                }
            })?,
            "drawing" => package.read(&it.part, |root| {
                sheet.figures += xml::all(root, "pic").chain(xml::all(root, "graphicFrame")).count();
                let texts = xml::all(root, "txBody").map(xml::run_text).filter(|text| !text.is_empty());
                sheet.remarks.extend(texts.map(|text| format!("Text box: {text}")));
            })?,
            _ => {}
        }
    }
    Ok(())
}
