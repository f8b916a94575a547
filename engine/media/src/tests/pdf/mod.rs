//! Most of these PDFs are written here, so that a test shows what is drawn where. The fixtures are a browser's.

mod files;
mod forms;
mod layout;
mod marks;
mod pictures;
mod scripts;

use super::{attach, fixture};
use crate::{Attachment, Block};

/// `/F` is Helvetica. `/U` has every character, half an em wide, under its own code. `/A` and `/B` are pictures.
const RESOURCES: &str = "<</XObject<</A 4 0 R/B 5 0 R>>/Font<<\
    /F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>\
    /U<</Type/Font/Subtype/Type0/BaseFont/Any/Encoding/Identity-H/ToUnicode 3 0 R\
    /DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/Any/DW 500/W[12288 40959 1000]\
    /CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>\
    /V<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-V\
    /DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3\
    /CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>>>>>";

fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>stream\n{data}\nendstream", data.len())
}

/// Pages of 600 by 800 points, each with its content and any further entries.
fn pdf_with(pages: &[(&str, &str)]) -> String {
    let ranges: String = (0..0xd8)
        .chain(0xfb..=0xfe)
        .map(|high| format!("<{high:02x}00><{high:02x}ff><{high:02x}00>\n"))
        .collect();
    let map =
        format!("1 begincodespacerange <0000><ffff> endcodespacerange 220 beginbfrange\n{ranges}endbfrange");
    let picture = "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray";
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 6 + 2 * index)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!(
            "<</Type/Pages/Count {}/Kids[{kids}]/MediaBox[0 0 600 800]/Resources{RESOURCES}>>",
            pages.len()
        ),
        stream("", &map),
        stream(picture, "a"),
        stream(picture, "b"),
    ];
    for (content, entries) in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{entries}>>", objects.len() + 2));
        objects.push(stream("", content));
    }
    let body: String =
        (1..).zip(objects).map(|(number, object)| format!("{number} 0 obj {object} endobj\n")).collect();
    format!("%PDF-1.7\n{body}trailer <</Root 1 0 R>>\n%%EOF\n")
}

fn pdf(content: &str) -> String {
    pdf_with(&[(content, "")])
}

/// Helvetica of 10 points, `y` from the top.
fn at(x: u32, y: u32, text: &str) -> String {
    sized(10, x, y, text)
}

fn sized(size: u32, x: u32, y: u32, text: &str) -> String {
    format!("BT /F {size} Tf {x} {} Td ({text}) Tj ET ", 800 - y)
}

/// Any characters, from left to right.
fn glyphs(font: char, x: u32, y: u32, text: &str) -> String {
    let codes: String = text.encode_utf16().map(|code| format!("{code:04x}")).collect();
    format!("BT /{font} 10 Tf {x} {} Td <{codes}> Tj ET ", 800 - y)
}

/// All that the model is given.
fn shown(file: &Attachment) -> String {
    let blocks = file.document().unwrap().blocks().map(|block| match block {
        Block::Text(text) => text.as_str(),
        _ => "[picture]",
    });
    blocks.collect::<Vec<_>>().join("\n")
}

fn read(content: &str) -> String {
    shown(&attach(pdf(content)))
}

fn read_fixture(name: &str) -> String {
    shown(&attach(fixture(&format!("pdf/{name}.pdf"))))
}
