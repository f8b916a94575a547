//! Runs a vision encoder, in which every patch sees every other.
//!
//! The patches go through in strips. That bounds the size of every matrix and of every submission to a
//! GPU, and lets the work be cancelled many times a layer.

use bezel_backend::{Backend, CacheShape, CacheWrite, Shaped};

use super::OnProgress;
use crate::error::Result;

const ROWS_PER_STRIP: usize = 512;

/// How many patches go in a strip, so that none of the `pool` × `pool` squares is cut.
pub(super) fn strip_size(pool: usize) -> usize {
    ROWS_PER_STRIP.next_multiple_of(pool * pool)
}

pub(super) struct Strip<B: Backend, P> {
    pub x: B::Matrix,
    /// What the layers need to know of where these patches are.
    pub places: P,
}

pub(super) trait TowerLayer<B: Backend> {
    type Places;

    /// Caches the strip's keys and values, and gives its queries.
    fn queries(&self, b: &B, strip: &Strip<B, Self::Places>, write: CacheWrite<B>) -> B::Matrix;

    /// The rest of the layer, after attention.
    fn finish(&self, b: &B, x: &B::Matrix, attended: &B::Matrix) -> B::Matrix;
}

pub(super) struct Tower<L> {
    pub layers: Vec<L>,
    pub kv_heads: usize,
    pub head_dim: usize,
    pub score_scale: f32,
}

impl<L> Tower<L> {
    pub fn run<B: Backend>(
        &self,
        b: &B,
        strips: &mut [Strip<B, L::Places>],
        on_progress: OnProgress,
    ) -> Result<()>
    where
        L: TowerLayer<B>,
    {
        let patches = strips.iter().map(|strip| strip.x.rows()).sum();
        let mut cache =
            b.new_cache(CacheShape { heads: self.kv_heads, head_dim: self.head_dim, capacity: patches })?;
        for (done, layer) in self.layers.iter().enumerate() {
            let mut queries = Vec::new();
            let mut end = 0;
            for strip in &*strips {
                on_progress(done, self.layers.len())?;
                let positions = end..end + strip.x.rows();
                end = positions.end;
                queries.push(layer.queries(b, strip, CacheWrite { cache: &mut cache, positions }));
            }
            for (strip, q) in strips.iter_mut().zip(queries) {
                on_progress(done, self.layers.len())?;
                let attended = b.attend_to_all(&q, &cache, patches, self.score_scale);
                strip.x = layer.finish(b, &strip.x, &attended);
                b.submit(&strip.x);
            }
            strips.last().map_or(Ok(()), |strip| b.wait(&strip.x))?;
        }
        Ok(())
    }
}
