//! Takes a GGUF file apart and puts it together again, with none of the reader's code.

use std::fs;
use std::path::Path;

use crate::testing::fixture;

#[derive(Clone)]
pub struct Gguf {
    /// Each value with its type in front.
    pub keys: Vec<(String, Vec<u8>)>,
    pub tensors: Vec<Tensor>,
}

#[derive(Clone)]
pub struct Tensor {
    pub name: String,
    /// Innermost first.
    pub shape: Vec<u64>,
    pub kind: u32,
    /// With its padding.
    pub data: Vec<u8>,
}

pub fn count(count: u32) -> Vec<u8> {
    [4, count].map(u32::to_le_bytes).concat()
}

pub fn text(text: &str) -> Vec<u8> {
    [&8u32.to_le_bytes()[..], &string(text)].concat()
}

pub fn texts(texts: &[String]) -> Vec<u8> {
    let head = [&9u32.to_le_bytes()[..], &8u32.to_le_bytes(), &(texts.len() as u64).to_le_bytes()].concat();
    head.into_iter().chain(texts.iter().flat_map(|text| string(text))).collect()
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

impl Gguf {
    pub fn toy() -> Self {
        Self::read(&fs::read(fixture("checkpoints/toy-Q8_0/toy-Q8_0.gguf")).unwrap())
    }

    pub fn mmproj() -> Self {
        Self::read(&fs::read(fixture("checkpoints/toy-Q8_0/mmproj-toy-Q8_0.gguf")).unwrap())
    }

    pub fn with(mut self, key: &str, value: Vec<u8>) -> Self {
        self = self.without(key);
        self.keys.push((key.into(), value));
        self
    }

    /// Without the key or the tensor.
    pub fn without(mut self, name: &str) -> Self {
        self.keys.retain(|(key, _)| key != name);
        self.tensors.retain(|tensor| tensor.name != name);
        self
    }

    pub fn changing(mut self, name: &str, change: impl FnOnce(&mut Tensor)) -> Self {
        change(self.tensors.iter_mut().find(|tensor| tensor.name == name).unwrap());
        self
    }

    /// The value of a key that is an array of texts.
    pub fn texts(&self, key: &str) -> Vec<String> {
        let rest = &mut &self.keys.iter().find(|(known, _)| known == key).unwrap().1[8..];
        (0..number(rest, 8)).map(|_| name(rest)).collect()
    }

    pub fn adding(mut self, name: &str, values: &[f32]) -> Self {
        let data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.tensors.push(Tensor { name: name.into(), shape: vec![values.len() as u64], kind: 0, data });
        self
    }

    pub fn header(&self) -> Vec<u8> {
        let mut bytes = b"GGUF\x03\0\0\0".to_vec();
        bytes.extend([self.tensors.len() as u64, self.keys.len() as u64].map(u64::to_le_bytes).concat());
        bytes.extend(self.keys.iter().flat_map(|(key, value)| [string(key), value.clone()].concat()));
        let mut offset = 0;
        for Tensor { name, shape, kind, data } in &self.tensors {
            bytes.extend(string(name));
            bytes.extend((shape.len() as u32).to_le_bytes());
            bytes.extend(shape.iter().flat_map(|size| size.to_le_bytes()));
            bytes.extend(kind.to_le_bytes());
            bytes.extend(u64::to_le_bytes(offset));
            offset += data.len().next_multiple_of(32) as u64;
        }
        bytes
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.header();
        for tensor in &self.tensors {
            bytes.resize(bytes.len().next_multiple_of(32), 0);
            bytes.extend(&tensor.data);
        }
        bytes
    }

    pub fn write(&self, path: impl AsRef<Path>) {
        fs::write(path, self.bytes()).unwrap();
    }

    fn read(file: &[u8]) -> Self {
        let rest = &mut &file[8..];
        let (tensors, keys) = (number(rest, 8), number(rest, 8));
        let key = |_| {
            let (key, start) = (name(rest), *rest);
            let kind = number(rest, 4);
            skip_value(rest, kind);
            (key, start[..start.len() - rest.len()].to_vec())
        };
        let keys = (0..keys).map(key).collect();
        let listed = |_| {
            let name = name(rest);
            let shape = (0..number(rest, 4)).map(|_| number(rest, 8)).collect();
            (Tensor { name, shape, kind: number(rest, 4) as u32, data: Vec::new() }, number(rest, 8) as usize)
        };
        let (mut tensors, offsets): (Vec<_>, Vec<_>) = (0..tensors).map(listed).unzip();
        let mut data = &file[(file.len() - rest.len()).next_multiple_of(32)..];
        for (tensor, offset) in tensors.iter_mut().zip(offsets).rev() {
            tensor.data = data.split_off(offset..).unwrap().to_vec();
        }
        Self { keys, tensors }
    }
}

fn number(rest: &mut &[u8], size: usize) -> u64 {
    rest.split_off(..size).unwrap().iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn name(rest: &mut &[u8]) -> String {
    let len = number(rest, 8) as usize;
    String::from_utf8(rest.split_off(..len).unwrap().to_vec()).unwrap()
}

fn skip_value(rest: &mut &[u8], kind: u64) {
    match kind {
        8 => drop(name(rest)),
        9 => {
            let kind = number(rest, 4);
            (0..number(rest, 8)).for_each(|_| skip_value(rest, kind));
        }
        _ => *rest = &rest[[1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8][kind as usize]..],
    }
}
