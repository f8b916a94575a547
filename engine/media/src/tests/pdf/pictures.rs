use super::{at, attach, glyphs, pdf, pdf_with, read, shown};
use crate::{Cancel, Filter};

const TEXT: &str = "The harvest was larger this year than in any year before.";
const LOGO: &str = "q 60 0 0 30 500 750 cm /A Do Q ";

/// Bars, of other heights for each seed.
fn chart(seed: usize) -> String {
    (0..4).map(|bar| format!("{} 400 20 {} re f ", 100 + 30 * bar, 40 + 9 * bar + 2 * seed)).collect()
}

#[test]
fn a_scan_is_shown_whatever_is_stamped_on_it() {
    let stamp = "Signed electronically. Envelope 7F3A21C9-55D0-4B1E-9C77-0A12BE64D3F8";
    let scan = |name| format!("q 600 0 0 800 0 0 cm /{name} Do Q {}", at(20, 20, stamp));
    let file = attach(pdf_with(&[(&scan('A'), ""), (&scan('B'), "")]));
    assert_eq!(shown(&file), format!("{stamp}\n[picture]\n{stamp}\n[picture]"));
    assert!(file.notes().is_empty());
}

#[test]
fn a_figure_is_shown_after_the_text_and_a_shaded_box_is_not() {
    let plot = "100 400 m 150 430 l 200 410 l 250 460 l 300 440 l S";
    for figure in ["q 200 0 0 150 100 400 cm /A Do Q", &chart(0), plot] {
        assert_eq!(read(&(at(50, 50, TEXT) + figure)), format!("{TEXT}\n[picture]"), "{figure}");
    }
    assert_eq!(
        read(&format!("0.9 g 40 400 500 380 re f 0 g 40 300 m 540 300 l S {}", at(50, 50, TEXT))),
        TEXT
    );
}

#[test]
fn a_long_report_costs_a_few_pictures_and_names_the_rest() {
    let page = |index: usize| {
        [LOGO, &at(50, 50, TEXT), &if index < 9 { chart(10 * index) } else { String::new() }].concat()
    };
    let pages: Vec<_> = (0..30).map(page).collect();
    let file = attach(pdf_with(&pages.iter().map(|page| (page.as_str(), "")).collect::<Vec<_>>()));
    assert_eq!(shown(&file).matches("[picture]").count(), 6);
    let [figures, logos] = file.notes() else { panic!("{:?}", file.notes()) };
    assert!(figures.starts_with("The figures on pages ") && logos.starts_with("Logos"), "{figures} {logos}");
}

#[test]
fn text_with_no_characters_is_shown() {
    assert_eq!(read(&glyphs('U', 50, 50, "\u{e001}\u{e002}\u{e003}")), "[picture]");
}

#[test]
fn a_font_that_is_not_embedded_is_drawn_with_one_of_the_machines() {
    // Hebrew, which the built-in fonts lack as they do Japanese, and which every system's fonts have.
    let file = attach(pdf(&format!("9 0 0 9 0 -6400 cm {}", glyphs('U', 10, 30, "שלום"))));
    let page = file.document().unwrap().sections[0].page.clone().unwrap();
    let pixels = page.resized(150, 200, Filter::CatmullRom, &Cancel::new()).unwrap();
    assert!(pixels.rgb().iter().filter(|&&level| level < 100).count() > 100);
}
