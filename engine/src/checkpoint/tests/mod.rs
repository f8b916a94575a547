mod caching;
mod damage;
mod folders;
mod gguf;
mod gguf_uploads;
mod gguf_writer;
mod headers;
mod hostile;
mod mlx;
mod published;

use std::fs;
use std::path::Path;

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde_json::Value;

use super::Checkpoint;
use crate::testing::{self, checkpoint, copy_of, fixture, greedy};
use crate::{
    Attachment, BackendChoice, Cancel, Completion, Engine, Event, LoadOptions, Message, Quantize, Request,
    inspect,
};

const SEES: &str = "I see a red shape at the top.";
const HEARS: &str = "I hear the digit seven.";

fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut json);
    fs::write(path, json.to_string()).unwrap();
}

/// A tensor of a safetensors file, by name.
type Stored = (String, Dtype, Vec<usize>, Vec<u8>);

fn read_tensors(path: &Path) -> Vec<Stored> {
    let bytes = fs::read(path).unwrap();
    let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    tensors
        .into_iter()
        .map(|(name, view)| (name, view.dtype(), view.shape().into(), view.data().into()))
        .collect()
}

fn write_tensors(path: &Path, tensors: &[Stored]) {
    let views = tensors
        .iter()
        .map(|(name, dtype, shape, data)| (name, TensorView::new(*dtype, shape.clone(), data).unwrap()));
    fs::write(path, safetensors::serialize(views, None).unwrap()).unwrap();
}

/// Rewrites a folder's one file of weights.
fn edit_tensors(folder: &Path, edit: impl FnOnce(&mut Vec<Stored>)) {
    let path = folder.join("model.safetensors");
    let mut tensors = read_tensors(&path);
    edit(&mut tensors);
    write_tensors(&path, &tensors);
}

/// A model's greedy answer, with its weights as they are stored.
fn exact_answer(model: &Path, messages: &[Message]) -> Completion {
    testing::answer(&Engine::load(model, &testing::on_cpu(Quantize::None)).unwrap(), greedy(messages, 12))
}

#[track_caller]
fn assert_answers_alike(model: &Path, original: &str, messages: &[Message]) {
    let [got, expected] =
        [model, &fixture("checkpoints").join(original)].map(|model| exact_answer(model, messages));
    assert_eq!(got.prompt_tokens, expected.prompt_tokens);
    assert_eq!(got.logprobs, expected.logprobs);
}

fn hello() -> [Message; 1] {
    [Message::user("Hello!", [])]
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
