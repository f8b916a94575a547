//! A little of each shape and format that a model gives its device. Kernels are chosen by those.

use std::collections::BTreeMap;

use bezel_backend::{ModelPart, Weights};

use crate::cache::RingSpec;
use crate::footprint::part_of;
use crate::models::{EncoderShapes, Quantization};
use crate::placement::Side;
use crate::runtime::LoadContext;

/// Enough to fill the tiles of any kernel, and one row more.
const SAMPLE_ROWS: usize = 65;

pub(super) const SAMPLE_EXPERTS: usize = 3;

/// Parts of the names of matrices that are never quantised.
const STORED: [&str; 5] = ["router.", "per_layer_model_projection", "audio", "input_proj", "patch_dense"];

/// Those that a model rearranges as f32, and how many matrices lie side by side in each.
const REARRANGED: [(&str, usize); 3] = [(".conv.weight", 1), ("patch_embedding", 1), ("pre_projection", 2)];

pub(super) struct Samples {
    pub weights: Vec<Weights>,
    /// The gate and the up weight of an MLP.
    pub gated: Vec<[Weights; 2]>,
    /// Gate, up and down. The first two have the rows of [`SAMPLE_EXPERTS`] and the last a few for each.
    pub experts: Vec<[Weights; 3]>,
    pub rings: Vec<RingSpec>,
    pub encoders: EncoderShapes,
    pub vocabulary_size: usize,
}

impl Samples {
    pub fn of(loading: &LoadContext) -> Self {
        let family = loading.spec.family();
        // What a split leaves to the CPU needs no test.
        let is_tested = |part| !loading.placement.is_split() || loading.placement.side_of(part) == Side::Gpu;
        let encoders =
            if is_tested(ModelPart::Encoders) { family.encoder_shapes() } else { EncoderShapes::default() };
        let mut samples = Self {
            weights: Vec::new(),
            gated: Vec::new(),
            experts: Vec::new(),
            rings: Vec::new(),
            encoders,
            vocabulary_size: family.vocabulary_size(),
        };
        for ring in family.rings().into_iter().chain(encoders.vision_ring) {
            if samples.rings.iter().all(|known| [known.heads, known.head_dim] != [ring.heads, ring.head_dim])
            {
                samples.rings.push(ring);
            }
        }
        let own = loading.spec.checkpoint.tensors.iter();
        let own = own.filter(|(name, _)| part_of(loading.spec, name).is_some_and(is_tested));
        samples.add(&own.collect(), loading.quantization);
        if is_tested(ModelPart::Head) {
            samples.add(&loading.spec.assistant_tensors().collect(), loading.quantization);
        }
        samples
    }

    fn add(&mut self, tensors: &BTreeMap<&str, &Weights>, quantization: Quantization) {
        let (mut plain, mut gated, mut experts) = (Vec::new(), Vec::new(), Vec::new());
        for (&name, &weights) in tensors.iter().filter(|(name, weights)| is_matrix(name, weights)) {
            let sibling = |own, other| tensors.get(name.replace(own, other).as_str()).copied();
            let conversion = Conversion::of(name, quantization);
            if name.contains(".experts.down_proj") {
                let both = sibling("down_proj", "gate_up_proj");
                let [gate, up] = ["gate_proj", "up_proj"].map(|other| sibling("down_proj", other).or(both));
                let rows = SAMPLE_EXPERTS * weights.cols();
                // A file with fewer is damaged, or has too few experts to need a kernel of its own.
                if let Some((gate, up)) = gate.zip(up).filter(|(gate, up)| gate.rows().min(up.rows()) >= rows)
                {
                    add_new(
                        &mut experts,
                        conversion,
                        [top(gate, rows), top(up, rows), top(weights, SAMPLE_EXPERTS * SAMPLE_ROWS)],
                    );
                }
            } else if !name.contains(".experts.") {
                add_new(&mut plain, conversion, [top(weights, SAMPLE_ROWS)]);
                let is_gate = name.ends_with(".mlp.gate_proj.weight") && !name.contains("vision");
                let is_alike = |up: &&Weights| [up.rows(), up.cols()] == [weights.rows(), weights.cols()];
                if let Some(up) = sibling("gate_proj", "up_proj").filter(|up| is_gate && is_alike(up)) {
                    add_new(&mut gated, conversion, [top(weights, SAMPLE_ROWS), top(up, SAMPLE_ROWS)]);
                }
            }
        }
        self.weights.extend(as_loaded(plain).into_iter().flatten());
        self.gated.extend(as_loaded(gated));
        self.experts.extend(as_loaded(experts));
    }
}

/// What becomes of a matrix of floats on its way to the device.
#[derive(Clone, Copy, PartialEq)]
enum Conversion {
    Stored,
    Rearranged { parts: usize },
    Bits8,
    Bits4,
}

impl Conversion {
    fn of(name: &str, quantization: Quantization) -> Self {
        let is_bulk = !["vision", "per_layer"].iter().any(|part| name.contains(part));
        if let Some(&(_, parts)) = REARRANGED.iter().find(|(part, _)| name.contains(part)) {
            Self::Rearranged { parts }
        } else if quantization == Quantization::None || STORED.iter().any(|part| name.contains(part)) {
            Self::Stored
        } else if quantization == Quantization::Bits4 && is_bulk {
            Self::Bits4
        } else {
            Self::Bits8
        }
    }

    fn apply(self, weights: &Weights) -> Weights {
        match self {
            Self::Rearranged { parts } => {
                let (values, cols) = (weights.to_f32(), weights.cols().div_ceil(parts));
                Weights::from_f32(&values[..weights.rows() * cols], cols)
            }
            Self::Bits8 if weights.scheme().is_none() => weights.to_8_bits(),
            Self::Bits4 if weights.scheme().is_none() => weights.to_4_bits(),
            _ => weights.clone(),
        }
    }
}

/// Not a vector, a table of positions or the taps of a convolution.
fn is_matrix(name: &str, weights: &Weights) -> bool {
    weights.rows() > 1
        && weights.cols() > 0
        && !["pos_embedding", "position_embedding", "depthwise"].iter().any(|part| name.contains(part))
}

fn top(weights: &Weights, rows: usize) -> Weights {
    weights.slice_rows(0..weights.rows().min(rows))
}

/// Keeps `sample` unless there is one of the same widths and formats.
fn add_new<const N: usize>(
    samples: &mut Vec<(Conversion, [Weights; N])>,
    conversion: Conversion,
    sample: [Weights; N],
) {
    let kind = |weights: &Weights| {
        (
            weights.cols(),
            weights.scheme(),
            weights.as_floats().map(|(kind, _)| kind),
            weights.as_blocks().map(|(kind, _)| kind),
        )
    };
    let is_alike = |known: &[Weights; N]| known.iter().map(kind).eq(sample.iter().map(kind));
    if !samples.iter().any(|(known_conversion, known)| *known_conversion == conversion && is_alike(known)) {
        samples.push((conversion, sample));
    }
}

fn as_loaded<const N: usize>(samples: Vec<(Conversion, [Weights; N])>) -> Vec<[Weights; N]> {
    let mut loaded = Vec::new();
    for (conversion, sample) in samples {
        add_new(&mut loaded, Conversion::Stored, sample.each_ref().map(|weights| conversion.apply(weights)));
        // A head is never below 8 bits.
        if conversion == Conversion::Bits4 && N == 1 {
            add_new(
                &mut loaded,
                Conversion::Stored,
                sample.each_ref().map(|weights| Conversion::Bits8.apply(weights)),
            );
        }
    }
    loaded.into_iter().map(|(_, sample)| sample).collect()
}
