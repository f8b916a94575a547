use std::io::{Cursor, Read};

use serde_json::{Value, json};

use super::*;

fn column(name: &str, kind: ColumnKind) -> Column {
    Column { name: name.into(), kind, choices: vec!["Food".into(), "etc.".into()] }
}

#[test]
fn bare_words_become_values() {
    for (kind, said, value) in [
        (ColumnKind::Number, "-12.50.", json!(-12.5)),
        (ColumnKind::Number, "007", json!(7)),
        (ColumnKind::Number, "Unknown.", Value::Null),
        (ColumnKind::YesNo, "Yes.", json!(true)),
        (ColumnKind::YesNo, "no", json!(false)),
        (ColumnKind::Choice, "food.", json!("Food")),
        (ColumnKind::Choice, "Etc.", json!("etc.")),
        (ColumnKind::Text, "Café Nord.", json!("Café Nord")),
        (ColumnKind::Text, "Rossi S.p.A.", json!("Rossi S.p.A.")),
        (ColumnKind::Date, "2026-03-31.", json!("2026-03-31")),
    ] {
        assert_eq!(column("a", kind).value_of(said), value, "{said}");
    }
    assert!(!column("a", ColumnKind::Date).accepts(&json!("2026-02-30")));
}

#[test]
fn unsound_columns_are_named() {
    let fault = |columns: &[Column]| check_columns(columns).unwrap_err().message;
    let text = |name| column(name, ColumnKind::Text);
    assert!(fault(&[text("a"), text(" ")]).contains("Column 2"));
    assert!(fault(&[text("total"), text("total")]).contains("named total"));
    assert!(
        fault(&[Column { choices: Vec::new(), ..column("kind", ColumnKind::Choice) }]).contains("kind needs")
    );
}

fn sheet() -> Sheet {
    let kinds = [ColumnKind::Text, ColumnKind::Number, ColumnKind::Date, ColumnKind::YesNo];
    let columns =
        ["=shop", "total", "day", "paid"].into_iter().zip(kinds).map(|(name, kind)| column(name, kind));
    let values = [json!("=1+1\t"), json!(-12.5), json!("2026-03-31"), json!(true)];
    let cells = values.map(|value| Cell { unsure: value.is_number(), value, checked: false }).into();
    let filled = SheetRow { file: "-a.png".into(), cells, failure: None };
    let failed = SheetRow { file: "b.png".into(), cells: Vec::new(), failure: Some("Cut off".into()) };
    Sheet { columns: columns.collect(), rows: vec![filled, failed] }
}

#[test]
fn a_negative_amount_stays_a_number_and_a_formula_stays_text() {
    let csv = String::from_utf8(sheet().write(Format::Csv).unwrap()).unwrap();
    assert_eq!(
        csv.lines().collect::<Vec<_>>(),
        [
            "\u{FEFF}\"file\",\"'=shop\",\"total\",\"day\",\"paid\",\"note\"",
            "\"'-a.png\",\"'=1+1\t\",\"-12.5\",\"2026-03-31\",\"true\",\"Unsure: total\"",
            "\"b.png\",\"\",\"\",\"\",\"\",\"Cut off\"",
        ]
    );
    assert_eq!(
        sheet().tab_separated().lines().nth(1),
        Some("'-a.png\t\"'=1+1\t\"\t-12.5\t2026-03-31\ttrue\tUnsure: total")
    );
    let rows: Value = serde_json::from_slice(&sheet().write(Format::Json).unwrap()).unwrap();
    assert_eq!(
        [&rows[0]["values"]["total"], &rows[0]["unsure"], &rows[1]["error"]],
        [&json!(-12.5), &json!(["total"]), &json!("Cut off")]
    );

    let mut workbook = zip::ZipArchive::new(Cursor::new(sheet().write(Format::Xlsx).unwrap())).unwrap();
    let mut cells = String::new();
    workbook.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut cells).unwrap();
    assert!(
        ["<v>-12.5</v>", "<v>46112</v>", r#"t="b"><v>1</v>"#].iter().all(|cell| cells.contains(cell)),
        "{cells}"
    );
    assert!(!cells.contains("<f>"));
}

#[test]
fn a_space_in_a_number_is_no_way_to_end_it() {
    let meanings = [" Yes", ".", "\n", " ", "\u{202F}"].map(super::doubt::meaning);
    assert_eq!(meanings, ["yes", "", "", " ", " "]);
}
