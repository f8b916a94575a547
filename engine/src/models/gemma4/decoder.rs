//! The text decoder.

use bezel_backend::{Backend, ModelPart};

use super::config::{LayerKind, TextConfig};
use super::layer::Layer;
use super::per_layer::PerLayerEmbeddings;
use crate::Cancel;
use crate::cache::{Step, View};
use crate::error::Result;
use crate::models::Prediction;
use crate::models::layers::Head;
use crate::models::loader::{Loader, MinBits};
use crate::models::table::Table;

pub(super) struct Decoder<B: Backend> {
    embeddings: Table,
    per_layer: Option<PerLayerEmbeddings<B>>,
    kinds: Vec<LayerKind>,
    layers: Vec<Layer<B>>,
    /// The last layer that writes keys and values.
    last_writer: usize,
    head: Head<B>,
}

impl<B: Backend> Decoder<B> {
    pub fn load(root: &Loader<B>, config: &TextConfig) -> Result<Self> {
        let at = root.at("model.language_model");
        let table_shape = [config.vocab_size, config.hidden_size];
        let (head_at, head_name) = if config.tied_head { (&at, "embed_tokens") } else { (root, "lm_head") };
        let layer = |index| {
            let load = || Layer::load(&at.at(format!("layers.{index}")), config, index);
            root.backend.for_part(ModelPart::Layer(index), load)
        };
        let head = || -> Result<_> {
            Ok(Head {
                norm: at.rms_norm("norm", config.hidden_size, config.eps)?,
                weight: head_at.weight(head_name, table_shape, MinBits::Eight)?,
                cap: config.logit_cap,
            })
        };
        Ok(Self {
            // The largest matrix goes first, while there is most room to round it.
            head: root.backend.for_part(ModelPart::Head, head)?,
            embeddings: at.table("embed_tokens.weight", &table_shape)?,
            per_layer: (config.per_layer_size > 0)
                .then(|| PerLayerEmbeddings::load(&at, config))
                .transpose()?,
            kinds: config.kinds.clone(),
            layers: (0..config.layers.len()).map(layer).collect::<Result<_>>()?,
            last_writer: config.rings.len() - 1,
        })
    }

    pub fn forward(&self, b: &B, step: &mut Step<B>, cancel: &Cancel) -> Result<Prediction<B>> {
        let hidden = self.embeddings.width();
        let mut x = b.upload(&self.embeddings.embed(step.tokens(), (hidden as f32).sqrt()), hidden);
        let mut per_layer = self.per_layer.as_ref().map(|embeddings| embeddings.forward(b, &x, step));
        let mut views = self.views(b, step);
        step.wait_for_chunk(b)?;

        for (index, layer) in self.layers.iter().enumerate() {
            cancel.check()?;
            let mut q = layer.queries(b, &x, &views[layer.kind].rotation, &mut step.writes(layer.ring));

            // With the last keys written, only the rows that need logits have anything left to do. On
            // E2B that spares the others 20 of its 35 layers.
            if index == self.last_writer
                && let Some(rows) = step.narrow()
            {
                if rows.is_empty() {
                    return Ok(Prediction::none(b, q, step));
                }
                [x, q] = [x, q].map(|all| b.gather_rows(&all, &rows));
                per_layer = per_layer.map(|all| b.gather_rows(&all, &rows));
                views = self.views(b, step);
            }

            let attended = step.attend(b, &q, layer.ring, &views[layer.kind], 1.0);
            x = layer.finish(b, &x, &attended, per_layer.as_ref());
            b.submit(&x);
        }
        self.head.predict(b, &x, step)
    }

    fn views(&self, b: &B, step: &Step<B>) -> Vec<View<B>> {
        self.kinds.iter().map(|kind| step.view(b, &kind.frequencies, kind.window)).collect()
    }
}
