use super::{at, attach, pdf, pdf_with, read_fixture, shown};
use crate::tests::refusals::assert_refused;

#[test]
fn other_bytes_may_come_before_and_after() {
    let file = pdf(&at(50, 50, "The gate is green."));
    let web_page = "<p>Thank you</p>\n".repeat(500);
    let surroundings: [(&[u8], &[u8]); 4] = [
        (b"Notice: written in 0.4 seconds\n", b""),
        (b"<html><b>Warning</b>", b""),
        (b"\xef\xbb\xbf\0\x01", b"\0\0\0"),
        (b"", web_page.as_bytes()),
    ];
    for (before, after) in surroundings {
        assert_eq!(shown(&attach([before, file.as_bytes(), after].concat())), "The gate is green.");
    }
}

#[test]
fn a_text_about_a_pdf_is_text() {
    for text in ["Each begins with %PDF-1.7 or the like.".into(), format!("Like this:\n```\n{}```", pdf(""))]
    {
        assert_eq!(attach(text).mime(), "text/plain");
    }
}

#[test]
fn a_file_that_ends_within_an_update_is_cut_off() {
    assert_refused(pdf(&at(50, 50, "Draft")) + "7 0 obj <</Length 90>>stream\nBT", "is cut off");
}

#[test]
fn an_owners_password_is_not_asked_for() {
    assert!(
        read_fixture("owner-r6")
            .starts_with("Alpha: the efficient office staff shuffled\nfifty files.\n\nBravo")
    );
}

#[test]
fn a_file_inside_is_noted() {
    let clip = "/Annots[<</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(data.csv)>>>>]";
    let file = attach(pdf_with(&[(&at(50, 50, "See the data."), clip)]));
    assert!(file.notes()[0].starts_with("The files inside this PDF were left out."));
}

#[test]
fn many_pages_come_in_order() {
    let texts: Vec<_> = (1..=60).map(|number| format!("Gate {number} is green.")).collect();
    let contents: Vec<_> = texts.iter().map(|text| at(50, 50, text)).collect();
    let pages: Vec<_> = contents.iter().map(|content| (content.as_str(), "")).collect();
    assert_eq!(shown(&attach(pdf_with(&pages))), texts.join("\n"));
}
