//! OpenDocument's texts and presentations, and what its spreadsheets share with them.

use std::collections::{HashMap, HashSet};

use anydoc::Format;
use roxmltree::Node;

use super::ods;
use super::package::Package;
use super::prose::{self, Extras};
use super::slides::{self, SLIDE_MARK, Slide};
use super::xml::{self, Edits};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::{Script, one_line};
use crate::error::Cause;

pub(super) const CONTENT: &str = "content.xml";
const MANIFEST: &str = "META-INF/manifest.xml";

const NAMESPACES: &str = concat!(
    r#"xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" "#,
    r#"xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" "#,
    r#"xmlns:presentation="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0""#
);

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Spreadsheet,
    Presentation,
}

impl Kind {
    /// A template is read as what it makes.
    pub fn of(package: &mut Package) -> Result<Option<Self>, Cause> {
        let mime = if package.has("mimetype") { package.text("mimetype")? } else { String::new() };
        Ok([Self::Text, Self::Spreadsheet, Self::Presentation]
            .into_iter()
            .find(|it| mime.starts_with(it.mime())))
    }

    pub fn mime(self) -> &'static str {
        match self {
            Self::Text => "application/vnd.oasis.opendocument.text",
            Self::Spreadsheet => "application/vnd.oasis.opendocument.spreadsheet",
            Self::Presentation => "application/vnd.oasis.opendocument.presentation",
        }
    }
}

pub(super) fn read(kind: Kind, mut package: Package, writer: &mut Writer) -> Result<(), Cause> {
    if package.has(MANIFEST) && package.read(MANIFEST, |root| xml::all(root, "encryption-data").count())? > 0
    {
        return Err(Cause::Encrypted);
    }
    match kind {
        Kind::Text => read_text(package, writer),
        Kind::Spreadsheet => ods::read(package, writer),
        Kind::Presentation => {
            let mut slides = package.edit(CONTENT, mend_slides)?;
            slides::fill(&mut slides, &package.parse(Format::Odp)?.blocks);
            slides::write(&slides, writer)
        }
    }
}

fn read_text(mut package: Package, writer: &mut Writer) -> Result<(), Cause> {
    let mut extras = package.edit(CONTENT, mend_text)?;
    if package.has("styles.xml") {
        package.read("styles.xml", |root| {
            for node in xml::all(root, "master-page").flat_map(|page| page.children()) {
                match node.tag_name().name().split('-').next() {
                    Some("header") => extras.add_aside("Header", &text(node)),
                    Some("footer") => extras.add_aside("Footer", &text(node)),
                    _ => {}
                }
            }
        })?;
    }
    let document = package.parse(Format::Odt)?;
    prose::write(document, extras, |asset| package.bytes(&asset.origin_part), writer)
}

fn mend_text(root: Node, edits: &mut Edits) -> Extras {
    mend_spans(root, edits);
    let mut extras = Extras::default();
    let ends: HashMap<_, _> = xml::all(root, "annotation-end").map(|it| (it.attribute("name"), it)).collect();
    for (index, annotation) in annotations(root).enumerate() {
        let id = format!("comment{index}");
        let end = ends.get(&annotation.attribute("name")).unwrap_or(&annotation);
        edits.insert(end.range().start, format!(r#"<text:note {NAMESPACES} text:id="{id}"/>"#));
        edits.replace(annotation, "");
        extras.comments.push((id, comment(annotation, None)));
    }
    // anydoc sees a frame only in a paragraph, and those that are anchored to a page stand in none.
    let is_drawing = |node: &Node| node.tag_name().namespace().is_some_and(|it| it.contains(":drawing:"));
    for frame in xml::child(root, &["body", "text"]).iter().flat_map(Node::children).filter(is_drawing) {
        edits.insert(frame.range().start, format!("<text:p {NAMESPACES}>"));
        edits.insert(frame.range().end, "</text:p>");
    }
    extras
}

fn mend_slides(root: Node, edits: &mut Edits) -> Vec<Slide> {
    mend_spans(root, edits);
    let hidden = styles_with(root, "drawing-page-properties", "visibility", "hidden");
    let text_box = format!("<draw:text-box><text:p>{SLIDE_MARK}</text:p></draw:text-box>");
    let mark = format!(r#"<draw:frame {NAMESPACES} presentation:class="title">{text_box}</draw:frame>"#);
    let body = xml::child(root, &["body", "presentation"]);
    let mut slides = Vec::new();
    for page in body.iter().flat_map(Node::children).filter(|it| it.has_tag_name("page")) {
        match page.first_child() {
            Some(first) => edits.insert(first.range().start, &mark),
            None => edits.replace(page, format!("<draw:page {NAMESPACES}>{mark}</draw:page>")),
        }
        // A table is followed by a picture of itself.
        for preview in xml::all(page, "table").filter_map(|table| table.next_sibling_element()) {
            edits.replace(preview, "");
        }
        slides.push(Slide {
            is_hidden: page.attribute("style-name").is_some_and(|style| hidden.contains(style)),
            comments: annotations(page).map(|it| comment(it, None)).collect(),
            ..Slide::default()
        });
    }
    slides
}

/// A formula's annotation is its source, and no comment.
fn annotations<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    xml::all(node, "annotation")
        .filter(|it| !it.tag_name().namespace().is_some_and(|it| it.ends_with("MathML")))
}

/// Superscripts, subscripts, and the readings above Japanese, which would run into its words.
pub(super) fn mend_spans(root: Node, edits: &mut Edits) {
    let script = |properties: Node| {
        let script = match properties.attribute("text-position")?.split(' ').next()? {
            "0%" | "0" => return None,
            position if position == "sub" || position.starts_with('-') => Script::Sub,
            _ => Script::Super,
        };
        Some((properties.parent()?.attribute("name")?.to_owned(), script))
    };
    let scripts: HashMap<String, Script> = xml::all(root, "text-properties").filter_map(script).collect();
    for node in root.descendants() {
        match node.tag_name().name() {
            "ruby-text" => edits.replace(node, ""),
            "span" => {
                if let Some(&script) = node.attribute("style-name").and_then(|style| scripts.get(style)) {
                    edits.shift(node, script);
                }
            }
            _ => {}
        }
    }
}

/// The names of the styles in which a property has this value.
pub(super) fn styles_with<'a>(
    root: Node<'a, '_>,
    properties: &'static str,
    name: &str,
    value: &str,
) -> HashSet<&'a str> {
    let matching = xml::all(root, properties).filter(|it| it.attribute(name) == Some(value));
    matching.filter_map(|it| it.parent()?.attribute("name")).collect()
}

pub(super) fn comment(annotation: Node, cell: Option<&str>) -> String {
    let author = xml::child(annotation, &["creator"]).and_then(|it| it.text());
    super::comment(author.unwrap_or_default(), cell, &text(annotation))
}

/// Of the paragraphs in `node`, on one line.
pub(super) fn text(node: Node) -> String {
    let is_paragraph = |it: Node| it.has_tag_name("p") || it.has_tag_name("h");
    let mut text = String::new();
    for it in node.descendants() {
        if it.is_text() && it.ancestors().take_while(|above| *above != node).any(is_paragraph) {
            text += it.text().unwrap_or_default();
        } else if is_paragraph(it) || matches!(it.tag_name().name(), "s" | "tab" | "line-break") {
            text.push(' ');
        }
    }
    one_line(&text)
}
