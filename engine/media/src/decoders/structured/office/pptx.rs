//! PowerPoint's XML presentations.

use std::collections::HashMap;

use anydoc::Format;
use roxmltree::Node;

use super::charts;
use super::package::Package;
use super::slides::{self, SLIDE_MARK, Slide};
use super::xml::{self, Edits};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::Script;
use crate::error::Cause;

const NAMESPACES: &str = concat!(
    r#"xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" "#,
    r#"xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main""#
);

/// By id.
type Authors = HashMap<String, String>;

pub(super) fn read(mut package: Package, main: &str, writer: &mut Writer) -> Result<(), Cause> {
    let related = package.relationships(main)?;
    let mut authors = Authors::new();
    for list in related.iter().filter(|it| matches!(it.kind.as_str(), "commentAuthors" | "authors")) {
        let author = |it: Node| Some((it.attribute("id")?.into(), it.attribute("name")?.into()));
        package.read(&list.part, |root| authors.extend(root.children().filter_map(author)))?;
    }
    let ids: Vec<String> = package.read(main, |root| {
        xml::all(root, "sldId").filter_map(xml::relationship_id).map(String::from).collect()
    })?;
    let parts: HashMap<&String, &String> = related.iter().map(|it| (&it.id, &it.part)).collect();
    let mut slides = Vec::new();
    for id in &ids {
        let missing = || Cause::damaged(format!("slide {} is missing", slides.len() + 1));
        let part = parts.get(id).ok_or_else(missing)?;
        let mut slide = package.edit(part, mend)?.ok_or_else(missing)?;
        for list in package.related(part, "comments")? {
            slide.comments.extend(package.read(&list, |root| comments(root, &authors))?);
        }
        for chart in package.related(part, "chart")? {
            package.edit(&chart, charts::mend)?;
            slide.figures += 1;
        }
        slides.push(slide);
    }
    if !slides.is_empty() {
        slides::fill(&mut slides, &package.parse(Format::Pptx)?.blocks);
    }
    slides::write(&slides, writer)
}

fn mend(root: Node, edits: &mut Edits) -> Option<Slide> {
    let first = xml::child(root, &["cSld", "spTree"])?.first_child()?;
    let paragraph = format!("<a:p><a:pPr><a:buNone/></a:pPr><a:r><a:t>{SLIDE_MARK}</a:t></a:r></a:p>");
    edits.insert(first.range().start, format!("<p:sp {NAMESPACES}><p:txBody>{paragraph}</p:txBody></p:sp>"));
    for run in xml::all(root, "r") {
        let baseline = xml::child(run, &["rPr"]).and_then(|it| it.attribute("baseline"));
        if let (Some(baseline), Some(text)) =
            (baseline.filter(|it| !it.starts_with('0')), xml::child(run, &["t"]))
        {
            edits.shift(text, if baseline.starts_with('-') { Script::Sub } else { Script::Super });
        }
    }
    Some(Slide { is_hidden: matches!(root.attribute("show"), Some("0" | "false")), ..Slide::default() })
}

/// The older kind has plain text, and the newer has runs and replies.
fn comments(root: Node, authors: &Authors) -> Vec<String> {
    let comment = |node: Node| {
        let plain = xml::child(node, &["text"]).and_then(|it| it.text()).map(String::from);
        let text = plain.or_else(|| xml::child(node, &["txBody"]).map(xml::run_text))?;
        let author = node.attribute("authorId").and_then(|id| authors.get(id));
        Some(super::comment(author.map_or("", String::as_str), None, &text))
    };
    root.descendants()
        .filter(|it| it.has_tag_name("cm") || it.has_tag_name("reply"))
        .filter_map(comment)
        .collect()
}
