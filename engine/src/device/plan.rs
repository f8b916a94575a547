//! How a model is to be held on a device: its quantisation, what the CPU takes over, and the context.

use bezel_backend::ModelPart;

use super::Candidate;
use crate::LoadOptions;
use crate::footprint::{Footprint, MIN_CONTEXT};
use crate::models::{ModelSpec, Quantization};
use crate::placement::{Placement, Side};

/// A GPU that is filled with layers keeps room for a conversation of this length.
const SPLIT_CONTEXT: usize = 8192;

/// The most of such a GPU's memory that its caches, the head and the encoders may each take from layers.
/// The head is read for every token, as a layer is, and the encoders only for an attachment.
const MAX_SHARE_FOR_CACHES: f64 = 0.25;
const MAX_SHARE_FOR_HEAD: f64 = 0.5;
const MAX_SHARE_FOR_ENCODERS: f64 = 0.2;

/// The CPU beside a GPU.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    pub memory: Option<u64>,
    /// Whether the GPU's memory is a part of that.
    pub is_shared: bool,
}

pub(crate) struct Plan {
    pub quantization: Quantization,
    pub placement: Placement,
    pub context: usize,
    /// How many values all caches may hold together.
    pub cache_budget: usize,
    /// What the device is expected to hold, apart from caches.
    pub device_bytes: u64,
    /// Why the device cannot be expected to hold its share, and why the CPU beside it cannot.
    pub shortage: Option<String>,
    pub host_shortage: Option<String>,
}

impl Plan {
    /// `longest_active` is the length of the longest conversation that must go on.
    pub fn new(spec: &ModelSpec, options: &LoadOptions, device: &Candidate, longest_active: usize) -> Self {
        let whole = Footprint::choose(spec, options.quantize, device.memory, device.packed_bits);
        let on_gpu = Placement::all_on(Side::Gpu, spec);
        let (placement, shares) = match device.host {
            None => (Placement::all_on(Side::Cpu, spec), vec![(whole.clone(), device.memory)]),
            Some(host) => {
                // Where both have the same memory, no split makes more of it.
                let is_hopeless = host.is_shared && !whole.fits(host.memory);
                let memory = device.memory.filter(|_| !is_hopeless).unwrap_or(u64::MAX);
                let placement =
                    PlacementSearch { whole: &whole, options, memory, longest_active }.best(on_gpu);
                let beside = if host.is_shared {
                    (whole.clone(), host.memory.max(device.memory))
                } else {
                    (whole.on(Side::Cpu, &placement), host.memory)
                };
                (placement, vec![(whole.on(Side::Gpu, &placement), device.memory), beside])
            }
        };

        let (own, _) = &shares[0];
        let shortage = match (options.gpu_layers, placement.gpu_layers) {
            (None, 0) => shortage(&whole, MIN_CONTEXT, device.memory),
            (Some(0), _) if device.host.is_some() => None,
            // Room for caches has been left, unless the number of layers was given.
            _ if device.host.is_some() => shortage(own, 0, device.memory),
            _ => shortage(own, MIN_CONTEXT, device.memory),
        };
        let (mut fitting, mut cache_budget) = (usize::MAX, usize::MAX);
        for (share, memory) in &shares {
            fitting = fitting.min(share.context(*memory));
            cache_budget = cache_budget.min(share.cache_budget(*memory, &whole));
        }
        let context =
            options.context.unwrap_or(fitting.max((longest_active + 1).next_multiple_of(MIN_CONTEXT)));
        Self {
            quantization: whole.quantization,
            placement,
            context: context.min(spec.family().context_limit()),
            cache_budget,
            device_bytes: own.bytes(0),
            shortage,
            host_shortage: shares.get(1).and_then(|(share, memory)| self::shortage(share, 0, *memory)),
        }
    }
}

fn shortage(footprint: &Footprint, context: usize, memory: Option<u64>) -> Option<String> {
    let needs = footprint.bytes(context);
    let has = memory.filter(|&has| has < needs)?;
    let [needs, has] = [needs, has].map(|bytes| match bytes {
        ..1_000_000_000 => format!("{:.0} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    });
    Some(format!("the model needs about {needs} of memory, and {has} can be had"))
}

/// The search for the most that a GPU with `memory` bytes can take.
struct PlacementSearch<'a> {
    whole: &'a Footprint,
    options: &'a LoadOptions,
    memory: u64,
    longest_active: usize,
}

impl PlacementSearch<'_> {
    fn best(&self, mut placement: Placement) -> Placement {
        placement.cpu_experts = self.options.cpu_experts && self.whole.has_experts();
        if let Some(asked) = self.options.gpu_layers {
            placement.gpu_layers = asked.min(placement.layers);
            if asked == 0 || !self.fits(&placement) {
                placement.encoders = Side::Cpu;
            }
            if asked == 0 || !self.fits(&placement) {
                placement.head = Side::Cpu;
            }
            return placement;
        }
        let context = self.options.context.unwrap_or(MIN_CONTEXT).max(self.longest_active);
        if self.whole.on(Side::Gpu, &placement).bytes(context) <= self.memory {
            return placement;
        }

        // A token reads few of the experts, so they are the first to go.
        placement.cpu_experts = self.whole.has_experts();
        placement.head = self.side_for(ModelPart::Head, MAX_SHARE_FOR_HEAD);
        if placement.head == Side::Cpu
            || self.side_for(ModelPart::Encoders, MAX_SHARE_FOR_ENCODERS) == Side::Cpu
        {
            placement.encoders = Side::Cpu;
        }
        while placement.gpu_layers > 0 && !self.fits(&placement) {
            placement.gpu_layers -= 1;
        }
        if placement.gpu_layers == 0 {
            (placement.head, placement.encoders) = (Side::Cpu, Side::Cpu);
        } else if placement.gpu_layers == placement.layers
            && placement.cpu_experts
            && !self.options.cpu_experts
        {
            placement.gpu_expert_layers = placement.layers - 1;
            while !self.fits(&placement) {
                placement.gpu_expert_layers -= 1;
            }
        }
        placement
    }

    fn side_for(&self, part: ModelPart, max_share: f64) -> Side {
        if self.whole.weight_bytes(part) <= self.share(max_share) { Side::Gpu } else { Side::Cpu }
    }

    fn fits(&self, placement: &Placement) -> bool {
        let on_gpu = self.whole.on(Side::Gpu, placement);
        let asked = self.options.context;
        // Twice, for a snapshot and for growth.
        let usual = 2 * on_gpu.cache_bytes(asked.unwrap_or(SPLIT_CONTEXT).min(SPLIT_CONTEXT));
        let needed = on_gpu.cache_bytes(asked.unwrap_or(0)).max(2 * on_gpu.cache_bytes(self.longest_active));
        on_gpu.bytes(0) + usual.min(self.share(MAX_SHARE_FOR_CACHES)).max(needed) <= self.memory
    }

    fn share(&self, share: f64) -> u64 {
        (self.memory as f64 * share) as u64
    }
}

#[cfg(test)]
mod tests;
