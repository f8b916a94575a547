//! How attachments are laid out in a Gemma 4 prompt.

use bezel_media::{Content, Filter, Picture, clock};

use super::config::{AudioConfig, Config, MediaIds, VisionConfig};
use crate::cache::RingSpec;
use crate::error::{Error, Result};
use crate::models::{EncoderInput, EncoderShapes, Family, Preprocessor};
use crate::prompt::{Extent, Prompt, Source, Vocabulary};
use crate::{Attachment, AttachmentKind, Cancel, Sampling};

/// The largest budget that Gemma 4 was trained with.
const MAX_IMAGE_TOKENS: usize = 1120;

const MEDIA_TOKENS: [&str; 7] =
    ["<|image>", "<|image|>", "<image|>", "<|audio>", "<|audio|>", "<audio|>", "<|video|>"];

impl Family for Config {
    fn vocabulary_size(&self) -> usize {
        self.text.vocab_size
    }

    fn context_limit(&self) -> usize {
        self.text.context_limit
    }

    fn layers(&self) -> usize {
        self.text.layers.len()
    }

    fn rings(&self) -> Vec<RingSpec> {
        self.text.rings.clone()
    }

    fn is_decoder_tensor(&self, name: &str) -> bool {
        let Some(name) = name.strip_prefix("model.language_model.") else { return name == "lm_head.weight" };
        // Some files keep keys and values for the layers that share another's.
        let is_unused = |(layer, part): (&str, &str)| {
            layer.parse().is_ok_and(|layer: usize| layer >= self.text.rings.len())
                && (part.starts_with("self_attn.k_") || part.starts_with("self_attn.v_"))
        };
        match name {
            "embed_tokens_per_layer.weight" => false,
            "embed_tokens.weight" => self.text.tied_head,
            _ => !name.strip_prefix("layers.").and_then(|name| name.split_once('.')).is_some_and(is_unused),
        }
    }

    fn encoder_shapes(&self) -> EncoderShapes {
        let mut shapes = EncoderShapes::default();
        if let Some(VisionConfig::Tower(tower)) = &self.vision {
            let (heads, head_dim) = (tower.num_key_value_heads, tower.head_dim);
            shapes.vision_ring = Some(RingSpec { heads, head_dim, window: None });
        }
        if let Some(AudioConfig::Tower(tower, _)) = &self.audio {
            let head_dim = tower.hidden_size / tower.num_attention_heads;
            shapes.audio_heads = Some([head_dim, tower.attention_context_left - 1]);
        }
        shapes
    }

    fn placeholder(&self, kind: AttachmentKind) -> Option<u32> {
        let ids = match kind {
            AttachmentKind::Image => self.image_ids,
            AttachmentKind::Audio => self.audio_ids,
            AttachmentKind::Video => self.video_ids,
            _ => None,
        };
        ids.map(|ids| ids.filler)
    }

    fn lay_out(
        &self,
        attachment: &Attachment,
        image_tokens: Option<usize>,
        vocabulary: &Vocabulary,
        prompt: &mut Prompt,
    ) -> Result<()> {
        match (attachment.content(), self) {
            (Content::Image(picture), Self { vision: Some(vision), image_ids: Some(ids), .. }) => {
                let (tokens, extent) =
                    fit(picture, vision, self.budget(image_tokens.unwrap_or(self.image_tokens))?);
                ids.push(prompt, tokens, attachment.clone(), extent, self.text.two_way_images);
            }
            (Content::Audio(sound), Self { audio: Some(audio), audio_ids: Some(ids), .. }) => {
                for piece in sound.pieces(self.audio_tokens * audio.samples_per_token()) {
                    ids.push(
                        prompt,
                        audio.tokens(piece.len()),
                        attachment.clone(),
                        Extent::Samples(piece),
                        false,
                    );
                }
            }
            (Content::Video(video), Self { vision: Some(vision), video_ids: Some(ids), .. }) => {
                let budget = self.budget(image_tokens.unwrap_or(self.frame_tokens))?;
                for (number, frame) in (1..).zip(&video.frames) {
                    let gap = if number == 1 { "" } else { " " };
                    prompt.ids.extend(vocabulary.encode(&format!("{gap}{} ", clock(frame.time)))?);
                    let (tokens, extent) = fit(&frame.picture, vision, budget);
                    let picture = attachment.part(number, Content::Image(frame.picture.clone()));
                    ids.push(prompt, tokens, picture, extent, self.text.two_way_images);
                }
            }
            _ => return Err(Error::Internal("an attachment reached a model that cannot take it".into())),
        }
        Ok(())
    }

    fn preprocessor(&self) -> Preprocessor {
        Box::new(preprocess)
    }

    fn media_ids(&self, vocabulary: &Vocabulary) -> Vec<u32> {
        let by_text = MEDIA_TOKENS.iter().filter_map(|text| vocabulary.control(text));
        self.named_ids.iter().copied().chain(by_text).collect()
    }

    fn defaults(&self) -> (&'static [&'static str], Sampling) {
        (&["<eos>", "<turn|>", "<|tool_response>"], Sampling { temperature: 1.0, top_k: 64, top_p: 0.95 })
    }
}

impl MediaIds {
    /// Appends a block between its markers.
    fn push(self, prompt: &mut Prompt, tokens: usize, attachment: Attachment, extent: Extent, two_way: bool) {
        prompt.ids.push(self.begin);
        prompt.push_block(self.filler, tokens, Source { attachment, extent }, two_way);
        prompt.ids.push(self.end);
    }
}

impl Config {
    /// For a checkpoint that has none. With thinking off, all sizes but E2B and E4B are given an empty thought.
    pub(in crate::models) fn chat_template(&self) -> String {
        let is_edge_size = self.text.per_layer_size > 0;
        format!(
            "{{%- set opens_with_empty_thought = {} -%}}{}",
            !is_edge_size,
            include_str!("chat_template.jinja")
        )
    }

    fn budget(&self, asked: usize) -> Result<usize> {
        let max = MAX_IMAGE_TOKENS.max(self.image_tokens);
        match asked {
            budget if (1..=max).contains(&budget) => Ok(budget),
            budget => {
                Err(Error::Unsupported(format!("a picture may take from 1 to {max} tokens, not {budget}")))
            }
        }
    }
}

fn preprocess(Source { attachment, extent }: &Source, cancel: &Cancel) -> Result<EncoderInput> {
    match (attachment.content(), extent) {
        (Content::Image(picture), &Extent::Pixels { width, height }) => {
            Ok(EncoderInput::Pixels(picture.resized(width, height, Filter::CatmullRom, cancel)?))
        }
        (Content::Audio(_), Extent::Samples(range)) => {
            Ok(EncoderInput::Samples(attachment.samples(range.clone())?))
        }
        _ => Err(Error::Internal("an attachment was laid out as another kind".into())),
    }
}

/// The tokens and the size of the largest grid that keeps the picture's shape within the budget.
fn fit(picture: &Picture, vision: &VisionConfig, budget: usize) -> (usize, Extent) {
    let [width, height] = [picture.width(), picture.height()].map(f64::from);
    let side = vision.token_side() as f64;
    // In transformers' order of operations, so that a side that comes out whole is rounded alike.
    let factor = (budget as f64 * side * side / (height * width)).sqrt();
    let grid = match [width, height].map(|pixels| (factor * pixels / side) as usize) {
        [_, 0] => [(width / height) as usize, 1],
        [0, _] => [1, (height / width) as usize],
        grid => grid,
    };
    let [across, down] = grid.map(|tokens| tokens.clamp(1, budget.min(vision.longest_side())));
    let [width, height] = [across, down].map(|tokens| (tokens * vision.token_side()) as u32);
    (across * down, Extent::Pixels { width, height })
}
