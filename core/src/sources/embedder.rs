//! An embedder as a search uses it.

use std::time::Instant;

use bezel_engine::{Cancel, Embedder};
use parking_lot::Mutex;

use crate::error::Result;

/// They have nothing in common, so their likeness is what this model gives any two texts.
const UNRELATED: [&str; 6] = [
    "Knead the dough for ten minutes, and leave it to rise in a warm place.",
    "The referee stopped the match in the second half because of the fog.",
    "Interest is charged monthly on the balance that is still outstanding.",
    "Which moon of Saturn has lakes of liquid methane?",
    "How do I change the string of a violin?",
    "The compiler reports an error if a variable is used before it is declared.",
];

pub struct PassageEmbedder {
    pub model: Embedder,
    /// The cosine of unrelated texts, which is far above 0 for most models.
    unrelated: f32,
    /// The bytes that it has embedded, and the seconds that those took.
    work: Mutex<(f64, f64)>,
}

impl PassageEmbedder {
    pub fn new(model: Embedder) -> Result<Self> {
        let mut embedder = Self { model, unrelated: 0.0, work: Mutex::default() };
        let vectors = embedder.embed(&UNRELATED, &Cancel::new())?;
        let mut cosines = Vec::new();
        for (index, one) in vectors.iter().enumerate() {
            cosines.extend(
                vectors[..index].iter().map(|other| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>()),
            );
        }
        embedder.unrelated = (cosines.iter().sum::<f32>() / cosines.len() as f32).min(0.99);
        Ok(embedder)
    }

    pub(super) fn embed(&self, texts: &[impl AsRef<str>], cancel: &Cancel) -> Result<Vec<Vec<f32>>> {
        let started = Instant::now();
        let vectors = self.model.embed(texts, cancel)?;
        let mut work = self.work.lock();
        work.0 += texts.iter().map(|text| text.as_ref().len() as f64).sum::<f64>();
        work.1 += started.elapsed().as_secs_f64();
        Ok(vectors)
    }

    pub(crate) fn seconds_for(&self, bytes: usize) -> f64 {
        let (embedded, seconds) = *self.work.lock();
        bytes as f64 * seconds / embedded
    }

    /// About 0 for texts that have nothing in common, and 1 for the same text, whatever the model.
    pub(super) fn likeness(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated)
    }
}
