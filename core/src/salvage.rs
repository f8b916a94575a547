//! Reading a JSON file of Bezel's own that a person or a crash has damaged, and keeping what is valid.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// Bezel's files nest three deep.
const MAX_DEPTH: usize = 8;
/// How many lost values a notice names.
const NAMED: usize = 5;

/// What was wrong with a file.
#[derive(Debug, Default)]
pub(crate) struct Damage {
    /// Why it is not JSON, if it is not.
    syntax: Option<String>,
    /// The keys of the values that were left out, such as `settings.context`.
    lost: Vec<String>,
}

/// Reads all the values that `T` takes and `is_valid` passes. Each is judged alone, so every field of `T` needs
/// a default. An item of an array counts whole or not at all.
pub(crate) fn read<T: DeserializeOwned + Default>(
    bytes: &[u8],
    is_valid: impl Fn(&T) -> bool,
) -> (T, Option<Damage>) {
    let parse = |json: Value| serde_json::from_value::<T>(json).ok().filter(&is_valid);
    let text = decode(bytes);
    let mut damage = Damage::default();
    let json = serde_json::from_str(&text).unwrap_or_else(|error| {
        damage.syntax = Some(error.to_string());
        read_leniently(&text, "", 0, &mut damage.lost).unwrap_or_default()
    });
    if !json.is_object() {
        damage.syntax.get_or_insert_with(|| "it holds no object".to_owned());
        return (T::default(), Some(damage));
    }
    let valid = keep_valid(json, "", &|json| parse(json).is_some(), &mut damage.lost);
    let is_damaged = damage.syntax.is_some() || !damage.lost.is_empty();
    (valid.and_then(parse).unwrap_or_default(), is_damaged.then_some(damage))
}

impl Damage {
    /// What to tell the user of the file at `path`, given the outcome of [`set_aside`].
    pub fn notice(&self, path: &Path, copy: &io::Result<PathBuf>) -> String {
        let mut notice = format!("{} is damaged", path.display());
        if let Some(cause) = &self.syntax {
            notice += &format!(" ({cause})");
        }
        notice += ". Bezel kept what was valid";
        if !self.lost.is_empty() {
            notice += &format!(", and left out {}", self.lost[..self.lost.len().min(NAMED)].join(", "));
        }
        if self.lost.len() > NAMED {
            notice += &format!(" and {} more", self.lost.len() - NAMED);
        }
        match copy {
            Ok(copy) => {
                let name = copy.file_name().unwrap_or_default().display();
                format!("{notice}. The file as it was is beside it, as {name}.")
            }
            Err(error) => format!("{notice}. No copy of it could be made: {error}."),
        }
    }
}

/// Copies `x.json` to `x.unreadable.json`, or to `x.unreadable-2.json` and so on if that holds another.
pub(crate) fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let bytes = fs::read(path)?;
    let mut copy = path.with_extension("unreadable.json");
    let mut number = 1;
    while copy.exists() {
        if fs::read(&copy).is_ok_and(|earlier| earlier == bytes) {
            return Ok(copy);
        }
        number += 1;
        copy = path.with_extension(format!("unreadable-{number}.json"));
    }
    fs::copy(path, &copy).map(|_| copy)
}

/// Notepad adds a byte order mark, and Windows PowerShell writes UTF-16.
///
/// A byte that is not UTF-8 becomes a character that no JSON string may hold, so that its value is reported
/// rather than misread.
fn decode(bytes: &[u8]) -> String {
    if let Some(utf16) = bytes.strip_prefix(b"\xff\xfe") {
        let units = utf16.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
        return char::decode_utf16(units).map(|decoded| decoded.unwrap_or('\0')).collect();
    }
    let mut text = String::new();
    for chunk in bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            text.push('\0');
        }
    }
    text
}

/// As much of `text` as is JSON.
fn read_leniently(text: &str, key: &str, depth: usize, lost: &mut Vec<String>) -> Option<Value> {
    let text = text.trim();
    if let Ok(json) = serde_json::from_str(text) {
        return Some(json);
    }
    if let Some(inside) = text.strip_prefix('[') {
        let mut array = Vec::<Value>::new();
        for (index, item) in items(inside).into_iter().enumerate() {
            match serde_json::from_str(item) {
                Ok(item) => array.push(item),
                Err(_) => lost.push(format!("{key}[{index}]")),
            }
        }
        return Some(array.into());
    }
    let mut object = Map::new();
    for member in items(text.strip_prefix('{').filter(|_| depth < MAX_DEPTH)?) {
        let Some((name, value)) = member.split_once(':') else { continue };
        let Ok(name) = serde_json::from_str::<String>(name) else { continue };
        let key = child(key, &name);
        match read_leniently(value, &key, depth + 1, lost) {
            Some(value) => drop(object.insert(name, value)),
            None => lost.push(key),
        }
    }
    Some(object.into())
}

/// Splits what follows an opening bracket at its own commas, up to the closing bracket.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    let (mut in_string, mut is_escaped) = (false, false);
    let mut end = None;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            // No string spans lines, so a missing quote costs only its own.
            b'\n' => (in_string, is_escaped) = (false, false),
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b'}' | b']' => {
                end = Some(at);
                break;
            }
            b',' if depth == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(match end {
        Some(end) => &text[start..end],
        // A number that is cut off would read as a smaller one.
        None => text[start..].trim_end().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    });
    items.retain(|item| !item.trim().is_empty());
    items
}

/// `json` without the parts that `passes` refuses.
fn keep_valid(
    json: Value,
    key: &str,
    passes: &dyn Fn(Value) -> bool,
    lost: &mut Vec<String>,
) -> Option<Value> {
    if passes(json.clone()) {
        return Some(json);
    }
    match json {
        Value::Object(members) if passes(json!({})) => {
            let mut valid = Map::new();
            for (name, value) in members {
                let passes_here = |value: Value| passes(json!({ &name: value }));
                if let Some(value) = keep_valid(value, &child(key, &name), &passes_here, lost) {
                    valid.insert(name, value);
                }
            }
            Some(valid.into())
        }
        Value::Array(items) if passes(json!([])) => {
            let mut valid = Vec::new();
            for (index, item) in items.into_iter().enumerate() {
                match passes(json!([item])) {
                    true => valid.push(item),
                    false => lost.push(format!("{key}[{index}]")),
                }
            }
            Some(valid.into())
        }
        _ => {
            lost.push(key.to_owned());
            None
        }
    }
}

fn child(key: &str, name: &str) -> String {
    if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
    #[serde(default)]
    struct Sample {
        text: String,
        list: Vec<u32>,
        inner: Option<Box<Sample>>,
        count: u32,
    }

    fn salvaged(bytes: &[u8]) -> (Sample, Vec<String>) {
        let (sample, damage) = read(bytes, |sample: &Sample| sample.count != 13);
        (sample, damage.expect("damage").lost)
    }

    #[test]
    fn one_fault_costs_one_value() {
        let rest = || Sample { text: "a, \"b\" }".into(), list: vec![1, 2], ..Sample::default() };
        for count in ["13", "-1", "\"7\"", "True", "", "{\"a\": [", "\"C:\\models\"", "\"\u{1}\""] {
            let json = format!(r#"{{"text": "a, \"b\" }}", "list": [1, 2], "count": {count}}}"#);
            let (sample, lost) = salvaged(json.as_bytes());
            assert_eq!((sample, lost.last().unwrap().as_str()), (rest(), "count"), "{json}");
        }
        let (sample, lost) =
            salvaged(br#"{"list": [1, "x", 2], "inner": {"count": x, "text": "t"}, "count": 4,}"#);
        assert_eq!((sample.list, sample.inner.unwrap().text, sample.count), (vec![1, 2], "t".into(), 4));
        assert_eq!(lost, ["inner.count", "list[1]"]);
    }

    #[test]
    fn windows_encodings_are_no_damage_but_a_code_page_is() {
        let text = "\u{feff}{\"text\": \"é 模型\"}\r\n";
        for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
            let (sample, damage) = read::<Sample>(&bytes, |_| true);
            assert!(sample.text == "é 模型" && damage.is_none());
        }
        let (sample, lost) = salvaged(b"{\"text\": \"caf\xe9\", \"count\": 2}");
        assert_eq!((sample.count, lost), (2, vec!["text".to_owned()]));
    }

    #[test]
    fn what_is_no_object_gives_the_defaults() {
        for text in ["", "[]", "null", "\0\0\0\0", &"{\"inner\":".repeat(10_000)] {
            assert_eq!(salvaged(text.as_bytes()).0.count, 0);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_file_cut_anywhere_gives_true_values_or_defaults(
            text in "[a,:{}\\[\\]\"\\\\é\n]{0,8}",
            list in prop::collection::vec(any::<u32>(), 0..4),
            count in 14..u32::MAX,
            cut in any::<prop::sample::Index>(),
        ) {
            let whole = Sample { text, list, count, inner: None };
            let json = serde_json::to_vec_pretty(&whole).unwrap();
            let (sample, _) = salvaged(&json[..cut.index(json.len())]);
            prop_assert!(sample.text == whole.text || (sample.text.is_empty() && sample.list.is_empty()));
            prop_assert!(whole.list.starts_with(&sample.list) && [0, whole.count].contains(&sample.count));
        }
    }
}
