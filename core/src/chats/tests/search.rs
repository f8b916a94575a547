//! Folding, excerpts, and finding in one chat.

use super::*;

const FOLDED: [(&str, &str); 8] = [
    ("αθηνα", "Αθήνα"),
    ("hauptstrasse", "Hauptstraße"),
    ("tromso", "Tromsø"),
    ("lodz", "Łódź"),
    ("елка", "Ёлка"),
    ("مرحبا", "مَرْحَبًا"),
    ("שלום", "שָׁלוֹם"),
    ("ガス", "ｶﾞｽ"),
];

#[track_caller]
fn assert_finds_each_way(store: &Store) {
    for (typed, written) in FOLDED {
        for query in [typed, written] {
            assert_eq!(store.found(query), [format!("To |{written}|!")], "{query}");
        }
    }
}

#[test]
fn a_word_is_found_without_its_marks_and_shown_with_them() {
    let Fixture { store, folder: _folder, .. } = fixture();
    for (_, written) in FOLDED {
        store.start("Where?", &format!("To {written}!"));
    }
    assert_finds_each_way(&store);
    store.rename(store.start("a", "b"), "Ærøskøbing").unwrap();
    assert_eq!(store.search("aerosk").unwrap()[0].excerpt, ["", "Ærøskøbing", ""]);
}

#[test]
fn an_earlier_index_is_folded_at_the_next_start_even_if_a_kill_came_after_the_schema_step() {
    let Fixture { store, home, folder: _folder } = fixture();
    for (_, written) in FOLDED {
        let text = format!("To {written}!");
        let answer = store.branch(store.start("Where?", &text)).unwrap()[1];
        let unfolded = text.replace("ｶﾞｽ", "\u{200B}ｶ\u{200B}\u{200B}ﾞ\u{200B}\u{200B}ｽ\u{200B}");
        store.run("REPLACE INTO search (rowid, text) VALUES (?, ?)", (answer, unfolded)).unwrap();
    }
    assert!(store.found("tromso").is_empty());
    store.run("CREATE TABLE refolded (id INTEGER PRIMARY KEY, text TEXT NOT NULL)", []).unwrap();
    drop(store);

    let store = Store::open(&home).unwrap();
    assert_finds_each_way(&store);
    assert_eq!(store.found("where").len(), FOLDED.len());
    assert_eq!(store.column("SELECT v FROM search_config WHERE k = 'secure-delete'", []).unwrap(), [1]);
    for chat in store.chats(99).unwrap() {
        store.set_deleted(chat.id, true).unwrap();
        store.purge(chat.id).unwrap();
    }
    store.close().unwrap();
    assert_eq!(files_holding(&home, "auptstra"), [""; 0]);
}

#[test]
fn an_excerpt_shows_the_rarest_word_and_marks_none_inside_another() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let filler = "the scatter ".repeat(40);
    store.start("Long", &format!("{filler}a cat\nnaps. {}", "z ".repeat(40)));
    let excerpt = "…scatter |the| scatter |the| scatter a |cat| naps. z z z z z z z z z z…";
    assert_eq!(store.found("the cat"), [excerpt]);
}

#[test]
fn an_excerpt_of_any_text_is_a_part_of_it() {
    let Fixture { store, folder: _folder, .. } = fixture();
    let chat = store.start("a", "b");
    let config = ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(title in "[aßsกั้ำ北½\u{301} -]{0,60}", query in "[aßsกั้北1 -]{1,4}")| {
        store.rename(chat, &title).unwrap();
        for hit in store.search(&query).unwrap().iter().filter(|hit| hit.message.is_none()) {
            prop_assert!(hit.excerpt.len() >= 3 && title.contains(hit.excerpt.concat().trim_matches('…')));
        }
    });
}

#[test]
fn finding_in_a_chat_counts_what_is_shown() {
    let Fixture { store, home, folder: _folder } = fixture();
    let chat = store.blank_chat(&[]).unwrap();
    let first = store.turn(chat, None, "Straße or STRASSE or Straße?", "It’s a **main**\nroad, 2*3.");
    store.turn(chat, Some(first), "And?", "See [the road](https://example.com/road) (a railroad).");
    drop(store);
    let chats = Chats::new(home);
    assert_eq!(chats.find(chat, Some(first), "road").unwrap().len(), 1);
    let found = |query| -> Vec<_> {
        let all = chats.find(chat, None, query).unwrap().into_iter();
        all.map(|it| format!("{} x{} {}", it.place, it.count, it.spellings.join("|"))).collect()
    };
    assert_eq!(found("trass"), ["0 x3 TRASS|traß"]);
    assert_eq!(found("it's a main road"), ["1 x1 It’s a **main**\nroad"]);
    assert_eq!(found("road"), ["1 x1 road", "3 x2 road"]);
    assert_eq!(found("2*3"), ["1 x1 2*3"]);
    // The last is only in a thought.
    for query in [" ", "\u{301}", "example", "hm"] {
        assert_eq!(found(query), [""; 0], "{query}");
    }
}
