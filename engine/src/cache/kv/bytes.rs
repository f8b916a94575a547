//! A cache as bytes: its rings, and those of its last snapshot, in strips of positions.

use std::io;
use std::ops::Range;

use bezel_backend::{Backend, CacheWrite, ModelPart};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use serde::{Deserialize, Serialize};

use super::{KvCache, Ring, RingSpec, Snapshot};

/// Bounds the memory that a ring takes on its way to or from the device.
const POSITIONS_PER_STRIP: usize = 512;

/// The first byte of a strip. It is stored in the smallest type that loses nothing.
const F16: u8 = 0;
const BF16: u8 = 1;
const F32: u8 = 2;

/// The positions of each ring that the bytes hold.
#[derive(Serialize, Deserialize)]
pub(in crate::cache) struct Extents {
    rings: Vec<Range<usize>>,
    snapshot: Vec<Range<usize>>,
}

impl Extents {
    pub fn len(&self) -> usize {
        self.rings.first().map_or(0, |positions| positions.end)
    }
}

impl<B: Backend> KvCache<B> {
    pub(in crate::cache) fn extents(&self) -> Extents {
        let snapshot = self.snapshots.last().into_iter();
        Extents {
            rings: self.rings.iter().map(|ring| ring.positions_to_keep(self.len)).collect(),
            snapshot: snapshot
                .flat_map(|Snapshot { len, rings }| rings.iter().map(|ring| ring.oldest..*len))
                .collect(),
        }
    }

    pub(in crate::cache) fn export(
        &self,
        b: &B,
        write: &mut dyn FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let Extents { rings, snapshot } = self.extents();
        let all =
            self.rings.iter().chain(self.snapshots.last().into_iter().flat_map(|snapshot| &snapshot.rings));
        for (ring, positions) in all.zip(rings.into_iter().chain(snapshot)) {
            for strip in strips(positions) {
                write(&narrow(&b.read(&b.read_cache(&ring.cache, strip)).map_err(io::Error::other)?))?;
            }
        }
        Ok(())
    }

    /// `None` unless the bytes are just what `extents` and `specs` call for.
    pub(in crate::cache) fn import(
        b: &B,
        specs: &[RingSpec],
        extents: &Extents,
        mut bytes: &[u8],
    ) -> Option<Self> {
        let mut read = |specs: Vec<(usize, RingSpec)>, extents: &[Range<usize>]| {
            let len = extents.first()?.end;
            let is_complete = |((_, spec), positions): (&(usize, RingSpec), &Range<usize>)| {
                positions.end == len && positions.start <= spec.first_needed(len)
            };
            if specs.len() != extents.len() || !specs.iter().zip(extents).all(is_complete) {
                return None;
            }
            let rings = specs
                .into_iter()
                .zip(extents)
                .map(|((layer, spec), positions)| import_ring(b, layer, spec, positions, &mut bytes));
            Some(Snapshot { len, rings: rings.collect::<Option<_>>()? })
        };
        let by_layer = specs.iter().copied().enumerate();
        let Snapshot { len, rings } = read(by_layer.clone().collect(), &extents.rings)?;
        let sliding = by_layer.filter(|(_, spec)| spec.window.is_some()).collect();
        let snapshots =
            read(sliding, &extents.snapshot).filter(|snapshot| snapshot.len <= len).into_iter().collect();
        bytes.is_empty().then_some(Self { rings, len, snapshots })
    }
}

fn import_ring<B: Backend>(
    b: &B,
    layer: usize,
    spec: RingSpec,
    positions: &Range<usize>,
    bytes: &mut &[u8],
) -> Option<Ring<B>> {
    let width = spec.values_per_position();
    if positions.len().checked_mul(width)? > bytes.len() {
        return None;
    }
    let mut ring = Ring::new(b, layer, spec, positions.len().max(1)).ok()?;
    ring.oldest = positions.start;
    for positions in strips(positions.clone()) {
        let values = widen(bytes, positions.len() * width)?;
        let both = b.for_part(ModelPart::Layer(layer), || b.upload(&values, width));
        let [keys, values] = [0..width / 2, width / 2..width].map(|half| b.columns(&both, half));
        b.write_cache(&keys, &values, &mut [CacheWrite { cache: &mut ring.cache, positions }]);
        b.wait(&both).ok()?;
    }
    Some(ring)
}

fn strips(positions: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    positions
        .clone()
        .step_by(POSITIONS_PER_STRIP)
        .map(move |start| start..positions.end.min(start + POSITIONS_PER_STRIP))
}

fn narrow(values: &[f32]) -> Vec<u8> {
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    if halves.to_f32_vec() == values {
        [F16].into_iter().chain(halves.into_iter().flat_map(f16::to_le_bytes)).collect()
    } else if values.iter().all(|&value| bf16::from_f32(value).to_f32() == value) {
        [BF16]
            .into_iter()
            .chain(values.iter().flat_map(|&value| bf16::from_f32(value).to_le_bytes()))
            .collect()
    } else {
        [F32].into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
    }
}

/// Takes one strip of `count` values off the front of `bytes`.
fn widen(bytes: &mut &[u8], count: usize) -> Option<Vec<f32>> {
    let kind = *bytes.split_off_first()?;
    let strip = bytes.split_off(..count * if kind == F32 { 4 } else { 2 })?;
    let pairs = strip.as_chunks().0.iter().copied();
    match kind {
        F16 => Some(pairs.map(f16::from_le_bytes).collect::<Vec<_>>().to_f32_vec()),
        BF16 => Some(pairs.map(|pair| bf16::from_le_bytes(pair).to_f32()).collect()),
        F32 => Some(strip.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()),
        _ => None,
    }
}
