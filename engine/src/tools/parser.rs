//! Reads a call's arguments, with the slips that real models make. Where their meaning is in doubt, it fails.

use serde_json::{Map, Value};

use super::MAX_DEPTH;
use super::Symbol::{self, Char, Quote};
use crate::schema::Shape;

type Result<T> = std::result::Result<T, String>;

/// `symbols` are what follows the call's name. Values are given the types that `shape` asks for.
pub(super) fn arguments(symbols: &[Symbol], shape: &Shape) -> Result<Map<String, Value>> {
    let mut parser = Parser { rest: symbols, depth: 0 };
    let is_wrapped = parser.take('(');
    let arguments = if parser.take('{') { parser.object(shape)? } else { Map::new() };
    while parser.take('}') || is_wrapped && parser.take(')') {}
    if parser.rest.is_empty() { Ok(arguments) } else { Err(parser.expected("the end of the call")) }
}

/// With `"` for each quote token.
pub(super) fn text_of(symbols: &[Symbol]) -> String {
    symbols.iter().map(|&symbol| if let Char(c) = symbol { c } else { '"' }).collect()
}

struct Parser<'a> {
    rest: &'a [Symbol],
    depth: usize,
}

impl<'a> Parser<'a> {
    fn skip_spaces(&mut self) {
        while let [Char(' ' | '\t' | '\r' | '\n'), rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    fn take(&mut self, wanted: char) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(&[Char(wanted)]).map(|rest| self.rest = rest).is_some()
    }

    fn take_until(&mut self, ends: &str) -> &'a [Symbol] {
        let is_end = |symbol: &Symbol| if let Char(c) = symbol { ends.contains(*c) } else { true };
        let (taken, rest) = self.rest.split_at(self.rest.iter().position(is_end).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            [] => format!("it ends where {what} should be"),
            rest => format!("{what} should come before `{:.20}`", text_of(rest)),
        }
    }

    /// Reads entries up to `closer`, with or without a comma after the last.
    fn entries(&mut self, closer: char, mut entry: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth == MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        while !self.take(closer) {
            entry(self)?;
            if !self.take(',') && self.rest.first() != Some(&Char(closer)) {
                return Err(self.expected(&format!("`,` or `{closer}`")));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn object(&mut self, shape: &Shape) -> Result<Map<String, Value>> {
        let mut fields = Map::new();
        self.entries('}', |parser| {
            let key = match parser.string()? {
                Some(key) => key,
                None => text_of(parser.take_until(":,{}")).trim_ascii().to_owned(),
            };
            if !parser.take(':') {
                return Err(parser.expected("`:`"));
            }
            let value = parser.value(&shape.property(&key))?;
            fields.insert(key, value);
            Ok(())
        })?;
        Ok(fields)
    }

    fn value(&mut self, shape: &Shape) -> Result<Value> {
        if self.take('{') {
            return self.object(shape).map(Value::from);
        }
        if self.take('[') {
            let (shape, mut items) = (shape.items(), Vec::new());
            self.entries(']', |parser| parser.value(&shape).map(|item| items.push(item)))?;
            return Ok(items.into());
        }
        let types = shape.types();
        if let Some(text) = self.string()? {
            let is_text = types.contains(&"string") || types.iter().all(|&name| name == "null");
            return Ok(if is_text { text.into() } else { typed(&text, &types).unwrap_or(text.into()) });
        }
        let word = text_of(self.take_until(",}]"));
        // A string that lacks only its first delimiter.
        if let [Quote, rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(word.into());
        }
        match word.trim() {
            "" => Err(self.expected("a value")),
            "null" => Ok(Value::Null),
            word if types.contains(&"string") => Ok(typed(word, &types).unwrap_or(word.into())),
            word => Ok(typed(word, &types).or_else(|| literal(word)).unwrap_or(word.into())),
        }
    }

    /// `None` if no string starts here.
    fn string(&mut self) -> Result<Option<String>> {
        self.skip_spaces();
        let (opener, body) = match self.rest {
            [opener @ (Quote | Char('"' | '\'' | '`')), body @ ..] => (*opener, body),
            _ => return Ok(None),
        };
        for end in (0..body.len()).filter(|&at| body[at] == opener) {
            let mut after = Self { rest: &body[end + 1..], depth: self.depth };
            after.skip_spaces();
            let is_escaped = body[..end].iter().rev().take_while(|&&it| it == Char('\\')).count() % 2 == 1;
            // Any other quotation mark may be part of the text.
            let is_end = opener == Quote
                || matches!(after.rest, [Char(',' | ':' | '}' | ']'), ..])
                    && !(is_escaped && opener == Char('"'));
            if is_end {
                let text = text_of(&body[..end]);
                let as_json =
                    (opener == Char('"')).then(|| serde_json::from_str(&format!("\"{text}\"")).ok());
                *self = after;
                return Ok(Some(as_json.flatten().unwrap_or(text)));
            }
        }
        self.unclosed_string(body).map(Some)
    }

    /// The call's last string, if only the brackets that close the call follow it.
    fn unclosed_string(&mut self, body: &'a [Symbol]) -> Result<String> {
        let (text, closers) = body.split_at(body.len().saturating_sub(self.depth));
        if closers.len() < self.depth || !closers.iter().all(|it| matches!(it, Char('}' | ']'))) {
            return Err("a string is not closed".into());
        }
        self.rest = closers;
        Ok(text_of(text))
    }
}

/// As JSON or Python writes it.
fn literal(text: &str) -> Option<Value> {
    match text {
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        "None" => Some(Value::Null),
        _ => serde_json::from_str(text).ok(),
    }
}

/// What `text` spells, if that has one of `types`.
fn typed(text: &str, types: &[&str]) -> Option<Value> {
    /// Every whole number below this is exact as a float.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let value = literal(text)?;
    let fits = match &value {
        Value::Number(_) if types.contains(&"number") => true,
        Value::Number(number) if types.contains(&"integer") && number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT);
            return whole.map(|float| (float as i64).into());
        }
        Value::Number(_) => types.contains(&"integer"),
        Value::Bool(_) => types.contains(&"boolean"),
        Value::Null => types.contains(&"null"),
        Value::Array(_) => types.contains(&"array"),
        Value::Object(_) => types.contains(&"object"),
        Value::String(_) => false,
    };
    fits.then_some(value)
}
