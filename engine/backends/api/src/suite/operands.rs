//! Seeded operands.

use half::{bf16, f16};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{Backend, BlockType, FloatType, Norm, NormKind, Weights};

/// A format that weights can have.
#[derive(Debug, Clone, Copy)]
pub enum Storage {
    Float(FloatType),
    Blocks(BlockType),
    Affine { bits: u32, group: usize },
}

impl Storage {
    pub const BF16: Self = Self::Float(FloatType::Bf16);
    pub const Q8: Self = Self::Blocks(BlockType::Q8_0);
    pub const Q4: Self = Self::Blocks(BlockType::Q4_0);

    pub fn all() -> Vec<Self> {
        let floats = [FloatType::F32, FloatType::F16, FloatType::Bf16].map(Self::Float);
        let affine = [(2, 64), (3, 32), (4, 32), (4, 64), (5, 128), (6, 64), (8, 64)];
        let affine = affine.map(|(bits, group)| Self::Affine { bits, group });
        floats.into_iter().chain(BlockType::ALL.map(Self::Blocks)).chain(affine).collect()
    }
}

pub struct Operands(StdRng);

impl Operands {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    /// Values between `-size` and `size`.
    pub fn values(&mut self, count: usize, size: f32) -> Vec<f32> {
        (0..count).map(|_| self.0.random_range(-size..size)).collect()
    }

    pub fn matrix<B: Backend>(&mut self, b: &B, rows: usize, cols: usize, size: f32) -> B::Matrix {
        b.upload(&self.values(rows * cols, size), cols)
    }

    /// A norm with weights up to `size`, if that is given.
    pub fn norm<B: Backend>(&mut self, b: &B, kind: NormKind, width: usize, size: Option<f32>) -> Norm<B> {
        Norm { kind, width, eps: 1e-6, weight: size.map(|size| self.matrix(b, 1, width, size)) }
    }

    /// Weights of about ±0.1. Only floats, Q8_0 and Q4_0 can have any number of columns.
    pub fn weights(&mut self, storage: Storage, rows: usize, cols: usize) -> Weights {
        let shape = [rows, cols];
        let weights = match storage {
            Storage::Float(kind) => {
                Weights::floats(kind, shape, encode(kind, &self.values(rows * cols, 0.1)).into())
            }
            Storage::Blocks(BlockType::Q8_0) => Ok(self.weights(Storage::BF16, rows, cols).to_8_bits()),
            Storage::Blocks(BlockType::Q4_0) => Ok(self.weights(Storage::BF16, rows, cols).to_4_bits()),
            Storage::Blocks(kind) => {
                let blocks: Vec<u8> =
                    (0..rows * cols / kind.values()).flat_map(|_| self.block(kind)).collect();
                Weights::blocks(kind, shape, blocks.into())
            }
            Storage::Affine { bits, group } => {
                let levels = (1 << bits) as f32;
                let scales = self.values(rows * cols / group, 0.2 / levels);
                let biases: Vec<f32> = scales.iter().map(|scale| -0.45 * levels * scale).collect();
                let [scales, biases] = [scales, biases].map(|values| encode(FloatType::Bf16, &values).into());
                let codes = self.bytes(rows * cols * bits as usize / 8).into();
                Weights::affine(bits, group, shape, FloatType::Bf16, [codes, scales, biases])
            }
        };
        weights.expect("the shape suits the format")
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.0.random()).collect()
    }

    /// Random bits, but for the factors, which get sizes like those of real files.
    fn block(&mut self, kind: BlockType) -> Vec<u8> {
        let factors: &[(usize, f32)] = match kind {
            BlockType::Q4_1 => &[(0, 0.012), (2, -0.09)],
            BlockType::Q5_1 => &[(0, 0.006), (2, -0.09)],
            BlockType::Q2K => &[(80, 0.004), (82, 0.006)],
            BlockType::Q3K => &[(108, 0.001)],
            BlockType::Q4K => &[(0, 0.0002), (2, 0.0015)],
            BlockType::Q5K => &[(0, 0.0001), (2, 0.0015)],
            BlockType::Q6K => &[(208, 0.000_03)],
            BlockType::Iq4Nl => &[(0, 0.001)],
            BlockType::Iq4Xs => &[(0, 0.000_03)],
            BlockType::Iq3Xxs => &[(0, 0.000_2)],
            BlockType::Iq3S => &[(0, 0.000_2)],
            BlockType::Q4_0 | BlockType::Q5_0 | BlockType::Q8_0 => &[(0, 0.006)],
            BlockType::Mxfp4 | BlockType::Nvfp4 => &[],
        };
        let mut block = self.bytes(kind.size());
        match kind {
            BlockType::Mxfp4 => block[0] = self.0.random_range(119..=121),
            BlockType::Nvfp4 => block[..4].fill_with(|| self.0.random_range(1..=9)),
            _ => {}
        }
        for &(at, size) in factors {
            let factor = f16::from_f32(size * self.0.random_range(0.8..1.2));
            block[at..at + 2].copy_from_slice(&factor.to_le_bytes());
        }
        block
    }
}

fn encode(kind: FloatType, values: &[f32]) -> Vec<u8> {
    let values = values.iter().copied();
    match kind {
        FloatType::F32 => values.flat_map(f32::to_le_bytes).collect(),
        FloatType::F16 => values.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect(),
        FloatType::Bf16 => values.flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect(),
    }
}
