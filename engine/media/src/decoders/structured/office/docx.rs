//! Word's XML documents.

use anydoc::Format;
use roxmltree::Node;

use super::charts;
use super::package::Package;
use super::prose::{self, Extras};
use super::xml::{self, Edits};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::Script;
use crate::error::Cause;

const NAMESPACE: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;

pub(super) fn read(mut package: Package, main: &str, writer: &mut Writer) -> Result<(), Cause> {
    package.edit(main, mend)?;
    let mut extras = Extras::default();
    for related in package.relationships(main)? {
        let part = &related.part;
        match related.kind.as_str() {
            "footnotes" | "endnotes" => package.edit(part, mend)?,
            "comments" => extras.comments = package.read(part, comments)?,
            "header" => extras.add_aside("Header", &package.read(part, xml::run_text)?),
            "footer" => extras.add_aside("Footer", &package.read(part, xml::run_text)?),
            "chart" => {
                package.edit(part, charts::mend)?;
                writer.leave_out_figures(1);
            }
            "aFChunk" => writer.file(part.rsplit('/').next().unwrap_or(part), &package.bytes(part)?)?,
            _ => {}
        }
    }
    let document = package.parse(Format::Docx)?;
    prose::write(document, extras, |asset| package.bytes(&asset.origin_part), writer)
}

fn comments(root: Node) -> Vec<(String, String)> {
    let comment = |node: Node| {
        let text = super::comment(node.attribute("author").unwrap_or_default(), None, &xml::run_text(node));
        (format!("fncomment{}", node.attribute("id").unwrap_or_default()), text)
    };
    xml::all(root, "comment").map(comment).collect()
}

fn mend(root: Node, edits: &mut Edits) {
    let text = |text: &str| format!("<w:t {NAMESPACE}>{}</w:t>", xml::escape(text));
    let has = |node, path: &[&str]| xml::child(node, path).is_some();
    for node in root.descendants() {
        match node.tag_name().name() {
            "commentReference" => {
                let id = xml::escape(node.attribute("id").unwrap_or_default());
                edits.replace(node, format!(r#"<w:footnoteReference {NAMESPACE} w:id="comment{id}"/>"#));
            }
            "t" => {
                let alignment = node.parent().and_then(|run| xml::child(run, &["rPr", "vertAlign"]));
                match alignment.and_then(|it| it.attribute("val")) {
                    Some("superscript") => edits.shift(node, Script::Super),
                    Some("subscript") => edits.shift(node, Script::Sub),
                    _ => {}
                }
            }
            "noBreakHyphen" => edits.replace(node, text("-")),
            "sym" => edits.replace(node, text(&symbol(node).unwrap_or('\u{fffd}').to_string())),
            "ruby" => {
                edits.replace(
                    node,
                    text(&xml::child(node, &["rubyBase"]).map(xml::run_text).unwrap_or_default()),
                );
            }
            "fldChar" => {
                if let Some(form_box) = xml::child(node, &["ffData", "checkBox"]) {
                    let state = xml::child(form_box, &["checked"]).or(xml::child(form_box, &["default"]));
                    let is_ticked =
                        state.is_some_and(|it| !matches!(it.attribute("val"), Some("0" | "false")));
                    edits.insert(node.range().start, text(if is_ticked { "[x]" } else { "[ ]" }));
                }
            }
            // What a tracked change has deleted must not take a row or a list's number.
            "tr" if has(node, &["trPr", "del"]) => edits.replace(node, ""),
            "p" if has(node, &["pPr", "rPr", "del"])
                && !has(node, &["r"])
                && xml::run_text(node).is_empty() =>
            {
                edits.replace(node, "");
            }
            _ => {}
        }
    }
}

/// The common characters of the fonts Symbol and Wingdings, which have codes of their own.
fn symbol(node: Node) -> Option<char> {
    let code = u32::from_str_radix(node.attribute("char")?, 16).ok()?;
    let (codes, characters): (&[u8], _) = match node.attribute("font")? {
        "Symbol" => (
            b"abcdefghiklmnpqrstuwxyzDFGLPQSW-\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4",
            "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩ−≤∞←→°±≥×•÷≠≈®©™",
        ),
        "Wingdings" => (b"JLo\x9f\xa7\xa8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹☐•▪☐←→→✗✓☒☑"),
        _ => return char::from_u32(code).filter(|it| !it.is_control()),
    };
    characters.chars().nth(codes.iter().position(|&it| u32::from(it) == code & 0xff)?)
}
