//! Damaged headers are read or refused. These tests call the readers with no net for panics under them.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::copy_of;
use super::gguf_writer::{Gguf, count, text};
use crate::models::ModelSpec;
use crate::testing::seeded;
use crate::{Error, inspect};

/// `FUZZ_CASES=100000 cargo test -p bezel-engine hostile` looks for longer.
fn cases() -> ProptestConfig {
    seeded(std::env::var("FUZZ_CASES").map_or(150, |cases| cases.parse().unwrap()))
}

fn read(model: &Path, folder: &Path) {
    let tokenizer = || ModelSpec::open(model)?.checkpoint.tokenizer();
    if let Err(error) = inspect(model).and_then(|_| tokenizer()) {
        assert!(matches!(&error, Error::Checkpoint { file, .. } if file.starts_with(folder)), "{error}");
    }
}

fn sizes() -> impl Strategy<Value = u64> + Clone {
    prop_oneof![0..40u64, (0..64u32).prop_map(|bit| 1 << bit), select(&[u32::MAX as u64, u64::MAX][..])]
}

/// Runs `test` with the model or with its mmproj to be replaced.
fn with_either_file(test: impl Fn(&Gguf, &dyn Fn(Vec<u8>))) {
    for (file, name) in [(Gguf::toy(), "toy-Q8_0.gguf"), (Gguf::mmproj(), "mmproj-toy-Q8_0.gguf")] {
        let folder = copy_of("toy-Q8_0");
        test(&file, &|bytes| {
            fs::write(folder.path().join(name), bytes).unwrap();
            read(&folder.path().join("toy-Q8_0.gguf"), folder.path());
        });
    }
}

#[test]
fn gguf_with_bytes_overwritten_or_cut() {
    with_either_file(|file, read| {
        let (whole, header) = (file.bytes(), file.header().len());
        // Most of a header is its tokenizer, so the keys at its start get changes of their own.
        let change = (prop_oneof![0..1200usize, 0..header], sizes(), select(&[1, 4, 8][..]));
        proptest!(cases(), |(changes in prop::collection::vec(change, 1..4), cut in 0..8 * header)| {
            let mut bytes = whole.clone();
            for (at, value, len) in changes {
                bytes[at..at + len].copy_from_slice(&value.to_le_bytes()[..len]);
            }
            bytes.truncate(if cut < header { cut } else { usize::MAX });
            read(bytes);
        });
    });
}

#[test]
fn gguf_that_is_well_formed_and_lies() {
    with_either_file(|file, read| {
        let value = prop_oneof![sizes().prop_map(|size| count(size as u32)), Just(text(""))];
        proptest!(cases(), |(which: Index, lie in 0..4, value in value, shape in prop::collection::vec(sizes(), 0..5))| {
            let mut file = file.clone();
            let tensor = which.index(file.tensors.len());
            match lie {
                0 => which.get_mut(&mut file.keys).1 = value,
                1 => drop(file.tensors.remove(tensor)),
                _ => {
                    let tensor = &mut file.tensors[tensor];
                    let size = shape.iter().fold(4, |size: u64, &axis| size.saturating_mul(axis));
                    tensor.data.resize(size.min(1 << 20) as usize, 0);
                    (tensor.shape, tensor.kind) = (shape, 0);
                }
            }
            read(file.bytes());
        });
    });
}

#[test]
fn mlx_with_digits_of_its_header_or_config_changed() {
    for name in ["model.safetensors", "config.json"] {
        let folder = copy_of("toy-mlx-4bit");
        let whole = fs::read(folder.path().join(name)).unwrap();
        let digits: Vec<_> = (0..whole.len().min(30_000)).filter(|&at| whole[at].is_ascii_digit()).collect();
        proptest!(cases(), |(at in select(digits), byte in select(&b"0123456789-e, "[..]))| {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            fs::write(folder.path().join(name), bytes).unwrap();
            read(folder.path(), folder.path());
        });
    }
}
