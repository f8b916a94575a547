//! Web pages, email and notebooks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{ISO_8859_2, SHIFT_JIS};
use proptest::prelude::*;
use serde_json::json;

use super::refusals::assert_refused;
use super::{attach, fixture, seeded};
use crate::{Attachment, Block};

/// Its labels and text, with each inner file's name and type, and its text if it has any.
pub(super) fn shown(file: &Attachment) -> String {
    let mut lines = Vec::new();
    for section in file.document().iter().flat_map(|document| &document.sections) {
        lines.extend(section.label.iter().map(|label| format!("[{label}]")));
        for block in &section.blocks {
            lines.push(match block {
                Block::Text(text) => text.clone(),
                Block::File(inner) => format!("<{} {}>{}", inner.name(), inner.mime(), shown(inner)),
                Block::Picture(_) => "<picture>".into(),
            });
        }
    }
    lines.join("\n")
}

#[test]
fn a_web_page_is_read_as_its_text_and_keeps_its_source() {
    let source = "<!-- saved -->\n<!DOCTYPE html><title>Recipes</title><style>p{color:red}</style>\
        <h1>Plum jam</h1><script>let secret</script><p>Boil 10<sup>3</sup> g, <a href=/x>gently</a>.\
        <img src='data:image/png;base64,AAAA' alt=Pot><div hidden>Menu</div>\
        <table><tr><td><td>May<td>June<tr><th rowspan=2>Plums<td><td>4<tr><td colspan=2>a|b</table>";
    let page = attach(source);
    assert_eq!(
        shown(&page),
        "Title: Recipes\n\n# Plum jam\n\nBoil 10³ g, gently.[Figure: Pot]\n\n\
         |  | May | June |\n| --- | --- | --- |\n| Plums |  | 4 |\n|  | a\\|b |  |"
    );
    assert_eq!(page.mime(), "text/html");
    assert_eq!(page.notes().len(), 3, "{:?}", page.notes());
    assert_eq!(shown(&page.with_markup()), source);
}

#[test]
fn a_web_page_is_read_in_the_encoding_that_it_declares() {
    for (encoding, text) in [(ISO_8859_2, "Łódź"), (SHIFT_JIS, "池")] {
        let page = format!("<html><meta content='text/html; charset={}'><p>{text}", encoding.name());
        assert_eq!(shown(&attach(encoding.encode(&page).0)), text);
        assert_eq!(shown(&attach(&page)), text);
        let wide: Vec<u8> = format!("\u{feff}{page}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(shown(&attach(wide)), text);
    }
}

#[test]
fn unusual_web_pages_lose_no_text() {
    let large = attach(format!("<html><img src='data:image/png;base64,{}'><p>End", "A".repeat(8_100_000)));
    assert_eq!((shown(&large).as_str(), large.has_markup()), ("End", false));
    assert_eq!(shown(&attach(format!("<!--{}--><html><p>End", "licence ".repeat(200)))), "End");
    assert_eq!(shown(&attach("<html><div hidden><p>All of it</p></div>Wait")), "All of it\n\nWait");
    for depth in [140, 2000] {
        assert_eq!(shown(&attach(format!("<html>{}End", "<div>".repeat(depth)))), "End");
    }
    let shell = "<!doctype html><script>draw()</script>";
    assert_eq!(shown(&attach(shell)), shell);
}

#[test]
fn what_only_resembles_a_structure_stays_plain_text() {
    let licensed = format!("<!--{}-->\n# Readme", "licence ".repeat(200));
    for text in [
        "<script lang=\"ts\">\nlet n = 1;\n</script>\n<p>{n}</p>",
        "<template><div>{{ n }}</div></template>",
        "<Head><title>{title}</title></Head>",
        "<p align=\"center\"><img src=logo.png></p>\n\n# Readme",
        "<!doctype html><title>{% block title %}{% endblock %}</title>",
        &licensed,
        "From: Ann\nTo: Bob\nBuy milk.\n\nAnd eggs.",
        "From: Leeds\nTo: York\nPrice: 12\n\nBook it.",
        "From: Leeds\nTo: York\nPrice: 12",
        "{\"cells\": [1, 2]}",
        "{\"cells\": 1}\n{\"cells\": 2}",
    ] {
        let file = attach(text);
        assert_eq!((shown(&file).as_str(), file.mime()), (text, "text/plain"));
    }
}

fn email(parts: &[(&str, &[u8])]) -> String {
    let part = |(headers, body): &(&str, &[u8])| {
        format!("--b\r\n{headers}\r\nContent-Transfer-Encoding: base64\r\n\r\n{}\r\n", STANDARD.encode(body))
    };
    format!(
        "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\r\nSubject: =?iso-8859-1?q?R=E9union?=\r\n\
         X-Spam: no\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n{}--b--\r\n",
        parts.iter().map(part).collect::<String>()
    )
}

#[test]
fn an_email_gives_its_headers_body_and_attachments() {
    let file = attach(email(&[
        ("Content-Type: text/plain; charset=iso-8859-1", b"At the caf\xe9."),
        ("Content-Type: image/png; name=weir.png", &fixture("red-top.png")),
        ("Content-Type: text/csv; name=prices.csv", b"th\xe9 \xe0 la menthe;tr\xe8s sucr\xe9"),
        ("Content-Type: application/octet-stream; name=setup.exe", b"MZ\0\x01\x02"),
        ("Content-Type: message/rfc822", b"Subject: Earlier\r\nMessage-ID: <1@a>\r\n\r\nHello"),
    ]));
    assert_eq!(
        shown(&file),
        "From: Zoë <zoe@example.org>\nSubject: Réunion\n\nAt the café.\n\n\
         Attachment: weir.png\n<weir.png image/png>\n\
         Attachment: prices.csv\n<prices.csv text/plain>thé à la menthe;très sucré\n\
         Attachment: setup.exe\nAttachment: Earlier\n<Earlier message/rfc822>Subject: Earlier\n\nHello"
    );
    assert!(matches!(file.notes(), [note] if note.contains("setup.exe is not a known kind")));
    assert_eq!(file.mime(), "message/rfc822");
}

#[test]
fn an_email_is_known_by_late_headers_and_keeps_those_it_does_not_know() {
    let text = format!("X-Route: {}\nTodo: buy milk\nMIME-Version: 1.0\n\nSoon.", "far ".repeat(300));
    assert_eq!(shown(&attach(format!("From: Ann\n{text}"))), "From: Ann\nTodo: buy milk\n\nSoon.");
    let mailbox = "From a Mon Jan  1 09:00:00 2024\nMessage-ID: <1@a>\n\nOne\n\n".repeat(2);
    assert_eq!(shown(&attach(mailbox)), "[Message 1]\nOne\n[Message 2]\nOne");
    assert_refused("From: a\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted or sealed email");
}

#[test]
fn files_past_the_limit_are_left_out_with_a_note() {
    let file = attach(email(&[("Content-Type: text/csv; name=a.csv", &b"a"[..]); 52]));
    assert_eq!(shown(&file).matches("<a.csv").count(), 50);
    assert_eq!(file.notes(), ["Left out: all but the first 50 of the 52 files in it."]);
}

#[test]
fn a_page_saved_as_mhtml_is_a_web_page() {
    let page = attach(
        "From: <Saved by Blink>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related; boundary=b\r\n\r\n\
         --b\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\
         Content-Location: https://example.org/\r\n\r\n<meta charset=3Dlatin2><h1>=A3=F3=\r\nd=BC</h1>\r\n\
         --b\r\nContent-Type: text/css\r\n\r\np{}\r\n--b--\r\n",
    );
    assert_eq!((shown(&page).as_str(), page.has_markup()), ("# Łódź", true));
}

#[test]
fn a_notebook_gives_its_cells_outputs_and_plots() {
    let plot = STANDARD.encode(fixture("red-top.png"));
    let notebook = json!({"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": [
        {"cell_type": "markdown", "source": ["# Rain\n", format!("![](data:image/png;base64,{plot})")]},
        {"cell_type": "code", "source": "plot(rain)", "outputs": [
            {"output_type": "stream", "text": ["10%\r100%\n", "mean 41.5\n"]},
            {"output_type": "display_data", "data": {"image/png": plot, "text/plain": "<Figure>"}},
            {"output_type": "error", "evalue": "no", "traceback": ["\u{1b}[0;31mKeyError\u{1b}[0m: no"]},
        ]},
    ]});
    let text = notebook.to_string();
    assert_eq!(
        shown(&attach(&text)),
        "[Cell 1]\n# Rain\n![](cell-1.png)\n<cell-1.png image/png>\n\
         [Cell 2]\n```python\nplot(rain)\n```\n\nOutput:\n```\n100%\nmean 41.5\n```\n\
         <cell-2.png image/png>\nOutput:\n```\nKeyError: no\n```"
    );
    assert_refused(&text[..text.len() / 2], "is cut off");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_note_that_begins_like_an_email_loses_no_word(lines in "((To: |Date: |Cost: | |)[a-z]{0,5}\n){0,6}") {
        let text = shown(&attach(format!("From: Ann\n{lines}")));
        prop_assert!(lines.split_whitespace().all(|word| text.contains(word)), "{text:?}");
    }
}
