//! Where a document is cut.

use bezel_engine::Attachment;
use proptest::prelude::*;

use super::super::split::{FEWEST_BYTES, MOST_BYTES, MOST_HEADER_BYTES, cut, passages};
use super::*;

fn split(name: &str, text: &str) -> Vec<Passage> {
    passages(&Attachment::from_bytes(name, text).unwrap())
}

#[test]
fn a_passage_ends_at_a_heading_and_knows_those_above_it() {
    let text =
        "Intro.\n\n# Rivers\n## Locks\nOpen at dawn.\n```\n# code\n```\n## Weirs\nShut.\n# Seas\nSalt.";
    let found = split("a.md", text);
    let places =
        Vec::from_iter(found.iter().map(|it| (it.heading.as_deref(), it.text.lines().last().unwrap())));
    assert_eq!(
        places,
        [
            (None, "Intro."),
            (Some("Rivers › Locks"), "```"),
            (Some("Rivers › Weirs"), "Shut."),
            (Some("Seas"), "Salt.")
        ]
    );
    assert_eq!(split("a.py", text).len(), 1);
}

#[test]
fn a_table_is_cut_between_its_rows_and_each_piece_has_its_header() {
    let tables = [
        ("a.md", "| pond | depth |\n| --- | --- |\n", "| Pond {} | 4 |\n"),
        ("a.csv", "pond,depth\n", "Pond {},4\n"),
    ];
    for (name, header, row) in tables {
        let rows: String = (0..400).map(|number| row.replace("{}", &number.to_string())).collect();
        let found = split(name, &format!("{header}{rows}"));
        assert!(found.len() > 3);
        let bodies = found.iter().map(|passage| format!("{}\n", passage.text.strip_prefix(header).unwrap()));
        assert_eq!(bodies.collect::<String>(), rows);
    }
}

#[test]
fn an_empty_line_in_a_cell_begins_no_new_table() {
    let found = split("a.csv", &format!("name,note\n{}", "Ann,\"One.\n\nTwo.\"\n".repeat(200)));
    assert!(found.len() > 1 && found.iter().all(|passage| passage.text.starts_with("name,note\n")));
}

#[test]
fn a_sheet_has_its_name_and_no_page() {
    let found = passages(&Attachment::open(fixture("media/documents/ponds.xlsx")).unwrap());
    assert!(found[0].label.as_ref().unwrap().starts_with("Sheet") && found[0].page.is_none());
}

#[test]
fn a_long_paragraph_is_cut_at_its_sentences() {
    for sentence in ["The keeper opened the lock. ", "长江是中国最长的河流。"] {
        let found = split("a.txt", &sentence.repeat(300));
        assert!(found.len() > 4 && found.iter().all(|passage| passage.text.ends_with(sentence.trim())));
    }
}

#[test]
fn no_word_is_lost_and_no_passage_is_long() {
    let line = prop_oneof![
        Just(String::new()),
        "#{1,3} [a-z ]{1,40}",
        "[a-zß河. ]{1,900}",
        "[a-z]{2000,4000}",
        "```"
    ];
    proptest!(seeded(64), |(lines in prop::collection::vec(line, 1..24), usual in 1..400_usize)| {
        let text = format!("Start\n{}", lines.join("\n"));
        let solid = |text: &str| text.replace(char::is_whitespace, "");
        let found = split("a.md", &text);
        prop_assert_eq!(found.iter().map(|passage| solid(&passage.text)).collect::<String>(), solid(&text));
        prop_assert!(found.iter().all(|it| it.text.len() <= MOST_BYTES + FEWEST_BYTES + MOST_HEADER_BYTES));
        let pieces = cut(&text, usual);
        prop_assert!(pieces.iter().all(|piece| piece.len() < usual + 4));
        prop_assert_eq!(pieces.into_iter().map(|piece| &text[piece]).collect::<String>(), text);
    });
}
