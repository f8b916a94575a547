mod caching;
mod gguf;
mod gguf_writer;
mod hostile;
mod mlx;
mod published;

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::Checkpoint;
use crate::testing::{checkpoint, fixture};
use crate::{Attachment, BackendChoice, Cancel, Engine, Event, LoadOptions, Message, Request, inspect};

const SEES: &str = "I see a red shape at the top.";
const HEARS: &str = "I hear the digit seven.";

fn copy_of(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("checkpoints").join(name)).unwrap().map(Result::unwrap) {
        fs::write(copy.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    copy
}

fn on_cpu() -> LoadOptions {
    LoadOptions { backend: BackendChoice::Cpu, threads: Some(1), ..LoadOptions::default() }
}

/// What the toy says of a file in the media fixtures.
fn answer(engine: &Engine, file: &str) -> String {
    let attachment = Attachment::open(fixture("media").join(file)).unwrap();
    let mut request = Request::new(vec![Message::user("", [attachment])]);
    (request.image_tokens, request.max_tokens, request.seed) = (Some(70), Some(20), Some(1));
    let text = |event| match event {
        Event::Text(text) => Some(text),
        Event::Error(error) => panic!("{error}"),
        _ => None,
    };
    engine.generate(request, &Cancel::new()).filter_map(text).collect()
}

#[track_caller]
fn assert_refused(model: &Path, words: &[&str]) {
    let error = inspect(model).err().or_else(|| Engine::load(model, &on_cpu()).err());
    let message = error.expect("the model is refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "no {words:?} in {message:?}");
}

/// Holds a conversion to having each of the toy's tensors, in its shape, within `share` of its largest value.
fn assert_is_the_toy(converted: &Checkpoint, share: f32, skip: impl Fn(&str) -> bool) {
    let entries = super::safetensors::read_folder(&fixture("checkpoints/toy")).unwrap();
    for (name, original) in checkpoint("toy").tensors.iter().filter(|(name, _)| !skip(name)) {
        let values = converted.tensors.get(name, &entries[name].shape).unwrap().to_f32();
        let original = original.to_f32();
        let limit = share * original.iter().fold(0.0, |largest, value| value.abs().max(largest));
        assert!(values.iter().zip(&original).all(|(a, b)| a == b || (a - b).abs() <= limit), "{name}");
    }
}
