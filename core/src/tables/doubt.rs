//! Whether the model was unsure of a value, by its probabilities before the mask. After it, a token that the
//! model did not want at all would look certain for being the only one left.

use std::collections::HashMap;
use std::ops::Range;

use bezel_engine::{Completion, Engine};
use serde_json::value::RawValue;

/// How many of the likeliest tokens are looked at.
pub const RIVALS: usize = 8;
/// A value is unsure if one of its tokens was less likely.
const SURE: f32 = 0.7;

/// Of an answer that is one bare value. Its end counts too: the mask may have cut "1,250" down to "1".
pub(super) fn is_unsure(answer: &Completion, engine: &Engine) -> bool {
    let last = answer.tokens.last().copied();
    let meaning = |id| if Some(id) == last { String::new() } else { meaning_of(id, engine) };
    (0..answer.tokens.len()).any(|index| probability(answer, index, meaning) < SURE)
}

/// Those of an answer that is a JSON object, in its order. The answer needs its log-probabilities.
pub fn unsure_properties(answer: &Completion, engine: &Engine) -> Vec<String> {
    // A token that is part of a character is spelt as a whole one, so these offsets are not those of the answer's text.
    let (mut spelt, mut ends) = (String::new(), Vec::new());
    for (index, &id) in answer.tokens.iter().enumerate() {
        if index >= answer.thought_tokens {
            spelt += &engine.token_text(id);
        }
        ends.push(spelt.len());
    }
    let is_unsure = |value: &Range<usize>| {
        let tokens =
            ends.partition_point(|&end| end <= value.start)..=ends.partition_point(|&end| end < value.end);
        tokens.into_iter().any(|index| probability(answer, index, |id| meaning_of(id, engine)) < SURE)
    };
    let properties = properties(&answer.text).into_iter().zip(properties(&spelt));
    properties.filter(|(_, (_, value))| is_unsure(value)).map(|((name, _), _)| name).collect()
}

/// Of the first object in `text`: each name, and where its value is, without quotes.
fn properties(text: &str) -> Vec<(String, Range<usize>)> {
    let object = &text[text.find('{').unwrap_or(0)..];
    let mut objects = serde_json::Deserializer::from_str(object).into_iter::<HashMap<String, &RawValue>>();
    let mut properties = Vec::new();
    for (name, value) in objects.next().and_then(Result::ok).unwrap_or_default() {
        let value = value.get().trim_matches('"');
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        properties.push((name, start..start + value.len()));
    }
    properties.sort_by_key(|(_, value)| value.start);
    properties
}

/// That of the token which was chosen, together with the others that mean the same.
fn probability(answer: &Completion, index: usize, meaning: impl Fn(u32) -> String) -> f32 {
    let (Some(&chosen), Some(rivals)) = (answer.tokens.get(index), answer.logprobs.get(index)) else {
        return 0.0;
    };
    let wanted = meaning(chosen);
    rivals.iter().filter(|&&(id, _)| meaning(id) == wanted).map(|(_, logprob)| logprob.exp()).sum()
}

fn meaning_of(id: u32, engine: &Engine) -> String {
    meaning(&engine.token_text(id))
}

/// "Yes" and " yes" are no rivals, and one way to end is as good as another. A bare space is none, since more
/// follows it, as in "1 250".
pub(super) fn meaning(token: &str) -> String {
    if !token.is_empty() && token.chars().all(|sign| sign.is_whitespace() && sign != '\n') {
        return " ".into();
    }
    token.trim().trim_end_matches('.').to_lowercase()
}
