//! An assistant: a few small layers that guess the next tokens from a larger Gemma 4's cache.
//!
//! Its guesses are only ids. The larger model's sampler decides whether each becomes a token.

use bezel_backend::{Backend, Candidate, Norm, Shaped, Weights};

use super::config::{AssistantConfig, LayerKind};
use super::layer::Layer;
use crate::cache::KvCache;
use crate::error::Result;
use crate::models::loader::{Loader, MinBits};
use crate::models::table::Table;

/// Only the best is drafted. The next few cost nothing more, and can be held to a reference.
const SCORED_IDS: usize = 8;

pub(crate) struct Assistant<B: Backend> {
    /// The larger model's.
    embeddings: Table,
    /// From a token's embedding, and from the state that gave the token.
    projections_in: [B::Weight; 2],
    kinds: Vec<LayerKind>,
    layers: Vec<Layer<B>>,
    norm: Norm<B>,
    projection_out: B::Weight,
    head: B::Weight,
    /// With these, the head scores clusters of tokens and not tokens.
    clusters: Option<Clusters>,
    #[cfg(test)]
    pub scores_of_drafts: std::cell::RefCell<Vec<Vec<(u32, f32)>>>,
}

struct Clusters {
    /// The ids of one cluster after another.
    members: Vec<u32>,
    /// How many of the best clusters have their members scored.
    kept: usize,
    embeddings: Weights,
}

impl<B: Backend> Assistant<B> {
    /// `depth` guesses at what follows `token`, which the larger model chose from `state` after `cache`.
    pub fn draft(
        &self,
        b: &B,
        cache: &KvCache<B>,
        token: u32,
        state: &B::Matrix,
        depth: usize,
    ) -> Result<Vec<u32>> {
        let mut guesses = Vec::new();
        let mut later_state = None;
        let views: Vec<_> = self
            .kinds
            .iter()
            .filter(|_| depth > 0)
            .map(|kind| cache.view_after_end(b, &kind.frequencies, kind.window))
            .collect();
        while guesses.len() < depth {
            let (last, width) = (*guesses.last().unwrap_or(&token), self.embeddings.width());
            let embedding =
                b.upload(&self.embeddings.embed([(last, None)].into_iter(), (width as f32).sqrt()), width);
            let [from_token, from_state] = &self.projections_in;
            let mut x = b.add(
                &b.matmul(&embedding, from_token),
                &b.matmul(later_state.as_ref().unwrap_or(state), from_state),
            );
            for layer in &self.layers {
                let view = &views[layer.kind];
                let q = layer.queries(b, &x, &view.rotation, &mut []);
                x = layer.finish(b, &x, &cache.attend(b, &q, layer.ring, view), None);
            }
            let x = b.norm(&x, &self.norm);
            let scores = self.scores(b, &x)?;
            #[cfg(test)]
            self.scores_of_drafts.borrow_mut().push(scores.clone());
            let best = scores.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
            guesses.push(best.expect("some ids are scored").0);
            later_state = Some(b.matmul(&x, &self.projection_out));
        }
        Ok(guesses)
    }

    /// Of the likeliest ids.
    fn scores(&self, b: &B, x: &B::Matrix) -> Result<Vec<Candidate>> {
        let scores = b.matmul(x, &self.head);
        let count = self.clusters.as_ref().map_or(SCORED_IDS, |clusters| clusters.kept);
        let best = b.shortlist(&scores, count)?.remove(0);
        let Some(Clusters { members, embeddings, .. }) = &self.clusters else { return Ok(best) };
        let (x, size) = (b.read(x)?, members.len() / scores.cols());
        let mut row = vec![0.0; x.len()];
        let score = |&id: &u32| {
            embeddings.decode_rows(id as usize, &mut row);
            (id, row.iter().zip(&x).map(|(weight, x)| weight * x).sum())
        };
        Ok(best
            .into_iter()
            .flat_map(|(cluster, _)| &members[cluster as usize * size..][..size])
            .map(score)
            .collect())
    }

    /// `larger` is the root of the model that it drafts for.
    pub(in crate::models) fn load(
        root: &Loader<B>,
        larger: &Loader<B>,
        config: &AssistantConfig,
    ) -> Result<Self> {
        let (text, at) = (&config.text, root.at("model"));
        let (hidden, wide, vocabulary) = (text.hidden_size, config.backbone_size, text.vocab_size);
        let projection = root.values("pre_projection.weight", &[hidden, 2 * wide])?;
        let half = |which| {
            let values: Vec<f32> =
                projection.chunks(wide).skip(which).step_by(2).flatten().copied().collect();
            root.pack(Weights::from_f32(&values, wide))
        };
        let layer = |index| Layer::load(&at.at(format!("layers.{index}")), text, index);
        let (head, clusters) = match config.clusters {
            None => (at.weight("embed_tokens", [vocabulary, hidden], MinBits::Four)?, None),
            Some([count, kept]) => {
                let (masked, name) = (root.at("masked_embedding"), "token_ordering");
                let members: Vec<u32> =
                    masked.values(name, &[vocabulary])?.into_iter().map(|id| id as u32).collect();
                if members.iter().any(|&id| id as usize >= vocabulary) {
                    return Err(masked.error(name, "it lists an id outside the vocabulary"));
                }
                let embeddings = at.tensor("embed_tokens.weight", &[vocabulary, hidden])?;
                (
                    masked.weight("centroids", [count, hidden], MinBits::Eight)?,
                    Some(Clusters { members, kept, embeddings }),
                )
            }
        };
        Ok(Self {
            embeddings: larger.table("model.language_model.embed_tokens.weight", &[vocabulary, wide])?,
            projections_in: [half(0)?, half(1)?],
            kinds: text.kinds.clone(),
            layers: (0..text.layers.len()).map(layer).collect::<Result<_>>()?,
            norm: at.rms_norm("norm", hidden, text.eps)?,
            projection_out: root.weight("post_projection", [wide, hidden], MinBits::Eight)?,
            head,
            clusters,
            #[cfg(test)]
            scores_of_drafts: Default::default(),
        })
    }
}
