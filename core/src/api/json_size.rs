//! What a JSON text will take once it is parsed, told without building any of it.

/// A slot in a list that may have doubled, in each of the two forms that serde may hold it in.
const VALUE_BYTES: usize = 128;

/// The first allocation of a list, and of a map.
const LIST_BYTES: usize = 256;
const OBJECT_BYTES: usize = 768;

/// The most that one byte of text adds to [`JsonSize::structure_bytes`].
pub(super) const MAX_GROWTH: usize = OBJECT_BYTES;

/// It looks only at the punctuation outside strings, so text that is not JSON is still counted.
#[derive(Default)]
pub(super) struct JsonSize {
    structure_bytes: usize,
    position: Position,
}

#[derive(Clone, Copy, Default)]
enum Position {
    #[default]
    OutsideString,
    InString,
    AfterBackslash,
}

impl JsonSize {
    /// The text may be cut anywhere.
    pub fn add(&mut self, text: &[u8]) {
        for &byte in text {
            match (self.position, byte) {
                (Position::OutsideString, b'{') => self.structure_bytes += OBJECT_BYTES,
                (Position::OutsideString, b'[') => self.structure_bytes += LIST_BYTES,
                (Position::OutsideString, b',' | b':') => self.structure_bytes += VALUE_BYTES,
                (Position::OutsideString, b'"') | (Position::AfterBackslash, _) => {
                    self.position = Position::InString
                }
                (Position::InString, b'"') => self.position = Position::OutsideString,
                (Position::InString, b'\\') => self.position = Position::AfterBackslash,
                _ => {}
            }
        }
    }

    /// About the most that its lists and objects take, without the characters of their strings.
    pub fn structure_bytes(&self) -> usize {
        self.structure_bytes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::Value;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = r#"[\\"{\[,:é]{0,5}"#;
        prop_oneof![any::<u8>().prop_map(Value::from), text.prop_map(Value::from)].prop_recursive(
            3,
            30,
            4,
            move |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                    prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
                ]
            },
        )
    }

    fn expected(json: &Value) -> usize {
        let commas = |len: usize| len.saturating_sub(1) * VALUE_BYTES;
        match json {
            Value::Array(list) => LIST_BYTES + commas(list.len()) + list.iter().map(expected).sum::<usize>(),
            Value::Object(map) => {
                OBJECT_BYTES + commas(2 * map.len()) + map.values().map(expected).sum::<usize>()
            }
            _ => 0,
        }
    }

    #[test]
    fn only_structure_counts_however_the_text_is_cut() {
        let config = Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() };
        proptest!(config, |(json in any_json(), chunk in 1..9_usize)| {
            let mut size = JsonSize::default();
            for text in json.to_string().as_bytes().chunks(chunk) {
                size.add(text);
            }
            prop_assert_eq!(size.structure_bytes(), expected(&json));
        });
    }
}
