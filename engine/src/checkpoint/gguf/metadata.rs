//! The keys of a GGUF file. Their values stay in the file until they are asked for.

use std::collections::HashMap;

use bezel_backend::Bytes;

use super::reader::Reader;
use crate::error::damaged;

const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// One value or an array of them.
struct Values {
    kind: u32,
    count: usize,
    bytes: Bytes,
}

pub(super) struct Metadata(HashMap<String, Values>);

impl Metadata {
    /// `reader` is over `file`.
    pub fn read(reader: &mut Reader, file: &Bytes, keys: usize) -> Result<Self, String> {
        let mut by_key = HashMap::new();
        for _ in 0..keys {
            let key = reader.name()?;
            let (kind, count) = match reader.u32()? {
                ARRAY => (reader.u32()?, reader.size()?),
                kind => (kind, 1),
            };
            let start = reader.position();
            match (kind, number_type(kind)) {
                (STRING, _) => (0..count).try_for_each(|_| reader.string().map(drop))?,
                (_, Some((size, _))) => reader.take(count.saturating_mul(size)).map(drop)?,
                (_, None) => {
                    return Err(damaged(format!("its header is damaged: {key} has the unknown type {kind}")));
                }
            }
            let bytes = file.slice(start..reader.position()).expect("these bytes were just read");
            if by_key.insert(key.to_owned(), Values { kind, count, bytes }).is_some() {
                return Err(format!("its header has {key} twice"));
            }
        }
        Ok(Self(by_key))
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn texts(&self, key: &str) -> Result<impl ExactSizeIterator<Item = &[u8]>, String> {
        let values = self.values(key)?;
        if values.kind != STRING {
            return Err(format!("its {key} is not text"));
        }
        let mut reader = Reader::new(&values.bytes);
        Ok((0..values.count).map(move |_| reader.string().unwrap_or_default()))
    }

    pub fn text(&self, key: &str) -> Result<&str, String> {
        let text = only(self.texts(key)?).and_then(|text| str::from_utf8(text).ok());
        text.ok_or_else(|| format!("its {key} is not text"))
    }

    /// Booleans are 0 and 1.
    pub fn numbers(&self, key: &str) -> Result<impl ExactSizeIterator<Item = f64>, String> {
        let values = self.values(key)?;
        let (size, decode) = number_type(values.kind).ok_or_else(|| format!("its {key} is not a number"))?;
        Ok(values.bytes.chunks_exact(size).map(decode))
    }

    pub fn number(&self, key: &str) -> Result<f64, String> {
        let number = only(self.numbers(key)?).filter(|number| number.is_finite());
        number.ok_or_else(|| format!("its {key} is not a number"))
    }

    pub fn count(&self, key: &str) -> Result<usize, String> {
        to_count(key, self.number(key)?)
    }

    pub fn count_or(&self, key: &str, default: usize) -> Result<usize, String> {
        if self.contains(key) { self.count(key) } else { Ok(default) }
    }

    /// A count for each layer, from an array or from one for all.
    pub fn per_layer(&self, key: &str, layers: usize) -> Result<Vec<usize>, String> {
        match self.numbers(key)? {
            numbers if numbers.len() == layers => numbers.map(|number| to_count(key, number)).collect(),
            numbers if numbers.len() == 1 => Ok(vec![self.count(key)?; layers]),
            numbers => Err(format!("its {key} has {} entries for {layers} layers", numbers.len())),
        }
    }

    fn values(&self, key: &str) -> Result<&Values, String> {
        self.0.get(key).ok_or_else(|| format!("its header lacks {key}"))
    }
}

fn only<T>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.len() == 0)
}

fn to_count(key: &str, number: f64) -> Result<usize, String> {
    let count = number as u32;
    (f64::from(count) == number)
        .then_some(count as usize)
        .ok_or_else(|| format!("its {key} cannot be {number}"))
}

type Decode = fn(&[u8]) -> f64;

/// The size of a numeric type, and how to read it.
fn number_type(kind: u32) -> Option<(usize, Decode)> {
    macro_rules! of {
        ($type:ty) => {
            Some((size_of::<$type>(), |bytes| {
                <$type>::from_le_bytes(std::array::from_fn(|at| bytes[at])) as f64
            }))
        };
    }
    match kind {
        0 | 7 => of!(u8),
        1 => of!(i8),
        2 => of!(u16),
        3 => of!(i16),
        4 => of!(u32),
        5 => of!(i32),
        6 => of!(f32),
        10 => of!(u64),
        11 => of!(i64),
        12 => of!(f64),
        _ => None,
    }
}
