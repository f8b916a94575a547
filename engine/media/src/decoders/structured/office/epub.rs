//! EPUB books, whose chapters are web pages.

use std::collections::HashMap;

use roxmltree::Node;

use super::package::{Package, resolve};
use super::xml;
use crate::decoders::structured::Writer;
use crate::decoders::structured::html::{self, Links};
use crate::decoders::structured::markdown::one_line;
use crate::error::Cause;

const ENCRYPTION: &str = "META-INF/encryption.xml";
const MAX_LABEL_CHARS: usize = 80;

pub(super) fn read(mut package: Package, writer: &mut Writer) -> Result<(), Cause> {
    let index = package.read("META-INF/container.xml", |root| {
        xml::all(root, "rootfile").find_map(|it| it.attribute("full-path")).map(|path| resolve("", path))
    })?;
    let index = index.ok_or_else(|| Cause::damaged("its list of chapters is missing"))?;
    let (mut title_page, chapters) = package.read(&index, |root| (title_page(root), spine(root, &index)))?;
    if chapters.is_empty() {
        // Sheet music and others borrow the container.
        return Err(super::other_package(&package));
    }
    if package.has(ENCRYPTION) {
        // A free book may have its fonts listed there.
        let is_chapter =
            |it: Node| it.attribute("URI").is_some_and(|part| chapters.contains(&resolve("", part)));
        if package.read(ENCRYPTION, |root| xml::all(root, "CipherReference").any(is_chapter))? {
            return Err(Cause::Convertible(
                "a book with copy protection (DRM)",
                "Attach a copy that has none",
            ));
        }
    }
    let sheets: Vec<String> =
        package.names().filter(|name| name.ends_with(".css")).map(String::from).collect();
    let mut styles = String::new();
    for sheet in sheets {
        // A book's styles may be all that tells a superscript.
        styles += &package.text(&sheet).unwrap_or_default().replace('<', "");
    }
    let mut missing = Vec::new();
    for (number, part) in (1..).zip(&chapters) {
        if !package.has(part) {
            missing.push(part);
            continue;
        }
        let source = format!(
            "<style>{styles}</style>{}",
            with_end_tags(package.text(part)?.trim_start_matches('\u{feff}'))
        );
        let page = html::convert(&source, Links::Dropped);
        writer.leave_out_figures(page.figures);
        if !page.markdown.is_empty() {
            writer.begin_section(&label(&page.markdown, number));
            writer.text(&std::mem::take(&mut title_page))?;
            writer.text(&page.markdown)?;
        }
    }
    writer.leave_out("the missing chapter", "the missing chapters", &missing);
    Ok(())
}

fn title_page(root: Node) -> String {
    let line = |node: Node| match node.tag_name().name() {
        "title" => Some(format!("Title: {}\n", one_line(node.text()?))),
        "creator" => Some(format!("Author: {}\n", one_line(node.text()?))),
        _ => None,
    };
    root.descendants().filter_map(line).collect()
}

/// The chapters' parts, in reading order.
fn spine(root: Node, index: &str) -> Vec<String> {
    let items = xml::all(root, "item").filter_map(|it| Some((it.attribute("id")?, it.attribute("href")?)));
    let mut items: HashMap<&str, &str> = items.collect();
    let targets = xml::all(root, "itemref").filter_map(|it| items.remove(it.attribute("idref")?));
    targets.map(|target| resolve(index, target)).collect()
}

/// By its heading, since a cover and a preface would put any count out of step with the book's own.
fn label(markdown: &str, number: usize) -> String {
    let heading = markdown.lines().take(8).find_map(|line| line.strip_prefix('#'));
    match heading.map(|it| it.trim_start_matches(['#', ' ']).replace(['*', '\\'], "")) {
        Some(heading) if !heading.is_empty() => {
            format!("Chapter \"{}\"", heading.chars().take(MAX_LABEL_CHARS).collect::<String>())
        }
        _ => format!("Section {number}"),
    }
}

/// To a parser of HTML, XHTML's `<title/>` or `<script/>` never ends, and swallows the chapter.
fn with_end_tags(xhtml: &str) -> String {
    let mut html = String::with_capacity(xhtml.len());
    for piece in xhtml.split_inclusive('>') {
        let tag = piece.strip_suffix("/>").and_then(|it| it.rsplit_once('<'));
        match tag.and_then(|(_, tag)| tag.split_whitespace().next()) {
            // An end tag for it would count as a second one.
            None | Some("br") => html += piece,
            Some(name) => html.extend([&piece[..piece.len() - 2], "></", name, ">"]),
        }
    }
    html
}
