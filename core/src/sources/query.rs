//! What is searched for: a question, and what its chat has established.

use std::sync::LazyLock;

use bezel_engine::{Message, Role};
use regex::Regex;

use super::terms;
use crate::fold::fold;

const EARLIER_QUESTIONS: usize = 3;
/// Of each earlier message. An answer's start names what it found.
const EARLIER_BYTES: usize = 240;
/// A question with more words of its own names its subject, whatever else it says.
const MOST_WORDS_OF_A_FOLLOW_UP: usize = 4;

pub struct Query {
    pub(super) question: String,
    pub(super) earlier: String,
}

impl Query {
    pub fn new(question: &str) -> Self {
        Self { question: question.into(), earlier: String::new() }
    }

    /// That of a conversation's last question.
    pub fn of(messages: &[Message]) -> Self {
        let text = |message: &Message| message.texts().collect::<Vec<_>>().join("\n");
        let last = messages.iter().rposition(|message| message.role() == Role::User).unwrap_or(0);
        let before = |role| messages[..last].iter().rev().filter(move |message| message.role() == role);
        let mut earlier = String::new();
        for said in
            before(Role::User).take(EARLIER_QUESTIONS).chain(before(Role::Assistant).take(1)).map(text)
        {
            earlier.extend([&said[..said.floor_char_boundary(EARLIER_BYTES)], "\n"]);
        }
        Self { question: messages.get(last).map(text).unwrap_or_default(), earlier }
    }

    /// Whether the question leans on what came before, as "and in 2024?" and "where did she study?" do.
    pub(super) fn is_follow_up(&self) -> bool {
        static CUES: LazyLock<Regex> = LazyLock::new(|| {
            let openings =
                r"^\W*(and|but|also|what about|how about|und|et|y|e|en|а|и)\b|^(那|では|それ|그럼)|呢\W*$";
            let pronouns = r"\b(it|its|they|them|their|he|him|his|she|her|that|those|these|then|more|else)\b";
            Regex::new(&format!("{openings}|{pronouns}")).expect("the pattern is sound")
        });
        let words = terms::count_subject_words(&self.question);
        words == 0 || (words <= MOST_WORDS_OF_A_FOLLOW_UP && CUES.is_match(&fold(&self.question)))
    }
}
