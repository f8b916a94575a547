//! Office files and books.
//!
//! anydoc parses most of them, but drops comments, the bounds of slides and all word of what it hides, and
//! misreads some text. So each format's module surveys the file for those, and hands anydoc a mended copy.

mod binary;
mod charts;
mod dates;
mod doc;
mod docx;
mod epub;
mod odf;
mod ods;
mod package;
mod ppt;
mod pptx;
mod prose;
mod render;
mod rtf;
mod sheets;
mod slides;
mod xls;
mod xlsx;
mod xml;

use anydoc::model::Document;
use anydoc::{ConvertError, Format};

use self::binary::Compound;
use self::package::Package;
use super::Writer;
use crate::error::Cause;

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";

const EXPORT: &str = "Export it as a PDF, and attach that";
const SAVE_ANEW: &str = "Save it in a newer format or as a PDF, and attach that";

pub(super) fn has_signature(start: &[u8]) -> bool {
    start.starts_with(ZIP) || start.starts_with(COMPOUND) || rtf::body(start).is_some()
}

/// Gives the file's media type.
pub(super) fn read(bytes: &[u8], writer: &mut Writer) -> Result<&'static str, Cause> {
    if let Some(body) = rtf::body(bytes) {
        rtf::read(body, writer).map(|()| "application/rtf")
    } else if bytes.starts_with(ZIP) {
        read_package(Package::open(bytes)?, writer)
    } else {
        read_compound(Compound::open(bytes)?, writer)
    }
}

fn read_package(mut package: Package, writer: &mut Writer) -> Result<&'static str, Cause> {
    if let Some(kind) = odf::Kind::of(&mut package)? {
        return odf::read(kind, package, writer).map(|()| kind.mime());
    }
    if package.has("META-INF/container.xml") {
        return epub::read(package, writer).map(|()| "application/epub+zip");
    }
    let main = package.related("", "officeDocument")?.pop().unwrap_or_default();
    let name = main.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let root = if name.ends_with(".xml") { package.root_name(&main)? } else { name };
    match root.as_str() {
        "document" => docx::read(package, &main, writer)
            .map(|()| "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
        "workbook" => xlsx::read(package, &main, writer)
            .map(|()| "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        "workbook.bin" => xlsx::read_binary(package, &main, writer)
            .map(|()| "application/vnd.ms-excel.sheet.binary.macroEnabled.12"),
        "presentation" => pptx::read(package, &main, writer)
            .map(|()| "application/vnd.openxmlformats-officedocument.presentationml.presentation"),
        _ => Err(other_package(&package)),
    }
}

fn other_package(package: &Package) -> Cause {
    let has = |end: &str| package.names().any(|name| name.ends_with(end));
    if has(".iwa") || has("Index.zip") || has(".apxl") || has("buildVersionHistory.plist") || has(".iwpv2") {
        Cause::Convertible("a Pages, Numbers or Keynote file", EXPORT)
    } else if package.has("visio/document.xml") {
        Cause::Convertible("a Visio drawing", EXPORT)
    } else if has(".fdseq") {
        Cause::Convertible("an XPS document", EXPORT)
    } else if package.has("mimetype") && package.has("content.xml") {
        Cause::Convertible("a kind of OpenDocument file", EXPORT)
    } else {
        Cause::Convertible("a ZIP archive", "Unpack it, and attach the files in it")
    }
}

fn read_compound(mut file: Compound, writer: &mut Writer) -> Result<&'static str, Cause> {
    if file.has("\u{6}DataSpaces/TransformInfo/DRMEncryptedTransform") || file.has("\tDRMContent") {
        Err(Cause::Convertible("protected by rights management", "Attach a copy without the protection"))
    } else if file.has("EncryptedPackage") {
        Err(Cause::Encrypted)
    } else if file.has("WordDocument") {
        doc::read(&mut file, writer).map(|()| "application/msword")
    } else if file.has("Workbook") || file.has("Book") {
        xls::read(&mut file, writer).map(|()| "application/vnd.ms-excel")
    } else if file.has("PowerPoint Document") {
        ppt::read(&mut file, writer).map(|()| "application/vnd.ms-powerpoint")
    } else if file.has("__properties_version1.0") {
        Err(Cause::Convertible("an Outlook message", "Save it as an .eml file or a PDF, and attach that"))
    } else {
        Err(Cause::Convertible(
            "an old Microsoft file of another kind than Word, Excel or PowerPoint",
            EXPORT,
        ))
    }
}

fn parse(bytes: &[u8], format: Format) -> Result<Document, Cause> {
    anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => Cause::Encrypted,
        ConvertError::ResourceLimit { .. } => Cause::TooManyElements,
        ConvertError::Malformed { detail, .. } => Cause::damaged(detail),
        other => Cause::damaged(other),
    })
}

/// One wording for every format. `cell` is such as "B3".
fn comment(author: &str, cell: Option<&str>, text: &str) -> String {
    let place = cell.map(|cell| format!(" on cell {cell}")).unwrap_or_default();
    let author = if author.trim().is_empty() { String::new() } else { format!(" by {}", author.trim()) };
    format!("Comment{place}{author}: {}", text.trim())
}
