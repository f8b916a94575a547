//! How much memory a model takes, known before it is loaded.

use std::collections::BTreeMap;

use bezel_backend::{BlockType, ModelPart, Scheme, Weights};

use crate::Quantize;
use crate::cache::RingSpec;
use crate::models::{ModelSpec, Quantization};
use crate::placement::{Placement, Side};

/// One step of the decoder or of an encoder works in about a tenth as much as the weights, up to this.
const MAX_WORKING_BYTES: u64 = 500_000_000;

/// A token's share of the tokenizer's tables, its merges included.
const BYTES_PER_TOKEN: u64 = 600;

/// A model that has no room for this many tokens does not fit.
pub(crate) const MIN_CONTEXT: usize = 4096;

/// What a weight of a scheme takes on a device's fast path, which is often more than in its file.
pub(crate) type PackedBits = fn(Scheme) -> f64;

/// A way to hold a model, or one side's share of it.
#[derive(Clone)]
pub(crate) struct Footprint {
    pub quantization: Quantization,
    weights: BTreeMap<ModelPart, u64>,
    /// By layer.
    rings: BTreeMap<usize, RingSpec>,
    working_bytes: u64,
    tokenizer_bytes: u64,
    context_limit: usize,
}

impl Footprint {
    /// What `quantize` comes to on a device with `memory` bytes, if that is known.
    pub fn choose(
        spec: &ModelSpec,
        quantize: Quantize,
        memory: Option<u64>,
        packed_bits: PackedBits,
    ) -> Self {
        let with = |quantization| Self::new(spec, quantization, packed_bits);
        with(match quantize {
            Quantize::None => Quantization::None,
            Quantize::Bits8 => Quantization::Bits8,
            Quantize::Auto if with(Quantization::Bits8).fits(memory) => Quantization::Bits8,
            Quantize::Auto | Quantize::Bits4 => Quantization::Bits4,
        })
    }

    fn new(spec: &ModelSpec, quantization: Quantization, packed_bits: PackedBits) -> Self {
        let family = spec.family();
        let own = spec.checkpoint.tensors.iter();
        let own = own.filter_map(|(name, weights)| Some((part_of(spec, name)?, name, weights)));
        let drafter = spec.assistant_tensors().map(|(name, weights)| (ModelPart::Head, name, weights));
        let mut weights = BTreeMap::new();
        for (part, name, tensor) in own.chain(drafter) {
            *weights.entry(part).or_default() += packed_bytes(part, name, tensor, quantization, packed_bits);
        }
        Self {
            quantization,
            working_bytes: MAX_WORKING_BYTES.min(weights.values().sum::<u64>() / 10),
            weights,
            rings: family.rings().into_iter().enumerate().collect(),
            tokenizer_bytes: family.vocabulary_size() as u64 * BYTES_PER_TOKEN,
            context_limit: family.context_limit(),
        }
    }

    /// What `placement` puts on one side. A step needs as much room to work in, however few its layers.
    pub fn on(&self, side: Side, placement: &Placement) -> Self {
        let mut share = self.clone();
        share.weights.retain(|&part, _| placement.side_of(part) == side);
        share.rings.retain(|&layer, _| placement.side_of(ModelPart::Layer(layer)) == side);
        if side == Side::Gpu {
            share.tokenizer_bytes = 0;
        }
        share
    }

    pub fn fits(&self, memory: Option<u64>) -> bool {
        memory.is_none_or(|memory| self.bytes(MIN_CONTEXT) <= memory)
    }

    /// With every encoder loaded, and a conversation of `context` tokens.
    pub fn bytes(&self, context: usize) -> u64 {
        let weights: u64 = self.weights.values().sum();
        weights + self.working_bytes + self.tokenizer_bytes + self.cache_bytes(context)
    }

    pub fn weight_bytes(&self, part: ModelPart) -> u64 {
        self.weights.get(&part).copied().unwrap_or(0)
    }

    pub fn has_experts(&self) -> bool {
        self.weights.keys().any(|part| matches!(part, ModelPart::Experts(_)))
    }

    /// The longest conversation that fits, but no less than the shortest that is of use.
    pub fn context(&self, memory: Option<u64>) -> usize {
        let limit = self.context_limit;
        // A cache that grows is held twice for a moment, and with room to spare.
        let room = self.spare_bytes(memory) / 2;
        let mut lengths = (1..=limit.div_ceil(MIN_CONTEXT)).map(|steps| steps * MIN_CONTEXT);
        lengths.rfind(|&length| self.cache_bytes(length) <= room).unwrap_or(MIN_CONTEXT).min(limit)
    }

    /// How many values the caches of all conversations with `whole` may hold, for this share of them to fit.
    pub fn cache_budget(&self, memory: Option<u64>, whole: &Self) -> usize {
        if self.rings.is_empty() {
            return usize::MAX;
        }
        let share = self.cache_bytes(MIN_CONTEXT) as f64 / whole.cache_bytes(MIN_CONTEXT) as f64;
        ((self.spare_bytes(memory) / self.bytes_per_value()) as f64 / share) as usize
    }

    pub fn cache_bytes(&self, context: usize) -> u64 {
        let values = self.rings.values().map(|ring| ring.values(context.min(self.context_limit)));
        values.sum::<usize>() as u64 * self.bytes_per_value()
    }

    fn spare_bytes(&self, memory: Option<u64>) -> u64 {
        memory.map_or(u64::MAX, |memory| memory.saturating_sub(self.bytes(0)))
    }

    fn bytes_per_value(&self) -> u64 {
        if self.quantization == Quantization::None { 4 } else { 2 }
    }
}

/// `None` for a tensor that no device is given, such as a table, which stays in its file.
pub(crate) fn part_of(spec: &ModelSpec, name: &str) -> Option<ModelPart> {
    if !spec.family().is_decoder_tensor(name) {
        let is_encoder = ["vision", "audio", "connector"].iter().any(|part| name.contains(part));
        return is_encoder.then_some(ModelPart::Encoders);
    }
    let layer = name.split_once(".layers.").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    Some(match layer {
        Some(layer) if name.contains(".experts.") || name.contains(".router.") => ModelPart::Experts(layer),
        Some(layer) => ModelPart::Layer(layer),
        None if name.contains("per_layer") => ModelPart::Layer(0),
        None => ModelPart::Head,
    })
}

fn packed_bytes(
    part: ModelPart,
    name: &str,
    weights: &Weights,
    quantization: Quantization,
    bits: PackedBits,
) -> u64 {
    let is_bulk = part != ModelPart::Encoders && name.contains(".layers.") && !name.contains("per_layer");
    let scheme = match (quantization, weights.scheme()) {
        (Quantization::None, _) => return weights.size() as u64,
        (_, Some(scheme)) => scheme,
        _ if name.contains("per_layer_model_projection") || name.contains("audio") => {
            return weights.size() as u64;
        }
        (Quantization::Bits4, _) if is_bulk => BlockType::Q4_0.scheme(),
        _ => BlockType::Q8_0.scheme(),
    };
    ((weights.rows() * weights.cols()) as f64 * bits(scheme) / 8.0) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::checkpoint;

    fn weight_bytes(spec: &ModelSpec, quantize: Quantize, bits: PackedBits) -> u64 {
        Footprint::choose(spec, quantize, None, bits).weights.values().sum()
    }

    #[test]
    fn weights_count_as_the_device_packs_them() {
        for (kind, bits) in [(BlockType::Q4_0, 4.5), (BlockType::Q4K, 5.0), (BlockType::Q2K, 4.0)] {
            let packed = [bezel_cpu::packed_bits, bezel_wgpu::packed_bits].map(|of| of(kind.scheme()));
            assert_eq!(packed, [bits; 2]);
        }
        let spec = ModelSpec::new(checkpoint("toy")).unwrap();
        let bytes = |bits| weight_bytes(&spec, Quantize::Bits8, bits) as usize;
        let tensors = spec.checkpoint.tensors.iter();
        let kept =
            tensors.filter(|(name, _)| name.contains("audio") || name.contains("per_layer_model_projection"));
        let as_stored: usize = kept.map(|(_, weights)| weights.size()).sum();
        assert!(bytes(|_| 8.0) > as_stored);
        assert_eq!(bytes(|_| 16.0) - as_stored, 2 * (bytes(|_| 8.0) - as_stored));
    }

    #[test]
    fn the_drafter_counts() {
        let mut spec = ModelSpec::new(checkpoint("edge")).unwrap();
        let alone = weight_bytes(&spec, Quantize::None, bezel_cpu::packed_bits);
        let drafter = checkpoint("edge-assistant");
        let stored: usize = drafter.tensors.iter().map(|(_, weights)| weights.size()).sum();
        spec.add_assistant(drafter).unwrap();
        assert_eq!(weight_bytes(&spec, Quantize::None, bezel_cpu::packed_bits), alone + stored as u64);
    }
}
