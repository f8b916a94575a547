//! Which parts of a model are on the GPU, and which on the CPU.

use std::fmt;

use bezel_backend::ModelPart;

use crate::models::ModelSpec;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Gpu,
    Cpu,
}

/// Where a loaded model is. It displays as a phrase, such as "20 of 48 layers on the GPU and the rest on the CPU".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// How many layers the decoder has.
    pub layers: usize,
    pub gpu_layers: usize,
    /// Whether layers that are on the GPU leave their experts to the CPU.
    pub cpu_experts: bool,
    /// With `cpu_experts`, how many layers have their experts on the GPU all the same, as there was room.
    pub gpu_expert_layers: usize,
    pub(crate) head: Side,
    pub(crate) encoders: Side,
    /// How many of the layers write keys and values. They come first.
    writers: usize,
}

impl Placement {
    pub(crate) fn all_on(side: Side, spec: &ModelSpec) -> Self {
        let family = spec.family();
        Self {
            layers: family.layers(),
            gpu_layers: if side == Side::Gpu { family.layers() } else { 0 },
            cpu_experts: false,
            gpu_expert_layers: 0,
            head: side,
            encoders: side,
            writers: family.rings().len(),
        }
    }

    /// Whether the GPU and the CPU each have some of the model.
    pub fn is_split(&self) -> bool {
        self.gpu_layers > 0 && !self.is_all_on_gpu()
    }

    pub(crate) fn is_all_on_gpu(&self) -> bool {
        self.gpu_layers == self.layers && !self.cpu_experts && [self.head, self.encoders] == [Side::Gpu; 2]
    }

    pub(crate) fn side_of(&self, part: ModelPart) -> Side {
        // The GPU takes the last layers that write keys first. They lie next to the head, all of a prompt goes
        // through them, and their caches are the ones that later layers and an assistant read.
        let first = self.writers.saturating_sub(self.gpu_layers);
        let among_first =
            |count, layer| if (first..first + count).contains(&layer) { Side::Gpu } else { Side::Cpu };
        match part {
            ModelPart::Experts(layer) if self.cpu_experts => among_first(self.gpu_expert_layers, layer),
            ModelPart::Layer(layer) | ModelPart::Experts(layer) => among_first(self.gpu_layers, layer),
            ModelPart::Head => self.head,
            ModelPart::Encoders => self.encoders,
        }
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { layers, gpu_layers, cpu_experts, gpu_expert_layers, .. } = *self;
        if !self.is_split() {
            write!(f, "all on the {}", if gpu_layers == 0 { "CPU" } else { "GPU" })
        } else if gpu_layers < layers {
            let but = if cpu_experts { " without their experts," } else { "" };
            write!(f, "{gpu_layers} of {layers} layers on the GPU{but} and the rest on the CPU")
        } else if !cpu_experts {
            write!(f, "every layer on the GPU, and pictures and sound on the CPU")
        } else if gpu_expert_layers > 0 {
            let on_cpu = layers - gpu_expert_layers;
            write!(f, "the experts of {on_cpu} of {layers} layers on the CPU and the rest on the GPU")
        } else {
            write!(f, "the experts on the CPU and the rest on the GPU")
        }
    }
}
