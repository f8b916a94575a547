//! However tokens are cut into steps and packed into batches, the logits are the same.

use std::sync::Arc;

use bezel_backend::Backend;
use bezel_backend::scalar::Scalar;
use bezel_cpu::Cpu;

use crate::cache::{KvCache, Segment, SoftTokens, Step};
use crate::models::{Loader, Model, ModelSpec, Quantization};
use crate::prompt::{Prompt, PromptBuilder};
use crate::sampler::Logits;
use crate::testing::{checkpoint, media, painted};
use crate::{Attachment, Cancel, Message, Request};

const ARCHITECTURES: [&str; 3] = ["edge", "unified", "moe"];

pub(super) struct Bench<B: Backend> {
    spec: Arc<ModelSpec>,
    model: Box<dyn Model<B>>,
    quantization: Quantization,
    backend: B,
}

/// A prompt with its blocks encoded.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) prompt: Prompt,
    pub(super) embeddings: Vec<Vec<f32>>,
}

pub(super) fn on_cpu(name: &str, quantization: Quantization, threads: usize) -> Bench<Cpu> {
    Bench::new(name, quantization, Cpu::new(quantization.precision(), Some(threads)))
}

impl<B: Backend> Bench<B> {
    fn new(name: &str, quantization: Quantization, backend: B) -> Self {
        let spec = Arc::new(ModelSpec::new(checkpoint(name)).unwrap());
        let model = spec.load(&Loader::new(&backend, &spec.checkpoint.tensors, quantization, &|_| Ok(())));
        Self { model: model.unwrap(), spec, quantization, backend }
    }

    fn window(&self) -> usize {
        self.spec.family().rings().iter().find_map(|ring| ring.window).unwrap()
    }

    pub(super) fn ask(&self, text: &str, attachments: impl IntoIterator<Item = Attachment>) -> Input {
        let request = Request::new(vec![Message::user(text, attachments)]);
        let prompt = PromptBuilder::new(self.spec.clone()).unwrap().build(&request).unwrap();
        let loader =
            Loader::new(&self.backend, &self.spec.checkpoint.tensors, self.quantization, &|_| Ok(()));
        let encoded = prompt.blocks.iter().map(|block| {
            let input = self.spec.family().preprocessor()(&block.source, &Cancel::new())?;
            self.model.encode(&loader, &input, &mut |_, _| Ok(()))
        });
        Input { embeddings: encoded.map(Result::unwrap).collect(), prompt }
    }

    /// The logits of every token of each input. In each step, every input goes on by `size(position)`.
    fn run(&self, inputs: &[&Input], size: impl Fn(usize) -> usize) -> Vec<Vec<Logits>> {
        let new_cache = |_| KvCache::new(&self.backend, &self.spec.family().rings()).unwrap();
        let mut caches: Vec<KvCache<B>> = inputs.iter().map(new_cache).collect();
        let mut all = vec![Vec::new(); inputs.len()];
        loop {
            let (mut segments, mut owners) = (Vec::new(), Vec::new());
            for (owner, (Input { prompt, embeddings }, cache)) in inputs.iter().zip(&mut caches).enumerate() {
                let ids = &prompt.ids[cache.len()..prompt.chunk_end(cache.len(), size(cache.len()))];
                let media = prompt.blocks.iter().zip(embeddings).map(|(block, values)| SoftTokens {
                    positions: block.positions.clone(),
                    values,
                    two_way: block.two_way,
                });
                owners.extend(vec![owner; ids.len()]);
                segments.extend((!ids.is_empty()).then(|| Segment {
                    cache,
                    ids,
                    media: media.collect(),
                    logits: ids.len(),
                }));
            }
            if segments.is_empty() {
                return all;
            }
            let logits = Step::run(&self.backend, segments, |step| {
                self.model.forward(&self.backend, step, &Cancel::new())
            });
            owners
                .into_iter()
                .zip(logits.unwrap().logits)
                .for_each(|(owner, logits)| all[owner].push(logits));
        }
    }

    pub(super) fn in_one_step(&self, input: &Input) -> Vec<Logits> {
        self.run(&[input], |_| usize::MAX).remove(0)
    }
}

fn plain_ids(count: usize) -> Input {
    let ids = (0..count as u32).map(|position| 40 + position * 37 % 600).collect();
    Input { prompt: Prompt { ids, ..Prompt::default() }, embeddings: Vec::new() }
}

#[test]
fn the_models_name_no_backend() {
    let mut folders = vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/models")];
    let mut files = 0;
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if !path.ends_with("tests.rs") {
                let code = std::fs::read_to_string(&path).unwrap().replace("cfg(test)", "").to_lowercase();
                let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
                let found =
                    ["cfg(", "cfg!", "cpu", "wgpu", "mlx"].into_iter().find(|word| code.contains(word));
                assert_eq!(found, None, "{}", path.display());
                files += 1;
            }
        }
    }
    assert!(files > 10);
}

#[test]
fn the_same_model_runs_on_the_scalar_reference() {
    let (scalar, cpu) = (Bench::new("toy", Quantization::None, Scalar), on_cpu("toy", Quantization::None, 1));
    let [on_scalar, on_cpu] = [scalar.ask("Hi", [media("two.wav")]), cpu.ask("Hi", [media("two.wav")])];
    for (expected, got) in scalar.in_one_step(&on_scalar).iter().zip(cpu.in_one_step(&on_cpu)) {
        assert!(got.distance(expected) < 1e-2);
    }
}

#[test]
fn chunks_and_decoding_across_the_window_equal_one_pass() {
    for name in ARCHITECTURES {
        for quantization in [Quantization::None, Quantization::Bits4] {
            let bench = on_cpu(name, quantization, 1);
            let window = bench.window();
            for (prompt, chunk) in
                [(window - 1, 5), (window, window), (window + 1, 16), (2 * window + 3, window + 1)]
            {
                let input = plain_ids(prompt + window + 2);
                let size = |position| if position < prompt { chunk.min(prompt - position) } else { 1 };
                assert!(
                    bench.run(&[&input], size)[0] == bench.in_one_step(&input),
                    "{name}, {prompt} tokens"
                );
            }
        }
    }
}

#[test]
fn a_chunk_that_would_end_inside_an_image_changes_nothing() {
    for name in ARCHITECTURES {
        let bench = on_cpu(name, Quantization::Bits8, 1);
        let input = bench.ask("What is the difference?", [media("noise.png"), media("red-top.png")]);
        let whole = bench.in_one_step(&input);
        for chunk in [1, 7, 40, 100] {
            assert!(bench.run(&[&input], |_| chunk)[0] == whole, "{name}, chunks of {chunk}");
        }
    }
}

/// Changes an image's last token, and sees how far back that is felt.
#[test]
fn only_checkpoints_that_ask_for_it_see_images_both_ways() {
    for (name, is_two_way) in [("edge", false), ("unified", true), ("moe", true)] {
        let bench = on_cpu(name, Quantization::None, 1);
        let input = bench.ask("What is this?", [media("noise.png")]);
        let image = input.prompt.blocks[0].positions.clone();
        assert!(name == "moe" || image.len() > bench.window());
        let mut changed = input.clone();
        *changed.embeddings[0].last_mut().unwrap() += 10.0;
        let [before, after] = [&input, &changed].map(|input| bench.in_one_step(input));
        let first_to_differ = before.iter().zip(&after).position(|(before, after)| before != after);
        assert_eq!(first_to_differ, Some(if is_two_way { image.start } else { image.end - 1 }), "{name}");
    }
}

#[test]
fn a_ragged_batch_equals_each_row_alone_on_any_number_of_threads() {
    for name in ARCHITECTURES {
        let bench = on_cpu(name, Quantization::Bits8, 1);
        let inputs = [
            bench.ask("What is this?", [media("red-top.png")]),
            bench.ask("What is this?", [media("blue-left.png")]),
            bench.ask("Only words.", []),
            bench.ask(&"A longer question. ".repeat(9), [painted(300, 40, |x, y| [x as u8, y as u8, 9])]),
            plain_ids(1),
        ];
        let alone: Vec<_> = inputs.iter().map(|input| bench.in_one_step(input)).collect();
        let threaded = on_cpu(name, Quantization::Bits8, 3);
        for (rows, chunk) in [(2, usize::MAX), (3, 13), (5, 50)] {
            let batch: Vec<&Input> = inputs.iter().take(rows).collect();
            assert!(threaded.run(&batch, |_| chunk) == alone[..rows], "{name}, {rows} rows");
        }
    }
}
