//! The model families. Each is written once, for every backend.

mod gemma4;
mod layers;
mod loader;
pub(crate) mod modernbert;
mod patches;
mod smolvlm;
mod table;
mod tower;

use std::path::Path;

use bezel_backend::{Backend, Weights};
use bezel_media::Pixels;
use serde::Deserialize;

pub(crate) use self::gemma4::Assistant;
pub(crate) use self::loader::{Loader, Quantization};
use crate::cache::{RingSpec, Step};
use crate::checkpoint::{Checkpoint, TemplateSource};
use crate::error::{Error, Result};
use crate::prompt::{Prompt, PromptModel, Source, Vocabulary};
use crate::sampler::{Logits, TokenRules};
use crate::{Attachment, AttachmentKind, Cancel, Sampling};

/// Told how many of an encoder's layers are done, and of how many. An error stops the work.
pub(crate) type OnProgress<'a> = &'a mut dyn FnMut(usize, usize) -> Result<()>;

/// For each row of a step that asks for logits, in order.
pub(crate) struct Prediction<B: Backend> {
    pub logits: Vec<Logits>,
    /// What the head was given. `None` if there are no such rows.
    pub states: Option<B::Matrix>,
}

impl<B: Backend> Prediction<B> {
    /// For a step that only fills caches, whose `last` result may still be computed.
    fn none(b: &B, last: B::Matrix, step: &mut Step<B>) -> Self {
        b.submit(&last);
        step.in_flight = Some(last);
        Self { logits: Vec::new(), states: None }
    }
}

/// A block's part of its attachment, as its encoder takes it.
pub(crate) enum EncoderInput {
    Pixels(Pixels),
    Samples(Vec<f32>),
}

/// It may decode or draw a file, so it is never called on the engine's thread.
pub(crate) type Preprocessor = Box<dyn FnOnce(&Source, &Cancel) -> Result<EncoderInput>>;

/// A model's weights on a device.
pub(crate) trait Model<B: Backend> {
    fn forward(&self, b: &B, step: &mut Step<B>, cancel: &Cancel) -> Result<Prediction<B>>;

    /// One embedding for each token of a block. An encoder is loaded when it is first needed.
    fn encode(&self, loader: &Loader<B>, input: &EncoderInput, on_progress: OnProgress) -> Result<Vec<f32>>;
}

/// The attention of a model's towers, where it has them.
#[derive(Clone, Copy, Default)]
pub(crate) struct EncoderShapes {
    pub vision_ring: Option<RingSpec>,
    /// The width of a head, and how many keys a query sees.
    pub audio_heads: Option<[usize; 2]>,
}

/// What is known of a model before it is on any device.
pub(crate) trait Family {
    fn vocabulary_size(&self) -> usize;

    /// The longest conversation that it was trained for.
    fn context_limit(&self) -> usize;

    fn layers(&self) -> usize;

    /// One for each of the first layers. Any others read these.
    fn rings(&self) -> Vec<RingSpec>;

    /// Whether a tensor is among those that are packed when the model loads.
    fn is_decoder_tensor(&self, name: &str) -> bool;

    fn encoder_shapes(&self) -> EncoderShapes;

    /// The id that its template gives an attachment, if it takes this kind.
    fn placeholder(&self, kind: AttachmentKind) -> Option<u32>;

    /// Appends an attachment's markers and blocks. It is of a kind that has a placeholder.
    fn lay_out(
        &self,
        attachment: &Attachment,
        image_tokens: Option<usize>,
        vocabulary: &Vocabulary,
        prompt: &mut Prompt,
    ) -> Result<()>;

    fn preprocessor(&self) -> Preprocessor;

    /// Its placeholders and their markers, which only a prompt may hold.
    fn media_ids(&self, vocabulary: &Vocabulary) -> Vec<u32>;

    /// The texts of the tokens that always end a turn, and the sampling for a checkpoint that gives none.
    fn defaults(&self) -> (&'static [&'static str], Sampling);
}

enum Architecture {
    Gemma4(Box<gemma4::Config>),
    SmolVlm(Box<smolvlm::Config>),
}

/// A checkpoint with its configuration parsed, before any weights are loaded.
pub(crate) struct ModelSpec {
    pub checkpoint: Checkpoint,
    architecture: Architecture,
    generation: GenerationConfig,
    /// Every stop id that any of its settings name. Fine-tunes often keep only one in each.
    stop_ids: Vec<u32>,
    assistant: Option<(Checkpoint, gemma4::AssistantConfig)>,
}

#[derive(Deserialize)]
struct GenerationConfig {
    #[serde(default)]
    suppress_tokens: Vec<u32>,
    do_sample: Option<bool>,
    temperature: Option<f32>,
    top_k: Option<usize>,
    top_p: Option<f32>,
}

#[derive(Deserialize)]
struct StopIds {
    eos_token_id: Option<Ids>,
    text_config: Option<Box<StopIds>>,
}

impl StopIds {
    fn all(self) -> Vec<u32> {
        let mut ids = self.text_config.map_or_else(Vec::new, |inner| inner.all());
        match self.eos_token_id {
            Some(Ids::One(id)) => ids.push(id),
            Some(Ids::Several(several)) => ids.extend(several),
            None => {}
        }
        ids
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Ids {
    One(u32),
    Several(Vec<u32>),
}

impl ModelSpec {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Checkpoint::open(path)?)
    }

    pub fn new(mut checkpoint: Checkpoint) -> Result<Self> {
        let config = &checkpoint.config;
        let architecture = match config.json["model_type"].as_str().unwrap_or("unnamed") {
            "gemma4" | "gemma4_unified" => Architecture::Gemma4(gemma4::Config::read(&checkpoint)?.into()),
            "idefics3" => Architecture::SmolVlm(smolvlm::Config::read(&checkpoint)?.into()),
            _ if is_assistant(&checkpoint) => {
                return Err(config.error("this is an assistant, which only drafts for a larger Gemma 4"));
            }
            _ if modernbert::is_embedder(&checkpoint) => {
                return Err(config.error("this is an embedder, which finds passages and writes no answer"));
            }
            other => {
                return Err(
                    config.error(format!("its architecture is {other}; Bezel runs Gemma 4 and SmolVLM"))
                );
            }
        };
        let stop_ids =
            [config.parse::<StopIds>()?.all(), checkpoint.generation.parse::<StopIds>()?.all()].concat();
        let has_template =
            checkpoint.chat_template.as_ref().is_some_and(|template| !template.text.trim().is_empty());
        if !has_template && let Architecture::Gemma4(config) = &architecture {
            checkpoint.chat_template =
                Some(TemplateSource { file: checkpoint.path.clone(), text: config.chat_template() });
            checkpoint.notices.push(
                "This model has no chat template, so Bezel uses its own for Gemma 4. A base model will not answer well.".into(),
            );
        }
        Ok(Self {
            generation: checkpoint.generation.parse()?,
            stop_ids,
            checkpoint,
            architecture,
            assistant: None,
        })
    }

    pub fn add_assistant(&mut self, assistant: Checkpoint) -> Result<()> {
        let Architecture::Gemma4(config) = &self.architecture else {
            return Err(Error::checkpoint(&assistant.path, "only Gemma 4 takes an assistant"));
        };
        let config = gemma4::AssistantConfig::read(&assistant, config)?;
        self.assistant = Some((assistant, config));
        Ok(())
    }

    pub fn load_assistant<B: Backend>(&self, loader: &Loader<B>) -> Result<Option<Assistant<B>>> {
        let load = |(checkpoint, config): &(Checkpoint, _)| {
            Assistant::load(&loader.of(&checkpoint.tensors), loader, config)
        };
        self.assistant.as_ref().map(load).transpose()
    }

    pub fn assistant_tensors(&self) -> impl Iterator<Item = (&str, &Weights)> {
        self.assistant.iter().flat_map(|(checkpoint, _)| checkpoint.tensors.iter())
    }

    /// Whether a read of its files has failed, and gave zeros. It makes no system call.
    pub fn has_faulted(&self) -> bool {
        self.checkpoints().any(|checkpoint| checkpoint.tensors.has_faulted())
    }

    /// Fails if one of its files has been overwritten, cut short or unplugged since it was opened.
    pub fn check_files(&self) -> Result<()> {
        self.checkpoints().try_for_each(|checkpoint| checkpoint.tensors.check_files())
    }

    fn checkpoints(&self) -> impl Iterator<Item = &Checkpoint> {
        [&self.checkpoint].into_iter().chain(self.assistant.as_ref().map(|(checkpoint, _)| checkpoint))
    }

    pub fn family(&self) -> &dyn Family {
        match &self.architecture {
            Architecture::Gemma4(config) => &**config,
            Architecture::SmolVlm(config) => &**config,
        }
    }

    pub fn takes(&self, kind: AttachmentKind) -> bool {
        self.family().placeholder(kind).is_some()
    }

    /// The tensors that go to the device when the model loads.
    pub fn decoder_tensors(&self) -> impl Iterator<Item = &Weights> {
        let tensors = self.checkpoint.tensors.iter();
        tensors.filter(|(name, _)| self.family().is_decoder_tensor(name)).map(|(_, weights)| weights)
    }

    pub fn load<B: Backend>(&self, loader: &Loader<B>) -> Result<Box<dyn Model<B>>> {
        Ok(match &self.architecture {
            Architecture::Gemma4(config) => Box::new(gemma4::Gemma4::load(loader, config)?),
            Architecture::SmolVlm(config) => Box::new(smolvlm::SmolVlm::load(loader, config)?),
        })
    }

    pub fn sampling(&self) -> Sampling {
        let GenerationConfig { do_sample, temperature, top_k, top_p, .. } = self.generation;
        let (_, default) = self.family().defaults();
        let temperature = match do_sample {
            Some(false) => 0.0,
            Some(true) => temperature.unwrap_or(1.0),
            None => temperature.unwrap_or(default.temperature),
        };
        Sampling { temperature, top_k: top_k.unwrap_or(default.top_k), top_p: top_p.unwrap_or(default.top_p) }
    }

    pub fn token_rules(&self, vocabulary: &Vocabulary) -> TokenRules {
        let (stop_texts, _) = self.family().defaults();
        let mut stops = self.stop_ids.clone();
        stops.extend(stop_texts.iter().filter_map(|text| vocabulary.control(text)));
        let mut banned = self.family().media_ids(vocabulary);
        banned.extend(&self.generation.suppress_tokens);
        TokenRules::new(stops, banned)
    }
}

impl PromptModel for ModelSpec {
    fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    fn vocabulary_size(&self) -> usize {
        self.family().vocabulary_size()
    }

    fn placeholder(&self, kind: AttachmentKind) -> Option<u32> {
        self.family().placeholder(kind)
    }

    fn lay_out(
        &self,
        attachment: &Attachment,
        image_tokens: Option<usize>,
        vocabulary: &Vocabulary,
        prompt: &mut Prompt,
    ) -> Result<()> {
        self.family().lay_out(attachment, image_tokens, vocabulary, prompt)
    }
}

pub(crate) fn is_assistant(checkpoint: &Checkpoint) -> bool {
    matches!(
        checkpoint.config.json["model_type"].as_str(),
        Some("gemma4_assistant" | "gemma4_unified_assistant")
    )
}

/// Refuses sizes that no model has, before any is divided by or allocated.
fn check_sizes<'a>(sizes: impl IntoIterator<Item = (&'a str, usize)>) -> Result<(), String> {
    const LARGEST: usize = 1 << 24;
    match sizes.into_iter().find(|(_, size)| !(1..=LARGEST).contains(size)) {
        Some((name, size)) => Err(format!("{name} is {size}, which no model has")),
        None => Ok(()),
    }
}

/// Refuses heads that the backends cannot attend with.
fn check_heads(query_heads: usize, kv_heads: usize, head_dim: usize) -> Result<(), String> {
    check_sizes([("the number of heads", query_heads), ("the number of key heads", kv_heads)])?;
    if !query_heads.is_multiple_of(kv_heads) {
        return Err(format!("{query_heads} heads cannot share {kv_heads} key heads evenly"));
    }
    if !(8..=512).contains(&head_dim) || !head_dim.is_multiple_of(8) {
        return Err(format!("a head of {head_dim} is not a multiple of 8 up to 512"));
    }
    Ok(())
}
