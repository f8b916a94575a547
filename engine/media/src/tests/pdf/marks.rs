//! Where a passage stands on its page.

use super::{at, attach, pdf_with};
use crate::Cancel;

#[test]
fn each_line_of_a_passage_is_marked_and_no_other_word() {
    let lines = [
        at(50, 100, "The keeper opened the lock at dawn."),
        at(50, 400, "Barges with timber passed down-"),
        at(50, 412, "stream before the keeper woke."),
    ];
    let passage = "Barges with **timber** passed downstream before the keeper woke.";
    let marks = |entries| {
        let file = attach(pdf_with(&[(&at(50, 100, "Contents"), ""), (&lines.concat(), entries)]));
        let areas = file.areas_of(passage, 1, &Cancel::new()).unwrap();
        assert!(file.areas_of(passage, 0, &Cancel::new()).unwrap().is_empty());
        Vec::from_iter(areas.iter().map(|area| area.map(|share| (share * 100.0).round() as u32)))
    };
    assert_eq!(marks(""), [[8, 49, 33, 50], [8, 50, 32, 52]]);
    // Turned clockwise, the lines run down from the top, left of the middle.
    let turned = marks("/Rotate 90");
    assert!(
        turned.len() >= 2 && turned.iter().all(|area| (47..52).contains(&area[0]) && area[3] < 35),
        "{turned:?}"
    );
}
