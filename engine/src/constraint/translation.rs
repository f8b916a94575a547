//! Translates a call from Gemma's syntax to JSON a byte at a time, so that the grammar of a JSON Schema can judge it.

use crate::tools::{MAX_DEPTH, is_bare_key_byte};

/// A number with more digits in a row, or a larger exponent, may not survive being parsed.
const MOST_DIGITS: u8 = 19;
const LARGEST_EXPONENT: u16 = 288;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Name,
    /// In or between values, outside strings.
    Value,
    BeforeKey,
    Key {
        is_after_space: bool,
    },
    String,
}

#[derive(Clone, Copy)]
pub(super) struct Translation {
    place: Place,
    /// Whether keys are written as strings, since one of the schema's cannot be written bare.
    quotes_keys: bool,
    depth: usize,
    /// A bit for each open bracket, the innermost lowest, which is set for an object.
    objects: u64,
    digits: u8,
    exponent: Option<u16>,
}

/// Whether a byte of a string is spelt otherwise in JSON.
pub(super) fn is_escaped(byte: u8) -> bool {
    byte.is_ascii_control() || byte == b'"' || byte == b'\\'
}

impl Translation {
    pub fn new(quotes_keys: bool) -> Self {
        Self { place: Place::Name, quotes_keys, depth: 0, objects: 0, digits: 0, exponent: None }
    }

    pub fn is_in_string(self) -> bool {
        self.place == Place::String
    }

    pub fn is_in_long_number(self) -> bool {
        self.digits > MOST_DIGITS || self.exponent.is_some_and(|exponent| exponent > LARGEST_EXPONENT)
    }

    /// After the token that delimits strings, which stands for `"`. `None` where it has no place.
    pub fn after_quote(self) -> Option<Self> {
        match self.place {
            Place::String => Some(self.at(Place::Value)),
            Place::Value => Some(self.at(Place::String)),
            Place::BeforeKey if self.quotes_keys => Some(self.at(Place::String)),
            _ => None,
        }
    }

    /// Appends what `byte` stands for to `json`. `None` where it has no place.
    pub fn after(self, byte: u8, json: &mut Vec<u8>) -> Option<Self> {
        let in_key = self.at(Place::Key { is_after_space: byte == b' ' });
        let next = match (self.place, byte) {
            (Place::String, _) if is_escaped(byte) => {
                escape(byte, json);
                return Some(self);
            }
            (Place::Value, _) | (Place::Name, b'{') | (Place::BeforeKey, b'}') => self.in_value(byte)?,
            (Place::String | Place::Name, _) => self,
            (Place::BeforeKey, _) if is_bare_key_byte(byte) && byte != b' ' && !self.quotes_keys => {
                json.push(b'"');
                in_key
            }
            (Place::Key { is_after_space: false }, b':') => {
                json.push(b'"');
                self.at(Place::Value)
            }
            (Place::Key { .. }, _) if is_bare_key_byte(byte) => in_key,
            _ => return None,
        };
        json.push(byte);
        Some(next)
    }

    fn in_value(self, byte: u8) -> Option<Self> {
        let Self { depth, objects, digits, exponent, .. } = self;
        let plain = self.at(Place::Value);
        Some(match byte {
            b'"' => return None,
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' => Self { depth: depth + 1, objects: objects << 1 | 1, ..self.at(Place::BeforeKey) },
            b'[' => Self { depth: depth + 1, objects: objects << 1, ..plain },
            b'}' | b']' => Self { depth: depth.checked_sub(1)?, objects: objects >> 1, ..plain },
            b',' if objects & 1 == 1 => self.at(Place::BeforeKey),
            b'0'..=b'9' => Self {
                digits: digits.saturating_add(1),
                exponent: exponent.map(|it| it.saturating_mul(10).saturating_add((byte - b'0').into())),
                ..plain
            },
            b'e' | b'E' if digits > 0 => Self { exponent: Some(0), ..plain },
            b'+' | b'-' => Self { exponent, ..plain },
            _ => plain,
        })
    }

    fn at(self, place: Place) -> Self {
        Self { place, digits: 0, exponent: None, ..self }
    }
}

fn escape(byte: u8, json: &mut Vec<u8>) {
    match byte {
        b'"' | b'\\' => json.extend([b'\\', byte]),
        b'\n' => json.extend(b"\\n"),
        b'\r' => json.extend(b"\\r"),
        b'\t' => json.extend(b"\\t"),
        _ => json.extend(format!("\\u{byte:04x}").bytes()),
    }
}
