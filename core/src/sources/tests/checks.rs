//! Citations and quotations against their sources.

use bezel_engine::Attachment;
use proptest::prelude::*;

use super::*;

fn sources() -> Vec<Passage> {
    let texts = [
        "Notice is **115 days**.\nThe bridge is unsafe above 1.5 t, and the balance is -40 €. It’s the keeper’s duty.",
        "Die Straße führt zum Café. 长江是中国最长的河流。| Rent | 12% |",
    ];
    let passage = |(number, text): (u32, &str)| Passage {
        number,
        name: "lease.pdf".into(),
        text: text.into(),
        ..Passage::default()
    };
    (1..).zip(texts).map(passage).collect()
}

fn found_in(answer: &str) -> Vec<Option<u32>> {
    let checks = check(answer, &sources(), &[]).into_iter();
    checks
        .filter_map(|it| if let Check::Quotation { found_in, .. } = it { Some(found_in) } else { None })
        .collect()
}

#[test]
fn a_quotation_is_found_whatever_its_marks_case_or_spacing() {
    for (answer, number) in [
        (r#"It says "notice is 115 days. The bridge," [1]."#, 1),
        ("“The bridge is *unsafe* … the balance is −40 €”", 1),
        (r#""it's [the lock] keeper's duty""#, 1),
        ("It says 'the bridge is unsafe', and that's all.", 1),
        ("> The bridge is\n> unsafe above 1.5 t [1]\n> — the lease", 1),
        ("„die Strasse führt“", 2),
        ("« Rent 12% »", 2),
        ("文中说「中国最长的河流」。", 2),
        (r#"See "lease.pdf"."#, 1),
    ] {
        assert_eq!(found_in(answer), [Some(number)], "{answer}");
    }
}

#[test]
fn an_invented_quotation_is_not_found_however_close_it_comes() {
    let invented = [
        "notice is 15 days",
        "The bridge is safe",
        "safe above 1.5 t",
        "unsafe above 15 t",
        "unsafe above 1",
        "the balance is 40 €",
        "the balance is -40 $",
        "the balance … The bridge",
        "duty. Die Straße",
        "中国最短的河流",
        "Rent > 12%",
    ];
    for words in invented {
        assert_eq!(found_in(&format!("It says “{words}” [1].")), [None], "{words}");
    }
    assert_eq!(found_in("> The owner lied about \"the bridge\""), [None]);
}

#[test]
fn code_inches_and_apostrophes_are_no_quotations_or_citations() {
    let answer = "A 5\" by 7\" card isn't the users' own. `x[3] = \"a\"`\n```\nprint(\"hi\", y[4])\n```\n[5](https://a.b) [2024]";
    assert_eq!(check(answer, &sources(), &[]), []);
}

#[test]
fn a_citation_of_no_source_and_a_quotation_from_another_are_told() {
    let checks = check(r#"Yes [1, 2], [2-3] and 【Source 9】. "Die Straße" [1]."#, &sources(), &[]);
    assert_eq!(
        Vec::from_iter(checks.iter().filter_map(Check::sentence)),
        [
            "[2-3] cites a source that the model was not given.",
            "【Source 9】 cites a source that the model was not given.",
            "Quotation found in [2], not where it is cited: “Die Straße”",
        ]
    );
}

#[test]
fn what_a_note_says_is_no_proof() {
    let file = Attachment::from_bytes("a.txt", "The lock opens at dawn.").unwrap();
    let (hash, text) = (Some(hex::encode(file.digest())), "It opens at noon.".into());
    let note = Passage { number: 1, origin: Origin::Note, hash, text, ..Passage::default() };
    let checks = check(r#""opens at noon" or "opens at dawn""#, &[note], &[file]);
    assert!(matches!(
        checks[..],
        [
            Check::Quotation { found_in: None, found_in_file: None, .. },
            Check::Quotation { found_in_file: Some(_), .. }
        ]
    ));
}

#[test]
fn any_run_of_a_sources_words_is_found_and_any_answer_can_be_checked() {
    let words = prop::collection::vec("[a-zäßλ]{1,8}|[0-9]{1,4}|[河流]", 2..30);
    proptest!(seeded(128), |(words in words, start in 0..30_usize, noise in r#"(\PC|["“”'>`\[\]1\n-]){0,40}"#)| {
        let source = [Passage { number: 1, text: words.join(" "), ..Passage::default() }];
        let checks = check(&format!("“{}”", words[start % words.len()..].join("  ")), &source, &[]);
        let is_found = matches!(checks[..], [Check::Quotation { found_in: Some(1), .. }]);
        prop_assert!(is_found);
        prop_assert!(check(&noise, &source, &[]).len() <= noise.len());
    });
}
