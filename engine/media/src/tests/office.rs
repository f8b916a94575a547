//! The fixtures are the flat files beside them, as `soffice --convert-to` saves them in each format.

use std::io::{Cursor, Read, Write};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::refusals::assert_refused;
use super::structured::shown;
use super::{attach, fixture};
use crate::Attachment;

const TABLE: &str = "| Ufer | Molche | Kröten |\n| --- | --- | --- |\n| Nord |  | 4 |\n| Süd | 7 |  |";

fn survey(extension: &str) -> Vec<u8> {
    fixture(&format!("office/survey.{extension}"))
}

fn zip(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A fixture with one part changed or added.
fn edited(extension: &str, name: &str, edit: impl FnOnce(&str) -> String) -> Vec<u8> {
    let mut original = ZipArchive::new(Cursor::new(survey(extension))).unwrap();
    let mut parts = std::collections::BTreeMap::<String, Vec<u8>>::new();
    for index in 0..original.len() {
        let mut part = original.by_index(index).unwrap();
        let bytes = parts.entry(part.name().into()).or_default();
        part.read_to_end(bytes).unwrap();
    }
    let part = parts.entry(name.into()).or_default();
    *part = edit(str::from_utf8(part).unwrap()).into();
    zip(&parts.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect::<Vec<_>>())
}

/// A fixture with other content in the element `tag` of one part.
fn refilled(extension: &str, name: &str, tag: &str, content: &str) -> Vec<u8> {
    edited(extension, name, |xml| {
        let (before, rest) = xml.split_once(&format!("<{tag}>")).unwrap();
        format!("{before}<{tag}>{content}{}", &rest[rest.find(&format!("</{tag}>")).unwrap()..])
    })
}

fn compound(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream(name).unwrap().write_all(bytes).unwrap();
    file.into_inner().into_inner()
}

#[test]
fn a_text_document_reads_the_same_in_every_format() {
    let expected = format!(
        "# Teichzählung\n\nWir zählten elf Tiere.[^1]\n\nEs sind 10⁶ Liter.[^2]\n\n1. 池の調査\n2. مسح البركة\n\n\
         {TABLE}\n\n[Figure]\n\n[^1]: Bei Nacht gezählt.\n[^2]: Comment by Jörg: Bitte prüfen.\n\n\
         Header: Naturschutzbund"
    );
    for (extension, mime) in [
        ("docx", "wordprocessingml.document"),
        ("odt", "opendocument.text"),
        ("doc", "application/msword"),
        ("rtf", "application/rtf"),
    ] {
        let file = attach(survey(extension));
        assert_eq!(shown(&file), expected, "{extension}");
        assert_eq!(file.notes(), ["Left out: 1 figure."], "{extension}");
        assert!(file.mime().ends_with(mime));
    }
}

#[test]
fn a_workbook_reads_the_same_in_every_format() {
    let expected = "[Sheet \"Zählung\"]\n| Ufer | Tag | Anteil | Summe |\n| --- | --- | --- | --- |\n\
        | Nord | 05.03.2024 | 12.5% | 11 |\n| Süd |  |  | 7 |\n\nComment on cell A2: Bitte prüfen.\n\
        [Sheet \"池\"]\n| 池の調査 | مسح البركة |\n| --- | --- |";
    let notes = [
        "Left out: the hidden sheet \"Entwurf\".",
        "Left out: the hidden rows of sheet \"Zählung\".",
        "Left out: the hidden columns of sheet \"Zählung\".",
    ];
    for (extension, mime) in [("xlsx", "spreadsheetml.sheet"), ("ods", ".spreadsheet"), ("xls", "ms-excel")] {
        let file = attach(survey(extension));
        // LibreOffice keeps the author in its own format only.
        assert_eq!(shown(&file).replace(" by Jörg", ""), expected, "{extension}");
        assert_eq!(file.notes(), notes, "{extension}");
        assert!(file.mime().ends_with(mime));
    }
}

#[test]
fn a_presentation_reads_the_same_in_every_format() {
    let expected = format!(
        "[Slide 1]\n## Teichzählung\n\n池の調査 مسح البركة\n\nEs sind 10⁶ Liter.\n\n\
         Speaker notes: Langsam sprechen.\n\nComment by Jörg: Bitte prüfen.\n\
         [Slide 3]\n[Slide 4]\n{TABLE}\n\n[Figure]"
    );
    for (extension, mime) in
        [("pptx", "ml.presentation"), ("odp", "nt.presentation"), ("ppt", "ms-powerpoint")]
    {
        let file = attach(survey(extension));
        assert_eq!(shown(&file), expected, "{extension}");
        assert_eq!(file.notes(), ["Left out: the hidden slide 2.", "Left out: 1 figure."], "{extension}");
        assert!(file.mime().ends_with(mime));
    }
}

fn book(more: &[(&str, &[u8])]) -> Vec<u8> {
    let parts: [(&str, &[u8]); 4] = [
        ("META-INF/container.xml", b"<container><rootfile full-path='b/index.opf'/></container>"),
        (
            "b/index.opf",
            b"<package><title>Ponds</title><item id='a' href='the%20end.html'/><item id='b' href='../weir.html'/>\
              <itemref idref='b'/><itemref idref='a'/></package>",
        ),
        ("b/the end.html", b"<html><body><p>Fin&iacute;s</p></body></html>"),
        ("weir.html", b"<html><head><title/></head><body><h1>The Weir</h1><p>Newts</p></body></html>"),
    ];
    zip(&[&parts, more].concat())
}

#[test]
fn a_book_is_read_by_its_chapters() {
    let file = attach(book(&[]));
    assert_eq!(
        shown(&file),
        "[Chapter \"The Weir\"]\nTitle: Ponds\n\n# The Weir\n\nNewts\n[Section 2]\nFinís"
    );
    assert_eq!(file.mime(), "application/epub+zip");
    let text = shown(&attach(survey("epub")));
    assert!(["10⁶ Liter", TABLE, "Bei Nacht gezählt."].iter().all(|it| text.contains(it)), "{text}");
}

#[test]
fn words_special_characters_and_deleted_rows_are_read_as_shown() {
    let row = |properties, text| {
        format!("<w:tr>{properties}<w:tc><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc></w:tr>")
    };
    let body = format!(
        "<w:p><w:r><w:t>3</w:t><w:noBreakHyphen/><w:t>5 </w:t><w:sym w:font='Symbol' w:char='F06D'/><w:t>g</w:t></w:r></w:p>\
         <w:tbl>{}{}</w:tbl>",
        row("<w:trPr><w:del/></w:trPr>", "Gone"),
        row("", "Kept")
    );
    assert!(
        shown(&attach(refilled("docx", "word/document.xml", "w:body", &body)))
            .starts_with("3-5 μg\n\nKept\n")
    );
}

#[test]
fn a_document_of_pictures_alone_gives_them() {
    let png: String = fixture("red-top.png").iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(shown(&attach(format!("\u{feff}\n{{\\rtf1{{\\pict\\pngblip {png}}}}}"))), "<0.png image/png>");
}

#[test]
fn a_formula_without_a_result_is_given_as_written() {
    let row = "<row><c><v>4</v></c><c><f>A1*2</f><v/></c></row>";
    let file = attach(refilled("xlsx", "xl/worksheets/sheet1.xml", "sheetData", row));
    assert!(shown(&file).contains("| 4 | =A1*2 |"));
    assert!(file.notes()[0].contains("without their results"));
}

#[test]
fn a_part_is_found_in_any_case() {
    let bytes = edited("xlsx", "xl/_rels/workbook.xml.rels", |xml| {
        xml.replace("sharedStrings.xml", "SHAREDstrings.xml")
    });
    assert_eq!(shown(&attach(bytes)), shown(&attach(survey("xlsx"))));
}

#[test]
fn what_cannot_be_read_is_named_for_what_it_is() {
    let locked_chapter = b"<encryption><CipherReference URI='weir.html'/></encryption>";
    let locked_manifest = |_: &str| "<manifest><encryption-data/></manifest>".into();
    let mut old_word = vec![0; 1024];
    old_word[..2].copy_from_slice(b"\xdc\xa5");
    for (bytes, cause) in [
        (zip(&[("notes.txt", b"Hello")]), "is a ZIP archive, which is not supported. Unpack it"),
        (
            zip(&[("Index/Document.iwa", b"")]),
            "Pages, Numbers or Keynote file, which is not supported. Export",
        ),
        (book(&[("META-INF/encryption.xml", locked_chapter)]), "copy protection"),
        (edited("odt", "META-INF/manifest.xml", locked_manifest), "is encrypted"),
        (compound("EncryptedPackage", b""), "is encrypted"),
        (compound("Workbook", b"\x09\x08\0\0\x2f\0\0\0"), "is encrypted"),
        (compound("__properties_version1.0", b""), "Outlook message, which is not supported. Save it"),
        (compound("WordDocument", &old_word), "Word 95"),
        (edited("pptx", "ppt/slides/slide1.xml", |xml| xml[..200].into()), "is damaged"),
    ] {
        assert_refused(bytes, cause);
    }
    for extension in ["docx", "ods", "doc", "xls", "ppt", "rtf"] {
        let bytes = survey(extension);
        assert_refused(&bytes[..bytes.len() / 2 + 1], "is cut off");
    }
}

#[test]
fn a_package_that_unpacks_too_far_is_refused() {
    let claiming = |size: u32| {
        let mut bytes = zip(&[("mimetype", b"application/epub+zip")]);
        let entry = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
        bytes[entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
        bytes
    };
    assert_refused(claiming(600_000_000), "unpacks to over 500 MB");
    assert_refused(claiming(200_000_000), "is too large");
    assert_refused(claiming(3), "is damaged");
}

#[test]
fn scrambled_files_trip_no_reader() {
    let mut random = StdRng::seed_from_u64(1);
    for original in ["doc", "xls", "ppt", "rtf"].map(survey) {
        for _ in 0..25 {
            let mut bytes = original.clone();
            for _ in 0..20 {
                bytes[random.random_range(1024..original.len())] = random.random();
            }
            if let Err(error) = Attachment::from_bytes("scrambled", bytes) {
                assert!(!error.to_string().contains("gave up"), "{error}");
            }
        }
    }
}
