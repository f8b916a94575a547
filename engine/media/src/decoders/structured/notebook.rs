//! Jupyter notebooks: each cell with its outputs, and plots as pictures.

use mail_parser::decoders::base64::base64_decode;
use serde_json::Value;

use super::html::{self, Links};
use super::markdown::code_block;
use super::{Identity, Writer};
use crate::error::Cause;

/// By their keys in format 4 and in format 3. The last is also the file's extension.
const PICTURES: [(&str, &str); 5] = [
    ("image/png", "png"),
    ("image/jpeg", "jpeg"),
    ("image/gif", "gif"),
    ("image/webp", "webp"),
    ("image/svg+xml", "svg"),
];

pub(super) fn may_begin(start: &str) -> bool {
    let keys =
        ["\"cells\"", "\"nbformat\"", "\"worksheets\"", "\"kernelspec\"", "\"language_info\"", "\"colab\""];
    start.trim_start().starts_with('{') && keys.iter().any(|key| start.contains(key))
}

/// Other JSON gives `None`.
pub(super) fn read(bytes: &[u8], writer: &mut Writer) -> Result<Option<Identity>, Cause> {
    let notebook: Value = match serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)) {
        Ok(notebook) => notebook,
        Err(error) if error.is_eof() && memchr::memmem::find(bytes, b"\"cell_type\"").is_some() => {
            return Err(Cause::CutOff);
        }
        Err(_) => return Ok(None),
    };
    let older_cells = items(&notebook["worksheets"]).iter().flat_map(|sheet| items(&sheet["cells"]));
    let cells: Vec<&Value> = items(&notebook["cells"]).iter().chain(older_cells).collect();
    if cells.is_empty() || !cells.iter().all(|cell| cell["cell_type"].is_string()) {
        return Ok(None);
    }
    let metadata = &notebook["metadata"];
    let language = metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let language = language.filter(|name| !name.contains(['`', '\n'])).unwrap_or_default();
    for (number, cell) in (1..).zip(cells) {
        writer.begin_section(&format!("Cell {number}"));
        let source = joined(cell.get("source").unwrap_or(&cell["input"]));
        if cell["cell_type"] != "code" {
            write_prose(&source, number, writer)?;
        } else if !source.trim().is_empty() {
            writer.text(&code_block(language, &source))?;
        }
        for bundle in cell["attachments"].as_object().into_iter().flat_map(|it| it.values()) {
            write_bundle(bundle, number, writer)?;
        }
        for output in items(&cell["outputs"]) {
            match output["output_type"].as_str() {
                Some("stream") => write_printed(&joined(&output["text"]), writer)?,
                Some("error" | "pyerr") => write_printed(&error_text(output), writer)?,
                _ => write_bundle(output.get("data").unwrap_or(output), number, writer)?,
            }
        }
    }
    Ok(Some(Identity::of("application/x-ipynb+json")))
}

/// Pictures that were pasted into Markdown as data URLs become files too.
fn write_prose(mut source: &str, cell: usize, writer: &mut Writer) -> Result<(), Cause> {
    let (mut text, mut pictures) = (String::new(), Vec::new());
    while let Some((before, url)) = source.split_once("data:image/") {
        let (kind, rest) =
            url.split_at(url.find(|it: char| !it.is_ascii_lowercase() && it != '+').unwrap_or(0));
        let Some(data) = rest.strip_prefix(";base64,") else {
            text.extend([before, "data:image/"]);
            source = url;
            continue;
        };
        let end = data.find(|it: char| !it.is_ascii_alphanumeric() && !"+/=".contains(it));
        let (data, after) = data.split_at(end.unwrap_or(data.len()));
        let name = picture_name(cell, kind.trim_end_matches("+xml"));
        text.extend([before, &name]);
        pictures.push((name, data));
        source = after;
    }
    writer.text(&(text + source))?;
    for (name, data) in pictures {
        writer.file(&name, &base64_decode(data.as_bytes()).unwrap_or_default())?;
    }
    Ok(())
}

/// A bundle holds one output in several forms.
fn write_bundle(bundle: &Value, cell: usize, writer: &mut Writer) -> Result<(), Cause> {
    let form = |key: &str, older_key: &str| bundle.get(key).or(bundle.get(older_key)).map(joined);
    for (key, extension) in PICTURES {
        let Some(data) = form(key, extension) else { continue };
        let name = picture_name(cell, extension);
        return match base64_decode(data.as_bytes()).filter(|_| !data.contains('<')) {
            Some(bytes) => writer.file(&name, &bytes),
            None => writer.file(&name, data.as_bytes()),
        };
    }
    // What has no plain form prints as "<IPython.core.display.HTML object>".
    let plain = form("text/plain", "text").unwrap_or_default();
    let is_stand_in = plain.is_empty() || plain.starts_with('<') && plain.ends_with('>');
    let page = form("text/html", "html");
    let rich = form("text/markdown", "markdown").or_else(|| form("text/latex", "latex")).or_else(|| {
        let page = page.as_deref().filter(|page| is_stand_in || page.contains("<table"))?;
        Some(html::convert(page, Links::Kept).markdown)
    });
    match rich.or_else(|| bundle.get("application/json").map(Value::to_string)) {
        Some(rich) if !rich.trim().is_empty() => writer.text(&format!("Output:\n{rich}")),
        _ => {
            let has_script = bundle.as_object().is_some_and(|it| it.keys().any(|key| key.contains("/vnd.")));
            writer.leave_out_figures(usize::from(is_stand_in && (has_script || page.is_some())));
            write_printed(&plain, writer)
        }
    }
}

fn picture_name(cell: usize, extension: &str) -> String {
    format!("cell-{cell}.{extension}")
}

fn error_text(output: &Value) -> String {
    let lines: Vec<&str> = items(&output["traceback"]).iter().filter_map(Value::as_str).collect();
    let (name, value) = (joined(&output["ename"]), joined(&output["evalue"]));
    let traceback = without_colours(&lines.join("\n"));
    if traceback.contains(&value) && !lines.is_empty() {
        traceback
    } else {
        format!("{traceback}\n{name}: {value}")
    }
}

/// As a terminal would leave it: a progress bar shows only its last state.
fn write_printed(text: &str, writer: &mut Writer) -> Result<(), Cause> {
    let text = without_colours(text);
    let lines: Vec<&str> =
        text.lines().map(|line| line.rsplit('\r').find(|it| !it.is_empty()).unwrap_or_default()).collect();
    if text.trim().is_empty() {
        return Ok(());
    }
    writer.text(&format!("Output:\n{}", code_block("", &lines.join("\n"))))
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain += piece.split_once(|it: char| it.is_ascii_alphabetic()).map_or(piece, |(_, after)| after);
    }
    plain.replace('\x08', "")
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text is stored whole, or as a list of its lines.
fn joined(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.into(),
        None => items(value).iter().filter_map(Value::as_str).collect(),
    }
}
