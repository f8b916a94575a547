//! How much memory a model takes, known before it is loaded.

use crate::Quantize;
use crate::models::{Blueprint, Rounding};

/// The program itself, the tokenizer, an encoder and the matrices of one step.
const WORKING_BYTES: u64 = 512 << 20;

/// A model that has no room for this many tokens does not fit.
pub(crate) const SHORTEST_CONTEXT: usize = 4096;

/// A way to hold a model.
#[derive(Clone, Copy)]
pub(crate) struct Footprint<'a> {
    blueprint: &'a Blueprint,
    pub rounding: Rounding,
}

impl<'a> Footprint<'a> {
    /// What `quantize` comes to on a device with `memory` bytes, if that is known.
    pub fn choose(blueprint: &'a Blueprint, quantize: Quantize, memory: Option<u64>) -> Self {
        let with = |rounding| Self { blueprint, rounding };
        with(match quantize {
            Quantize::None => Rounding::None,
            Quantize::Bits8 => Rounding::Bits8,
            Quantize::Auto if with(Rounding::Bits8).fits(memory) => Rounding::Bits8,
            Quantize::Auto | Quantize::Bits4 => Rounding::Bits4,
        })
    }

    pub fn fits(self, memory: Option<u64>) -> bool {
        memory.is_none_or(|memory| self.bytes(SHORTEST_CONTEXT) <= memory)
    }

    /// With a conversation of `context` tokens.
    pub fn bytes(self, context: usize) -> u64 {
        WORKING_BYTES + self.weight_bytes() + self.cache_bytes(context)
    }

    /// The longest conversation that fits, but no less than the shortest that is of use.
    pub fn context(self, memory: Option<u64>) -> usize {
        let limit = self.blueprint.family().context_limit();
        // A cache that grows is held twice for a moment, and with room to spare.
        let room = memory.map_or(u64::MAX, |memory| memory.saturating_sub(self.bytes(0)) / 2);
        let mut lengths = (1..=limit.div_ceil(SHORTEST_CONTEXT)).map(|steps| steps * SHORTEST_CONTEXT);
        lengths.rfind(|&length| self.cache_bytes(length) <= room).unwrap_or(SHORTEST_CONTEXT).min(limit)
    }

    fn weight_bytes(self) -> u64 {
        let bytes = |weights: &bezel_backend::Weights| {
            let groups = (weights.rows() * weights.cols()).div_ceil(32);
            match self.rounding {
                Rounding::Bits8 if weights.scheme().is_none() => groups * 34,
                Rounding::Bits4 if weights.scheme().is_none() => groups * 20,
                _ => weights.size(),
            }
        };
        self.blueprint.decoder_tensors().map(|weights| bytes(weights) as u64).sum()
    }

    fn cache_bytes(self, context: usize) -> u64 {
        let context = context.min(self.blueprint.family().context_limit());
        let rings = self.blueprint.family().rings().into_iter();
        let values =
            rings.map(|ring| ring.values_per_position() * context.min(ring.window.unwrap_or(context)));
        values.sum::<usize>() as u64 * if self.rounding == Rounding::None { 4 } else { 2 }
    }
}
