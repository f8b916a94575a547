//! How much memory a model takes, known before it is loaded.

use bezel_backend::{BlockType, Scheme, Weights};

use crate::Quantize;
use crate::models::{Blueprint, Rounding};

/// One step of the decoder or of an encoder works in about a tenth as much as the weights, up to this.
const MOST_WORKING_BYTES: u64 = 500_000_000;

/// A token's share of the tokenizer's tables, its merges included.
const BYTES_A_TOKEN: u64 = 600;

/// A model that has no room for this many tokens does not fit.
pub(crate) const SHORTEST_CONTEXT: usize = 4096;

/// What a weight of a scheme takes on a device's fast path, which is often more than in its file.
pub(crate) type PackedBits = fn(Scheme) -> f64;

/// A way to hold a model.
#[derive(Clone, Copy)]
pub(crate) struct Footprint<'a> {
    blueprint: &'a Blueprint,
    pub rounding: Rounding,
    packed_bits: PackedBits,
}

impl<'a> Footprint<'a> {
    /// What `quantize` comes to on a device with `memory` bytes, if that is known.
    pub fn choose(
        blueprint: &'a Blueprint,
        quantize: Quantize,
        memory: Option<u64>,
        packed_bits: PackedBits,
    ) -> Self {
        let with = |rounding| Self { blueprint, rounding, packed_bits };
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

    /// With every encoder loaded, and a conversation of `context` tokens.
    pub fn bytes(self, context: usize) -> u64 {
        let tokenizer = self.blueprint.family().vocabulary_size() as u64 * BYTES_A_TOKEN;
        let weights = self.weight_bytes();
        weights + MOST_WORKING_BYTES.min(weights / 10) + tokenizer + self.cache_bytes(context)
    }

    /// The longest conversation that fits, but no less than the shortest that is of use.
    pub fn context(self, memory: Option<u64>) -> usize {
        let limit = self.blueprint.family().context_limit();
        // A cache that grows is held twice for a moment, and with room to spare.
        let room = memory.map_or(u64::MAX, |memory| memory.saturating_sub(self.bytes(0)) / 2);
        let mut lengths = (1..=limit.div_ceil(SHORTEST_CONTEXT)).map(|steps| steps * SHORTEST_CONTEXT);
        lengths.rfind(|&length| self.cache_bytes(length) <= room).unwrap_or(SHORTEST_CONTEXT).min(limit)
    }

    /// How many values the caches of all conversations may hold together.
    pub fn cache_room(self, memory: Option<u64>) -> usize {
        let bytes = memory.map_or(u64::MAX, |memory| memory.saturating_sub(self.bytes(0)));
        usize::try_from(bytes / if self.rounding == Rounding::None { 4 } else { 2 }).unwrap_or(usize::MAX)
    }

    fn weight_bytes(self) -> u64 {
        let bytes = |(name, weights): (&str, &Weights)| {
            let is_decoder = self.blueprint.family().is_decoder_tensor(name);
            let is_encoder = ["vision", "audio", "connector"].iter().any(|part| name.contains(part));
            let is_bulk = is_decoder && name.contains(".layers.") && !name.contains("per_layer");
            let scheme = match (self.rounding, weights.scheme()) {
                // Such as a table, which stays in its file.
                _ if !is_decoder && !is_encoder => return 0,
                (Rounding::None, _) => return weights.size(),
                (_, Some(scheme)) => scheme,
                _ if name.contains("per_layer_model_projection") || name.contains("audio") => {
                    return weights.size();
                }
                (Rounding::Bits4, _) if is_bulk => BlockType::Q4_0.scheme(),
                _ => BlockType::Q8_0.scheme(),
            };
            ((weights.rows() * weights.cols()) as f64 * (self.packed_bits)(scheme) / 8.0) as usize
        };
        self.blueprint.checkpoint.tensors.iter().map(|tensor| bytes(tensor) as u64).sum()
    }

    fn cache_bytes(self, context: usize) -> u64 {
        let context = context.min(self.blueprint.family().context_limit());
        let rings = self.blueprint.family().rings().into_iter();
        let values = rings.map(|ring| ring.values(context));
        values.sum::<usize>() as u64 * if self.rounding == Rounding::None { 4 } else { 2 }
    }
}

#[test]
fn weights_count_as_the_device_packs_them() {
    for (kind, bits) in [(BlockType::Q4_0, 4.5), (BlockType::Q4K, 5.0), (BlockType::Q2K, 4.0)] {
        assert_eq!([bezel_cpu::packed_bits, bezel_wgpu::packed_bits].map(|of| of(kind.scheme())), [bits; 2]);
    }
    let blueprint = Blueprint::open(&crate::testing::fixture("checkpoints/toy")).unwrap();
    let bytes = |bits| Footprint::choose(&blueprint, Quantize::Bits8, None, bits).weight_bytes() as usize;
    let tensors = blueprint.checkpoint.tensors.iter();
    let kept =
        tensors.filter(|(name, _)| name.contains("audio") || name.contains("per_layer_model_projection"));
    let as_stored: usize = kept.map(|(_, weights)| weights.size()).sum();
    assert!(bytes(|_| 8.0) > as_stored);
    assert_eq!(bytes(|_| 16.0) - as_stored, 2 * (bytes(|_| 8.0) - as_stored));
}
