use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;

use super::refusals::assert_refused;
use super::{attach, fixture};
use crate::{Attachment, AttachmentKind, Block};

fn text_of(attachment: &Attachment) -> &str {
    let Some(Block::Text(text)) = attachment.document().and_then(|document| document.blocks().next()) else {
        panic!("{attachment:?} is no text")
    };
    text
}

#[test]
fn how_a_text_was_saved_does_not_reach_the_model() {
    let texts = [
        ("BMW café;prix\n  crème brûlée;9 €\nthé à la menthe;très sucré", WINDOWS_1252),
        ("Добрый день, это короткая заметка.\nВстреча завтра в девять утра.", WINDOWS_1251),
        ("これは短いメモです。\n会議は 9 時に始まります。", SHIFT_JIS),
    ];
    for (clean, legacy) in texts {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("{clean}\n").replace('\n', end);
            let marked = format!("\u{feff}{text}");
            let wide = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            let files: [Vec<u8>; 8] = [
                text.nfd().collect::<String>().into(),
                text.clone().into(),
                marked.clone().into(),
                wide(&marked, u16::to_le_bytes),
                wide(&marked, u16::to_be_bytes),
                wide(&text, u16::to_le_bytes),
                wide(&text, u16::to_be_bytes),
                legacy.encode(&text).0.into(),
            ];
            for bytes in files {
                assert_eq!(text_of(&attach(bytes)), clean);
            }
        }
    }
}

#[test]
fn source_and_logs_are_text() {
    for text in ["<html><body><svg></svg>", "caffeine", "\x1b[31merror\x1b[0m", "x", "ID3 tags\n\x0cend"] {
        assert_eq!(attach(text).kind(), AttachmentKind::Document, "{text:?}");
    }
    assert!(
        text_of(&attach([&"naïve café, déjà vu ".repeat(3).into_bytes()[..], b"\xff"].concat()))
            .contains("café")
    );
}

#[test]
fn documents_that_cannot_be_read_are_refused() {
    let blank_pages = |count: usize| {
        let kids: String = (3..3 + count).map(|page| format!("{page} 0 R ")).collect();
        let page = |page| format!("{page} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>> endobj\n");
        format!(
            "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
             2 0 obj <</Type/Pages/Count {count}/Kids[{kids}]>> endobj\n{}trailer <</Root 1 0 R>>\n%%EOF\n",
            (3..3 + count).map(page).collect::<String>()
        )
    };
    assert_refused(blank_pages(1001), "1001 pages, and the limit is 1000");
    assert_refused(blank_pages(2), "is empty");
    let with_object = |object: &[u8]| {
        [b"%PDF-1.4\n9 0 obj ", object, b" endobj\n", &blank_pages(1).as_bytes()[9..]].concat()
    };
    let twice_packed = fixture("formats/zeros.zlib.zlib");
    let bomb =
        [b"<</Filter[/FlateDecode/FlateDecode]>>\nstream\n", &twice_packed[..], b"\nendstream"].concat();
    assert_refused(with_object(&bomb), "unpacks to over 500 MB");
    let poster = "<</Length 52>>stream\nBI /W 30000 /H 30000 /BPC 8 /CS /G /F /AHx ID 00> EI\nendstream";
    let poster = String::from_utf8(with_object(poster.as_bytes())).unwrap();
    assert_refused(poster.replace("/MediaBox", "/Contents 9 0 R/MediaBox"), "30000 x 30000 pixels");
    assert_refused(fixture("formats/locked.pdf"), "is encrypted");
    assert_refused(&fixture("formats/letter.pdf")[..5000], "is cut off");
    assert_refused("%PDF-1.7\nnothing\n%%EOF", "is damaged");
    assert_refused("\u{feff} \r\n", "is empty");
    assert_refused([&[b'a'; 2000][..], &[0; 9]].concat(), "not a known kind");

    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, "a".repeat(9_000_000)).unwrap();
    assert!(Attachment::open(&log).unwrap_err().to_string().ends_with("the limit is 8 MB of text"));
}
