//! What a query finds.

use bezel_engine::Message;
use proptest::prelude::*;

use super::*;

#[test]
fn words_are_found_as_people_type_them() {
    let shelf = Shelf::new(&[
        ("en.txt", "The keepers were opening the locks."),
        ("de.txt", "Die Hauptstraße führt zum Café."),
        ("zh.txt", "长江是中国最长的河流。"),
        ("ja.txt", "東京タワーは赤いです。"),
        ("ru.txt", "Мы говорили о библиотеке."),
        ("Budget 2031.txt", "Twelve hundred."),
    ]);
    for (query, name) in [
        ("who opened a lock?", "en.txt"),
        ("HAUPTSTRASSE", "de.txt"),
        ("cafe\u{301} fuhrt", "de.txt"),
        ("哪条河最长", "zh.txt"),
        ("ﾀﾜｰ", "ja.txt"),
        ("библиотека", "ru.txt"),
        ("the budget", "Budget 2031.txt"),
    ] {
        assert_eq!(shelf.found(query), [name], "{query}");
    }
    shelf.write("near.txt", "I don't know of international interest.");
    shelf.update();
    for query in ["what is the weather?", "why can't zebras fly", "interview"] {
        assert!(shelf.found(query).is_empty(), "{query}");
    }
}

#[test]
fn a_word_counts_though_half_of_a_small_folder_has_it() {
    let shelf = Shelf::new(&[
        ("a.txt", "The warranty lasts two years."),
        ("b.txt", "A warranty claim."),
        ("c.txt", "The river is long."),
    ]);
    assert_eq!(shelf.found("How long does the warranty last?")[0], "a.txt");
    let alone = Shelf::new(&[("d.txt", "The warranty lasts long.")]);
    let hits = search(
        &[&shelf.index, &alone.index],
        &Query::new("How long does the warranty last?"),
        None,
        1,
        &Cancel::new(),
    );
    assert_eq!(hits.unwrap()[0].name, "d.txt");
}

#[test]
fn any_text_is_a_query() {
    let shelf = Shelf::new(&[("a.txt", "near and far")]);
    assert_eq!(shelf.found(r#"NEAR( "x* OR -name: ^"#), ["a.txt"]);
    proptest!(seeded(200), |(query in r#"(\PC|\pM|["*:^()\x00 ]|AND|NOT){0,12}"#)| {
        prop_assert!(search(&[&shelf.index], &Query::new(&query), None, 3, &Cancel::new()).is_ok());
    });
}

#[test]
fn a_follow_up_searches_with_what_came_before_and_a_new_subject_does_not() {
    let shelf = Shelf::new(&[
        ("a.txt", "The staff party of 2024 was in June."),
        ("b.txt", "Revenue in 2023 came to nine million."),
        ("c.txt", "Revenue in 2024 came to eleven million, after a slow start."),
        ("d.txt", "The roof was mended with red clay tiles by a local builder."),
        ("e.txt", "Parking is free."),
        ("f.txt", "Dogs are welcome."),
    ]);
    let after = |question: &str| {
        let said = [Message::user("What was the revenue in 2023?", []), Message::assistant("Nine million.")];
        let hits = shelf.hits(&Query::of(&[&said[..], &[Message::user(question, [])]].concat()), None);
        Vec::from_iter(hits.into_iter().map(|hit| hit.name))
    };
    assert_eq!(shelf.found("and in 2024?")[0], "a.txt");
    assert_eq!(after("and in 2024?")[0], "c.txt");
    assert_eq!(after("Which builder mended the roof with tiles?"), ["d.txt"]);
    assert_eq!(after("Is parking free?"), ["e.txt"]);
    assert!(after("What is the capital of Peru?").is_empty());
    assert_eq!(after("Why was it so?")[0], "b.txt");
}

#[test]
fn meaning_joins_the_ranking_as_vectors_arrive() {
    let shelf = Shelf::new(&[
        ("a.txt", "?!?! ..."),
        ("b.txt", "Barges carry timber."),
        ("c.txt", "Barges carry timber."),
    ]);
    let embedder = embedder();
    let first = |query| shelf.hits(&Query::new(query), Some(&embedder)).first().map(|hit| hit.name.clone());
    assert_eq!([first("?!?! ..."), first("timber")], [None, Some("b.txt".into())]);
    while shelf.index.embed_some(&embedder, &Cancel::new()).unwrap() {}
    assert_eq!(first("?!?! ...").unwrap(), "a.txt");
    assert_eq!(shelf.found("timber"), ["b.txt", "c.txt"]);
}

#[test]
fn a_question_about_all_of_a_file_is_told_from_one_about_a_part() {
    for question in
        ["Summarise this", "list every date", "List me all names", "Fasse es zusammen", "Résumez", "请总结"]
    {
        assert!(wants_everything(question), "{question}");
    }
    for question in ["Who signed it?", "When does work resume on the list?", "Is the outlier named?"] {
        assert!(!wants_everything(question), "{question}");
    }
}
