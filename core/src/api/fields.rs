//! A JSON object of a request, whose fields are taken one by one. Each error says where it is.

use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::extras::screen;
use super::failure::{Failure, Result};

/// A field that is null counts as absent.
pub(super) struct Fields {
    /// Such as `messages[0]`, or empty for the body itself.
    place: String,
    map: Map<String, Value>,
}

impl Fields {
    pub fn new(map: Map<String, Value>) -> Self {
        Self { place: String::new(), map }
    }

    pub fn from_json(json: &[u8]) -> Result<Self> {
        // Windows PowerShell saves JSON with a byte order mark.
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        serde_json::from_slice(json).map(Self::new).map_err(wrong_body)
    }

    pub fn of(value: Value, place: String) -> Result<Self> {
        match value {
            Value::Object(map) => Ok(Self { place, map }),
            _ => Err(Failure::invalid(&place, "give an object")),
        }
    }

    /// The objects of a list that is at `place`.
    pub fn each(list: Vec<Value>, place: &str) -> Result<Vec<Self>> {
        list.into_iter().enumerate().map(|(index, it)| Self::of(it, format!("{place}[{index}]"))).collect()
    }

    pub fn place(&self) -> &str {
        &self.place
    }

    pub fn param(&self, name: &str) -> String {
        if self.place.is_empty() { name.into() } else { format!("{}.{name}", self.place) }
    }

    pub fn peek(&self, name: &str) -> &Value {
        self.map.get(name).unwrap_or(&Value::Null)
    }

    pub fn value(&mut self, name: &str) -> Value {
        self.map.remove(name).unwrap_or_default()
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        serde_path_to_error::deserialize(self.value(name)).map_err(|error| {
            let within = match error.path().to_string() {
                path if path == "." => String::new(),
                path if path.starts_with('[') => path,
                path => format!(".{path}"),
            };
            Failure::invalid(&(self.param(name) + &within), error.inner())
        })
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.take(name)? == Some(true))
    }

    pub fn require<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.take(name)?.ok_or_else(|| self.missing(name))
    }

    /// One that is absent is empty.
    pub fn object(&mut self, name: &str) -> Result<Self> {
        match self.value(name) {
            Value::Null => Ok(Self { place: self.param(name), map: Map::new() }),
            value => Self::of(value, self.param(name)),
        }
    }

    /// One that is absent is empty.
    pub fn list(&mut self, name: &str) -> Result<Vec<Self>> {
        match self.value(name) {
            Value::Null => Ok(Vec::new()),
            Value::Array(list) => Self::each(list, &self.param(name)),
            _ => Err(Failure::invalid(&self.param(name), "give a list")),
        }
    }

    pub fn missing(&self, name: &str) -> Failure {
        let cause = format_args!("missing field `{name}`");
        if self.place.is_empty() { wrong_body(cause) } else { Failure::invalid(&self.place, cause) }
    }

    /// For an object of a `type` that Bezel does not take.
    pub fn wrong_type(&self, found: &str, wanted: &str) -> Failure {
        Failure::invalid(&self.place, format_args!("its type must be {wanted}, not {found:?}"))
    }

    /// Refuses or logs the fields that nobody took.
    pub fn finish(self) -> Result<()> {
        screen(&self.param(""), &self.map)
    }
}

fn wrong_body(cause: impl std::fmt::Display) -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, "invalid_json", format_args!("The body is wrong: {cause}"))
}
