//! The model families. Each is written once, for every backend.

mod gemma4;
mod layers;
mod loader;
pub(crate) mod modernbert;
mod patches;
mod shapes;
mod smolvlm;
mod spec;
mod table;
mod tower;

use bezel_backend::Backend;
use bezel_media::Pixels;

pub(crate) use self::gemma4::Assistant;
pub(crate) use self::loader::{Loader, Quantization};
use self::shapes::{check_heads, check_sizes};
pub(crate) use self::spec::{ModelSpec, is_assistant};
use crate::cache::{RingSpec, Step};
use crate::error::Result;
use crate::prompt::{Prompt, Source, Vocabulary};
use crate::sampler::Logits;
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
