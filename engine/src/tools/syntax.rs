//! How Gemma 4 writes a value. It is not JSON: keys are bare, and one token delimits strings, which have no escapes.

use serde_json::{Map, Number, Value};

/// Of the lists and objects in a call.
pub(crate) const MAX_DEPTH: usize = 32;

/// The control tokens of a conversation with tools. A pair opens and closes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Markers {
    pub start: u32,
    pub think: u32,
    pub turn: [u32; 2],
    pub thought: [u32; 2],
    pub declaration: [u32; 2],
    pub call: [u32; 2],
    pub result: [u32; 2],
    pub quote: u32,
}

impl Markers {
    /// `None` for a vocabulary that is not Gemma 4's.
    pub fn find(control: impl Fn(&str) -> Option<u32>) -> Option<Self> {
        let pair = |name: &str| Some([control(&format!("<|{name}>"))?, control(&format!("<{name}|>"))?]);
        Some(Self {
            start: control("<bos>")?,
            think: control("<|think|>")?,
            turn: pair("turn")?,
            thought: pair("channel")?,
            declaration: pair("tool")?,
            call: pair("tool_call")?,
            result: pair("tool_response")?,
            quote: control("<|\"|>")?,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Symbol {
    Char(char),
    /// [`Markers::quote`], which no text can spell.
    Quote,
}

pub(crate) fn is_bare_key_byte(byte: u8) -> bool {
    !byte.is_ascii_control() && !b":,{}[]\"'`\\".contains(&byte)
}

/// Any other key is written as a string, so that it can be read back.
pub(crate) fn is_bare_key(key: &str) -> bool {
    !key.is_empty() && key.trim_ascii() == key && key.bytes().all(is_bare_key_byte)
}

/// A declaration, call or result, such as `call:get_weather{days:2}`.
pub(crate) fn spell(kind: &str, name: &str, fields: &Map<String, Value>) -> Vec<Symbol> {
    let mut writer = Writer(Vec::new());
    writer.text(&format!("{kind}:{name}"));
    writer.object(fields);
    writer.0
}

struct Writer(Vec<Symbol>);

impl Writer {
    fn text(&mut self, text: &str) {
        self.0.extend(text.chars().map(Symbol::Char));
    }

    fn string(&mut self, text: &str) {
        self.0.push(Symbol::Quote);
        self.text(text);
        self.0.push(Symbol::Quote);
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null | Value::Bool(_) => self.text(&value.to_string()),
            Value::Number(number) => self.text(&as_in_python(number)),
            Value::String(text) => self.string(text),
            Value::Object(fields) => self.object(fields),
            Value::Array(items) => {
                self.text("[");
                for (at, item) in items.iter().enumerate() {
                    self.text(if at > 0 { "," } else { "" });
                    self.value(item);
                }
                self.text("]");
            }
        }
    }

    fn object(&mut self, fields: &Map<String, Value>) {
        let mut sorted: Vec<_> = fields.iter().collect();
        sorted.sort_by_cached_key(|(key, _)| key.to_lowercase());
        self.text("{");
        for (at, (key, value)) in sorted.into_iter().enumerate() {
            self.text(if at > 0 { "," } else { "" });
            if is_bare_key(key) {
                self.text(key);
            } else {
                self.string(key);
            }
            self.text(":");
            self.value(value);
        }
        self.text("}");
    }
}

/// Rust takes to an exponent where Python does, but gives it no sign or leading zero.
fn as_in_python(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else { return number.to_string() };
    let text = format!("{float:?}");
    match text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text,
    }
}
