use proptest::prelude::*;

use super::{at, attach, pdf_with, read, read_fixture, shown, sized};
use crate::tests::seeded;

const STATEMENT: [[&str; 4]; 4] = [
    ["Date", "Item", "Paid out", "Paid in"],
    ["3 May", "Marlow", "120.00", ""],
    ["4 May", "Henley", "", "75.00"],
    ["6 May", "Putney", "18.50", ""],
];
const TABLE: &str = "| Date | Item | Paid out | Paid in |\n| --- | --- | --- | --- |\n\
    | 3 May | Marlow | 120.00 |  |\n| 4 May | Henley |  | 75.00 |\n| 6 May | Putney | 18.50 |  |";

/// The statement's cells by rows, with where each column begins in the heading and below it.
fn statement(headings: [u32; 4], figures: [u32; 4]) -> Vec<String> {
    let cell = |index: usize| {
        let (row, column) = (index / 4, index % 4);
        at(if row == 0 { headings } else { figures }[column], 100 + 16 * row as u32, STATEMENT[row][column])
    };
    (0..16).map(cell).collect()
}

#[test]
fn a_table_keeps_its_empty_cells() {
    assert!(read_fixture("table").ends_with(TABLE));
    let columns = [50, 150, 250, 350];
    let cells = statement(columns, columns);
    let by_columns: String = (0..16).map(|index| cells[index % 4 * 4 + index / 4].as_str()).collect();
    let upright_rules =
        "45 645 400 68 re 45 696 m 445 696 l 145 645 m 145 713 l 245 645 m 245 713 l 345 645 m 345 713 l S ";
    let tight = [50, 82, 119, 159];
    let drawings = [
        cells.concat(),
        by_columns,
        cells.concat() + upright_rules,
        statement(tight, tight).concat(),
        statement(columns, [50, 150, 305, 405]).concat(),
    ];
    for (index, drawing) in drawings.iter().enumerate() {
        assert_eq!(read(drawing), TABLE, "drawing {index}");
    }
    let between = [at(50, 70, "May"), cells.concat(), at(50, 170, "Thanks")].concat();
    assert_eq!(read(&between), format!("May\n\n{TABLE}\n\nThanks"));
}

#[test]
fn a_cell_may_have_several_lines_and_a_bar() {
    let cells = [
        (50, 50, "Item"),
        (200, 50, "Cost"),
        (50, 70, "Rope, a|b"),
        (50, 82, "and oars"),
        (200, 70, "12"),
        (50, 102, "Tea"),
        (200, 102, "3"),
    ];
    let drawn: String = cells.iter().map(|&(x, y, text)| at(x, y, text)).collect();
    assert_eq!(read(&drawn), "| Item | Cost |\n| --- | --- |\n| Rope, a\\|b and oars | 12 |\n| Tea | 3 |");
}

#[test]
fn columns_are_read_in_turn_however_they_are_drawn() {
    let line = |side: &str, number: u32| format!("the {side} column goes on with its line {number}");
    let column = |side, x| (0..4).map(move |number| at(x, 100 + 12 * number, &line(side, number)));
    let title = at(200, 60, "A title that runs over both of them");
    let (left, right) = (column("left", 50), column("right", 300));
    let by_lines: String = left.clone().zip(right.clone()).map(|(left, right)| left + &right).collect();
    let text = |side| (0..4).map(|number| line(side, number)).collect::<Vec<_>>().join("\n");
    let expected =
        format!("A title that runs over both of them\n\n{}\n\n{}\n\n7", text("left"), text("right"));
    for body in [left.clone().chain(right.clone()).collect(), right.chain(left).collect(), by_lines] {
        assert_eq!(read(&[title.as_str(), &body, &at(50, 760, "7")].concat()), expected);
    }
}

#[test]
fn headings_and_lists_are_marked_and_in_their_places() {
    assert_eq!(
        read_fixture("order"),
        "# Heron Bakery\n\n- Baked rye loaves\n\n# Stoat Garage\n\n- Mended gearboxes"
    );
    let item = |x, y, marker, text| at(x, y, marker) + &at(x + 20, y, text);
    let page = [
        sized(20, 50, 50, "Orchard"),
        sized(14, 50, 80, "Fruit"),
        item(50, 100, "\\225", "Apples"),
        item(70, 112, "\\225", "Russet"),
        item(50, 140, "1.", "Pick them"),
        item(50, 152, "2.", "Store them some-"),
        at(70, 164, "where cool"),
    ];
    let expected =
        "# Orchard\n\n## Fruit\n\n- Apples\n  - Russet\n\n1. Pick them\n2. Store them somewhere cool";
    assert_eq!(read(&page.concat()), expected);
}

#[test]
fn a_turned_page_is_read_and_a_watermark_breaks_no_line() {
    let lines = at(50, 400, "The first line of the page") + &at(50, 412, "and the second");
    let drawn = lines + "BT /F 10 Tf 0.7 0.7 -0.7 0.7 70 385 Tm (Draft) Tj ET";
    for entries in ["", "/Rotate 90", "/Rotate 180"] {
        assert_eq!(
            shown(&attach(pdf_with(&[(&drawn, entries)]))),
            "The first line of the page\nand the second\n\nDraft"
        );
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_word_is_lost_or_repeated(
        words in prop::collection::vec((0..12u32, 1..40u32, 8..13u32), 1..60),
        rules in prop::collection::vec((0..12u32, 0..20u32, 1..6u32, 1..9u32), 0..12),
    ) {
        let word = |(index, &(x, y, size))| sized(size, 20 + 45 * x, 20 + 7 * y, &format!("w{index}x"));
        let rule = |&(x, y, across, down)| format!("{} {} {} {} re S ", 15 + 45 * x, 500 + 14 * y, 45 * across, 14 * down);
        let text = read(&words.iter().enumerate().map(word).chain(rules.iter().map(rule)).collect::<String>());
        for index in 0..words.len() {
            prop_assert_eq!(text.matches(&format!("w{index}x")).count(), 1, "w{}x in {}", index, text);
        }
    }
}
