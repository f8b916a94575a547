//! HTML as Markdown: what a reader sees of it, for few tokens.

use htmd::HtmlToMarkdown;
use htmd::element_handler::{Element, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use mail_parser::decoders::html::html_to_text;

use super::styles::Styles;
use super::table;
use crate::decoders::structured::markdown::{self, one_line};

/// The converter recurses. Old pages that never close a tag go deeper, and are read without their structure.
const MAX_DEPTH: usize = 150;

/// A longer address is there to track its reader.
const MAX_URL_BYTES: usize = 200;

/// With `rt` and `rp`, the readings above Japanese would run into its words.
const UNSEEN: [&str; 12] = [
    "head",
    "title",
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "iframe",
    "datalist",
    "annotation",
    "rt",
    "rp",
];

const OFTEN_HIDDEN: [&str; 14] = [
    "div", "span", "p", "a", "ul", "li", "section", "nav", "aside", "form", "table", "img", "button",
    "dialog",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Kept,
    /// On a page, addresses can take more tokens than all of the text.
    Dropped,
}

#[derive(Default)]
pub(crate) struct Page {
    pub markdown: String,
    pub title: String,
    pub figures: usize,
    pub has_code: bool,
    pub has_hidden_text: bool,
}

pub(crate) fn convert(source: &str, links: Links) -> Page {
    let Ok(tree) = HtmlToMarkdown::new().html_to_tree(source) else { return Page::default() };
    let mut styles = Styles::default();
    let (mut page, depth) = survey(tree.root(), &mut styles);
    let markdown = if depth > MAX_DEPTH {
        html_to_text(source)
    } else {
        converter(links, page.has_hidden_text, styles).convert(&tree).unwrap_or_default()
    };
    page.markdown = tidy(&markdown);
    page
}

/// All but the Markdown, and how deep the elements nest.
fn survey(root: Node, styles: &mut Styles) -> (Page, usize) {
    let (mut page, mut max_depth, mut shown_bytes, mut hidden_bytes) = (Page::default(), 0, 0, 0);
    let mut pending = vec![(root, 0, false)];
    while let Some((node, depth, is_in_hidden)) = pending.pop() {
        pending.extend(node.next_sibling().map(|next| (next, depth, is_in_hidden)));
        max_depth = max_depth.max(depth);
        let text_bytes = node.text().map_or(0, |text| text.trim().len());
        *(if is_in_hidden { &mut hidden_bytes } else { &mut shown_bytes }) += text_bytes;
        let tag = node.tag_name().unwrap_or_default();
        match tag {
            "title" if page.title.is_empty() => {
                page.title =
                    node.first_child().and_then(|it| Some(one_line(&it.text()?))).unwrap_or_default();
            }
            "script" => page.has_code = true,
            "style" => {
                page.has_code = true;
                if let Some(sheet) = node.first_child() {
                    styles.add(sheet.text().as_deref().unwrap_or_default());
                }
            }
            // An email's own pictures are among its attachments.
            "img" if node.attr("src").is_some_and(|source| source.starts_with("cid:")) => {}
            "img" | "canvas" | "video" | "iframe" => page.figures += 1,
            _ => {}
        }
        if tag == "head" || !UNSEEN.contains(&tag) {
            let is_in_hidden = is_in_hidden || OFTEN_HIDDEN.contains(&tag) && is_hidden(&node);
            pending.extend(node.first_child().map(|child| (child, depth + 1, is_in_hidden)));
        }
    }
    // A page that hides most of its text has a script to show it, and is read whole.
    page.has_hidden_text = (1..shown_bytes).contains(&hidden_bytes);
    (page, max_depth)
}

fn is_hidden(node: &Node) -> bool {
    node.attr("hidden").is_some_and(|value| &*value != "until-found")
        || node.attr("style").is_some_and(|style| style.replace(' ', "").contains("display:none"))
}

fn converter(links: Links, drops_hidden: bool, styles: Styles) -> HtmlToMarkdown {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let anchor =
        move |handlers: &dyn Handlers, element: &Element| Some(link(handlers, element, links).into());
    let shifted = move |handlers: &dyn Handlers, element: &Element| {
        let Some(script) = styles.script(element.node) else { return handlers.fallback(element) };
        let text = content(handlers, element);
        Some(script.apply(&text.replace('\\', "")).unwrap_or(text).into())
    };
    let unless_hidden = move |handlers: &dyn Handlers, element: &Element| {
        if drops_hidden && is_hidden(element.node) { None } else { handlers.fallback(element) }
    };
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(UNSEEN.into())
        .add_handler(vec!["a"], anchor)
        .add_handler(vec!["img"], picture)
        .add_handler(vec!["sup", "sub", "span"], shifted)
        .add_handler(vec!["s", "del", "strike"], struck)
        .add_handler(vec!["input"], field)
        .add_handler(vec!["math"], formula)
        .add_handler(vec!["button", "label", "option"], spaced)
        .add_handler(vec!["table"], table::convert)
        .add_handler(OFTEN_HIDDEN.into(), unless_hidden)
        .build()
}

fn content(handlers: &dyn Handlers, element: &Element) -> String {
    handlers.walk_children_content(element.node, element.context)
}

fn link(handlers: &dyn Handlers, element: &Element, links: Links) -> String {
    let text = content(handlers, element);
    let is_kept = |url: &str| links == Links::Kept && url.starts_with("http") && url.len() <= MAX_URL_BYTES;
    match element.node.attr("href") {
        Some(url) if is_kept(&url) && !text.trim().is_empty() && !text.contains('\n') => {
            markdown::link(&text, &url)
        }
        _ => text,
    }
}

/// One with no description is most often an ornament.
fn picture(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let description = element.node.attr("alt").filter(|it| !it.trim().is_empty())?;
    Some(markdown::figure(&description).into())
}

fn struck(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(format!("~~{}~~", content(handlers, element)).into())
}

fn spaced(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(format!("{} ", content(handlers, element).trim_end_matches(' ')).into())
}

fn field(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let node = element.node;
    match node.attr("type").as_deref() {
        Some("checkbox" | "radio") => {
            Some(if node.attr("checked").is_some() { "[x] " } else { "[ ] " }.into())
        }
        Some("hidden" | "password") => None,
        _ => node.attr("value").map(|value| format!("{} ", one_line(&value)).into()),
    }
}

/// MathML's text alone would lose its fractions and powers.
fn formula(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let annotation = element.node.find(|node| node.tag_name() == Some("annotation"));
    let tex = annotation.and_then(|it| Some(one_line(&it.first_child()?.text()?)));
    match tex.or_else(|| Some(one_line(&element.node.attr("alttext")?))) {
        Some(tex) => Some(format!("${tex}$").into()),
        None => handlers.fallback(element),
    }
}

/// Pages space their text with empty paragraphs and invisible characters.
fn tidy(markdown: &str) -> String {
    let markdown = markdown.replace('\u{a0}', " ").replace(['\u{ad}', '\u{200b}', '\u{34f}', '\u{feff}'], "");
    let mut lines: Vec<&str> = markdown.lines().map(str::trim_end).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    lines.join("\n").trim().into()
}
