//! SmolVLM, the small starter model: a SigLIP encoder before a Llama decoder.

mod config;
mod decoder;
mod tiles;
mod vision;

use std::cell::OnceCell;

use bezel_backend::Backend;
use bezel_media::Content;

pub(super) use self::config::Config;
use self::decoder::Decoder;
use self::vision::Vision;
use super::loader::once;
use super::{EncoderInput, EncoderShapes, Family, Loader, Model, OnProgress, Prediction, Preprocessor};
use crate::cache::{RingSpec, Step};
use crate::error::{Error, Result};
use crate::prompt::{Extent, Prompt, Source, Vocabulary};

use crate::{Attachment, AttachmentKind, Cancel, Sampling};

const AROUND_IMAGE: &str = "<fake_token_around_image>";
const WHOLE_IMAGE: &str = "<global-img>";

pub(super) struct SmolVlm<B: Backend> {
    config: Config,
    decoder: Decoder<B>,
    vision: OnceCell<Vision<B>>,
}

impl<B: Backend> SmolVlm<B> {
    pub fn load(root: &Loader<B>, config: &Config) -> Result<Self> {
        Ok(Self { config: config.clone(), decoder: Decoder::load(root, config)?, vision: OnceCell::new() })
    }
}

impl<B: Backend> Model<B> for SmolVlm<B> {
    fn forward(&self, b: &B, step: &mut Step<B>, cancel: &Cancel) -> Result<Prediction<B>> {
        self.decoder.forward(b, step, cancel)
    }

    fn encode(&self, root: &Loader<B>, input: &EncoderInput, on_progress: OnProgress) -> Result<Vec<f32>> {
        let EncoderInput::Pixels(tile) = input else {
            return Err(Error::Internal("a sound reached a model with no audio encoder".into()));
        };
        let vision = once(&self.vision, || Vision::load(&root.at("model"), &self.config))?;
        vision.encode(root.backend, tile, on_progress)
    }
}

impl Family for Config {
    fn vocabulary_size(&self) -> usize {
        self.text_config.vocab_size
    }

    fn context_limit(&self) -> usize {
        self.text_config.max_position_embeddings
    }

    fn layers(&self) -> usize {
        self.text_config.num_hidden_layers
    }

    fn rings(&self) -> Vec<RingSpec> {
        let text = &self.text_config;
        vec![
            RingSpec { heads: text.num_key_value_heads, head_dim: text.head_dim, window: None };
            text.num_hidden_layers
        ]
    }

    fn is_decoder_tensor(&self, name: &str) -> bool {
        name.starts_with("model.text_model.layers.") || name.starts_with("lm_head.")
    }

    fn encoder_shapes(&self) -> EncoderShapes {
        let heads = self.vision_config.num_attention_heads;
        let ring = RingSpec { heads, head_dim: self.vision_config.hidden_size / heads, window: None };
        EncoderShapes { vision_ring: Some(ring), audio_heads: None }
    }

    fn placeholder(&self, kind: AttachmentKind) -> Option<u32> {
        (kind == AttachmentKind::Image).then_some(self.image_token_id)
    }

    /// The whole picture as one tile, after a grid of finer ones if a budget is given that has room for them.
    fn lay_out(
        &self,
        attachment: &Attachment,
        image_tokens: Option<usize>,
        vocabulary: &Vocabulary,
        prompt: &mut Prompt,
    ) -> Result<()> {
        let marker = |text: &str| {
            vocabulary
                .control(text)
                .ok_or_else(|| Error::Unsupported(format!("this model's tokenizer lacks {text}")))
        };
        let push_tile = |prompt: &mut Prompt, name: &str, extent| -> Result<()> {
            prompt.ids.extend([marker(AROUND_IMAGE)?, marker(name)?]);
            let source = Source { attachment: attachment.clone(), extent };
            prompt.push_block(self.image_token_id, self.tokens_per_tile(), source, false);
            Ok(())
        };
        let grid = match (attachment.content(), image_tokens) {
            (Content::Image(picture), Some(budget)) => self.grid(picture, budget),
            _ => None,
        };
        let side = self.vision_config.image_size as u32;
        let mut whole = Extent::Pixels { width: side, height: side };
        if let Some(grid @ [across, down]) = grid {
            for row in 0..down {
                for column in 0..across {
                    let name = format!("<row_{}_col_{}>", row + 1, column + 1);
                    push_tile(prompt, &name, Extent::Tile { grid, place: Some([column, row]) })?;
                }
                prompt.ids.extend(vocabulary.encode(if row + 1 < down { "\n" } else { "\n\n" })?);
            }
            whole = Extent::Tile { grid, place: None };
        }
        push_tile(prompt, WHOLE_IMAGE, whole)?;
        prompt.ids.push(marker(AROUND_IMAGE)?);
        Ok(())
    }

    fn preprocessor(&self) -> Preprocessor {
        let config = self.clone();
        Box::new(move |source, cancel| match source.attachment.content() {
            Content::Image(picture) => config.tile(picture, &source.extent, cancel).map(EncoderInput::Pixels),
            _ => Err(Error::Internal("an attachment was laid out as another kind".into())),
        })
    }

    fn media_ids(&self, vocabulary: &Vocabulary) -> Vec<u32> {
        let tile_markers = vocabulary.control_texts().filter(|text| text.starts_with("<row_"));
        let markers =
            tile_markers.chain([AROUND_IMAGE, WHOLE_IMAGE]).filter_map(|text| vocabulary.control(text));
        markers.chain([self.image_token_id]).collect()
    }

    fn defaults(&self) -> (&'static [&'static str], Sampling) {
        (&["<end_of_utterance>"], Sampling { temperature: 0.0, top_k: 50, top_p: 1.0 })
    }
}
