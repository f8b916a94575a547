//! Gemma 4's settings, read from `config.json` and `processor_config.json` and checked.

mod assistant;
mod audio;
mod text;
mod vision;

use serde::Deserialize;

pub(in crate::models) use self::assistant::AssistantConfig;
pub(super) use self::audio::{AudioConfig, AudioTowerConfig, MelConfig, WaveConfig};
pub(super) use self::text::{ExpertsConfig, LayerConfig, LayerKind, TextConfig};
pub(super) use self::vision::{PatchConfig, VisionConfig, VisionTowerConfig};
use crate::checkpoint::Checkpoint;
use crate::error::Result;
use crate::models::check_sizes;

const DEFAULT_IMAGE_TOKENS: usize = 280;
const DEFAULT_FRAME_TOKENS: usize = 70;
const DEFAULT_AUDIO_TOKENS: usize = 750;

#[derive(Debug, Clone)]
pub(in crate::models) struct Config {
    pub(super) text: TextConfig,
    pub(super) vision: Option<VisionConfig>,
    pub(super) audio: Option<AudioConfig>,
    pub(super) image_ids: Option<MediaIds>,
    pub(super) audio_ids: Option<MediaIds>,
    /// Its markers are those of a picture.
    pub(super) video_ids: Option<MediaIds>,
    /// Every placeholder and marker that the config names, whether or not this size uses it.
    pub(super) named_ids: Vec<u32>,
    /// The default budget of a picture.
    pub(super) image_tokens: usize,
    /// The default budget of a video's frame.
    pub(super) frame_tokens: usize,
    /// The most tokens in one piece of sound.
    pub(super) audio_tokens: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct MediaIds {
    pub begin: u32,
    pub filler: u32,
    pub end: u32,
}

#[derive(Deserialize)]
struct ModelFile<Vision, Audio> {
    text_config: text::TextFile,
    vision_config: Option<Vision>,
    audio_config: Option<Audio>,
}

#[derive(Deserialize)]
struct Ids {
    boi_token_id: Option<u32>,
    image_token_id: Option<u32>,
    eoi_token_id: Option<u32>,
    boa_token_id: Option<u32>,
    audio_token_id: Option<u32>,
    eoa_token_id: Option<u32>,
    eoa_token_index: Option<u32>,
    video_token_id: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProcessorFile {
    image_processor: ImageProcessor,
    video_processor: ImageProcessor,
    feature_extractor: MelConfig,
    audio_seq_length: Option<usize>,
}

#[derive(Default, Deserialize)]
struct ImageProcessor {
    max_soft_tokens: Option<usize>,
}

impl Config {
    pub fn read(Checkpoint { config, processor: processor_file, .. }: &Checkpoint) -> Result<Self> {
        let processor: ProcessorFile = processor_file.parse()?;
        let (text, vision, audio) = if config.json["model_type"] == "gemma4_unified" {
            let file: ModelFile<_, _> = config.parse()?;
            (
                file.text_config,
                file.vision_config.map(VisionConfig::Patches),
                file.audio_config.map(AudioConfig::Waves),
            )
        } else {
            let file: ModelFile<_, _> = config.parse()?;
            let audio = file.audio_config.map(|tower| AudioConfig::Tower(tower, processor.feature_extractor));
            (file.text_config, file.vision_config.map(VisionConfig::Tower), audio)
        };
        let text = text.resolve(&[]).map_err(|cause| config.error(cause))?;
        if let Some(vision) = &vision {
            vision.check().map_err(|cause| config.error(cause))?;
        }
        if let Some(audio) = &audio {
            audio.check().map_err(|cause| config.error(cause))?;
        }

        let image_tokens =
            processor.image_processor.max_soft_tokens.or(vision.as_ref().and_then(VisionConfig::tokens));
        let image_tokens = image_tokens.unwrap_or(DEFAULT_IMAGE_TOKENS);
        let audio_tokens = processor.audio_seq_length.unwrap_or(DEFAULT_AUDIO_TOKENS);
        check_sizes([("max_soft_tokens", image_tokens), ("audio_seq_length", audio_tokens)])
            .map_err(|cause| processor_file.error(cause))?;

        let ids: Ids = config.parse()?;
        let image_ids = [ids.boi_token_id, ids.image_token_id, ids.eoi_token_id];
        let audio_ids = [ids.boa_token_id, ids.audio_token_id, ids.eoa_token_id.or(ids.eoa_token_index)];
        let named_ids =
            image_ids.into_iter().chain(audio_ids).chain([ids.video_token_id]).flatten().collect();
        let complete = |[begin, filler, end]: [Option<u32>; 3]| {
            Some(MediaIds { begin: begin?, filler: filler?, end: end? })
        };
        Ok(Self {
            image_ids: complete(image_ids).filter(|_| vision.is_some()),
            video_ids: complete([ids.boi_token_id, ids.video_token_id, ids.eoi_token_id])
                .filter(|_| vision.is_some()),
            audio_ids: complete(audio_ids).filter(|_| audio.is_some()),
            text,
            vision,
            audio,
            named_ids,
            image_tokens,
            frame_tokens: processor.video_processor.max_soft_tokens.unwrap_or(DEFAULT_FRAME_TOKENS),
            audio_tokens,
        })
    }
}
