//! Tells which family a checkpoint is of, and how it is to be sampled.

use std::path::Path;

use bezel_backend::{Backend, Weights};
use serde::Deserialize;

use super::{Assistant, Family, Loader, Model, gemma4, modernbert, smolvlm};
use crate::checkpoint::{Checkpoint, TemplateSource};
use crate::error::{Error, Result};
use crate::prompt::{Prompt, PromptModel, Vocabulary};
use crate::sampler::TokenRules;
use crate::{Attachment, AttachmentKind, Sampling};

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
