use super::{at, attach, pdf_with, read, read_fixture, shown};

fn annotated(content: &str, annotations: &[String]) -> String {
    shown(&attach(pdf_with(&[(content, &format!("/Annots[{}]", annotations.concat()))])))
}

/// A box whose text would stand at `x` and `y`.
fn widget(x: u32, y: u32, width: u32, entries: &str) -> String {
    format!("<</Subtype/Widget/Rect[{x} {} {} {}]{entries}>>", 796 - y, x + width, 810 - y)
}

#[test]
fn a_drawn_value_is_read_once_beside_its_label() {
    let fields = "Plot: Quince Corner\nCrop: Rhubarb\nYears: 7\n[x] Needs a shed\n[ ] Keeps bees";
    assert!(read_fixture("form").replace("\n\n", "\n").ends_with(fields));
}

#[test]
fn undrawn_values_are_read() {
    let labels =
        [at(50, 50, "Town"), at(50, 66, "Size"), at(50, 82, "Secret"), at(50, 98, "Member")].concat();
    let fields = [
        widget(150, 50, 100, "/Parent<</FT/Tx/V<feff004b00f6006c006e>>>"),
        widget(150, 66, 100, "/FT/Ch/V(l)/Opt[[(s)(Small)][(l)(Large)]]"),
        widget(150, 82, 100, "/FT/Tx/Ff 8192/V(hidden)"),
        widget(150, 98, 12, "/FT/Btn/V/Yes"),
        widget(150, 300, 100, "/FT/Tx/TU(Remarks)/V(None)"),
        widget(150, 400, 100, "/FT/Tx/F 2/V(unseen)"),
    ];
    assert_eq!(annotated(&labels, &fields), "Town Köln\nSize Large\nSecret\nMember [x]\n\nRemarks: None");
}

#[test]
fn one_button_of_a_group_is_ticked() {
    let button =
        |x, state| widget(x, 50, 10, &format!("/Parent<</FT/Btn/Ff 32768/V/No>>/AP<</N<</{state} 3 0 R>>>>"));
    let labels = at(65, 50, "Yes") + &at(165, 50, "No");
    assert_eq!(annotated(&labels, &[button(50, "Yes"), button(150, "No")]), "[ ] Yes [x] No");
}

#[test]
fn a_label_may_be_above_its_box() {
    let labels = at(50, 50, "First name") + &at(250, 50, "Last name");
    let fields = [widget(50, 64, 150, "/FT/Tx/V(Ada)"), widget(250, 64, 150, "/FT/Tx/V(Quill)")];
    assert_eq!(annotated(&labels, &fields), "First name Ada Last name Quill");
}

#[test]
fn values_that_were_printed_afterwards_stay_with_their_labels() {
    let form = [at(50, 50, "Plot:"), at(50, 64, "Crop:"), at(150, 50, "North"), at(150, 64, "Leeks")];
    assert_eq!(read(&form.concat()), "Plot: North\nCrop: Leeks");
    let blanks = [at(50, 50, "Name ________ Age ____"), at(85, 49, "Ada"), at(152, 49, "36")];
    assert_eq!(read(&blanks.concat()), "Name ________ Ada Age ____ 36");
}

#[test]
fn comments_follow_the_page_with_the_words_that_they_mark() {
    let over_word = "/Rect[0 0 9 9]/QuadPoints[77 760 102 760 77 746 102 746]";
    let comments = [
        "<</Subtype/Text/Rect[400 700 416 716]/Contents(Too soon?)>>".into(),
        format!("<</Subtype/Highlight{over_word}/T(Ada)/Contents(Every fifth)>>"),
        format!("<</Subtype/StrikeOut{over_word}>>"),
    ];
    let expected = "Paint every spring\n\n> Comment: Too soon?\n\n> Comment by Ada, at “every”: Every fifth\n\n\
                    > Struck out, at “every”";
    assert_eq!(annotated(&at(50, 50, "Paint every spring"), &comments), expected);
}
