use hayro::hayro_interpret::font::StandardFont;

use super::{at, attach, glyphs, pdf_with, read, read_fixture, shown, sized, stream};

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

#[test]
fn arabic_and_hebrew_are_read_from_the_right() {
    assert_eq!(read_fixture("rtl").replace("\n\n", "\n"), "تفتح المكتبة يوم السبت\nسعر التذكرة 250 دينار");
    let drawn = [backwards("(בבוקר)"), " 9:30 ".into(), backwards("נפתח בשעה")].concat();
    assert_eq!(read(&glyphs('U', 50, 50, &drawn)), "נפתח בשעה 9:30 (בבוקר)");
    assert_eq!(
        read(&glyphs('U', 50, 50, &format!("He said {} to me", backwards("שלום עולם")))),
        "He said שלום עולם to me"
    );
    // Shaped letters, drawn one at a time from the right.
    let shaped = (0..)
        .zip("\u{feb3}\u{fefc}\u{fee1}".chars())
        .map(|(index, it)| glyphs('U', 90 - 5 * index, 50, &it.to_string()));
    assert_eq!(read(&shaped.collect::<String>()), "سلام");
}

#[test]
fn a_table_in_hebrew_begins_at_the_right() {
    let row =
        |y, first: &str, second: &str| glyphs('U', 300, y, &backwards(first)) + &glyphs('U', 200, y, second);
    let drawn = [row(50, "פריט", &backwards("מחיר")), row(64, "לחם", "12"), row(78, "חלב", "7")].concat();
    assert_eq!(read(&drawn), "| פריט | מחיר |\n| --- | --- |\n| לחם | 12 |\n| חלב | 7 |");
}

#[test]
fn syllables_and_marks_keep_their_order() {
    let hindi = "किताब की कीमत तीन सौ रुपये है\nविद्यालय सोमवार को खुलेगा और परीक्षा मार्च में होगी";
    assert_eq!(read_fixture("indic").replace("\n\n", "\n"), hindi);
    let bengali = format!(
        "/Span<</ActualText<feff09a409bf>>>BDC {} EMC {}",
        glyphs('U', 50, 50, "\u{9bf}ত"),
        glyphs('U', 60, 50, "ন")
    );
    assert_eq!(read(&bengali), "তিন");
    let thai = [(50, 50, "ท"), (50, 50, "\u{e35}"), (50, 47, "\u{e48}"), (55, 50, "มา")];
    assert_eq!(read(&thai.map(|(x, y, text)| glyphs('U', x, y, text)).concat()), "ที่มา");
    assert_eq!(read("BT /F 10 Tf 50 700 Td [(COMIT) -167 (\\264) 500 (E)] TJ ET"), "COMITÉ");
}

#[test]
fn vertical_japanese_is_read_down_and_from_the_right() {
    assert_eq!(read_fixture("vertical"), "図書館は土曜日の午前九時に開きます");
    let columns = [(285, "午前九時に開く。"), (300, "図書館は土曜日の")];
    let one_by_one = |(x, text): (u32, &str)| -> String {
        (0..).zip(text.chars()).map(|(index, it)| glyphs('U', x, 50 + 10 * index, &it.to_string())).collect()
    };
    for drawn in [columns.map(one_by_one), columns.map(|(x, text)| glyphs('V', x, 50, text))] {
        assert_eq!(read(&drawn.concat()), "図書館は土曜日の午前九時に開く。");
    }
}

#[test]
fn letter_spaced_words_are_whole() {
    assert!(read_fixture("letterspaced").starts_with("# WORK HISTORY\n"));
    for spacing in [1.5, 3.0, 7.0] {
        assert_eq!(read(&format!("{spacing} Tc {}", at(50, 50, "WORK OF A YEAR"))), "WORK OF A YEAR");
    }
    assert_eq!(read("BT /F 10 Tf 50 700 Td [(1) -330 (2) -330 (3) -330 (4)] TJ ET"), "1 2 3 4");
}

#[test]
fn overprinted_text_is_read_once() {
    let line = at(50, 50, "Still 1100 crates");
    assert_eq!(read(&format!("{line} 1 0 0 1 0.4 0 cm {line} 1 0 0 1 0 0.4 cm {line}")), "Still 1100 crates");
    assert_eq!(read("BT /F 10 Tf 50 700 Td [(2) 530 (2) (7) 530 (7)] TJ ET"), "27");
    assert_eq!(read(&(at(50, 50, "120.00") + &at(50, 50, "150.00"))), "120.00 150.00");
    assert_eq!(read(&[at(50, 50, "38"), at(50, 50, "38"), at(61, 50, "kg")].concat()), "38kg");
}

#[test]
fn a_power_is_not_a_longer_number() {
    assert_eq!(read_fixture("superscript"), "The culture held 10⁶ cells and the tank holds 2¹⁰ litres.");
    for (rise, text, expected) in [(4, "-3", "10⁻³"), (4, "k", "10^k"), (4, "th", "10th"), (-2, "2", "10₂")]
    {
        let script = sized(7, 61, 50_u32.saturating_add_signed(-rise), text);
        assert_eq!(read(&(at(50, 50, "10") + &script)), expected);
    }
}

#[test]
fn an_embedded_japanese_font_needs_no_map_to_unicode() {
    let (program, _) = StandardFont::Helvetica.get_font_data();
    let hex: String = (*program).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let font = "/Resources<</Font<</J<</Subtype/Type0/BaseFont/ABCDEF+Mincho/Encoding/UniJIS-UCS2-H\
        /DescendantFonts[<</Subtype/CIDFontType0/FontDescriptor<</FontFile3 99 0 R>>\
        /CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>>>>>";
    let embedded = format!("99 0 obj {} endobj\ntrailer", stream("/Filter/ASCIIHexDecode", &hex));
    let file = pdf_with(&[(&glyphs('J', 50, 50, "水道料金"), font)]).replace("trailer", &embedded);
    assert_eq!(shown(&attach(file)), "水道料金");
}
