//! Weights on the device, and products with them.

use bezel_backend::{FloatType, Precision, Weights};
use bytemuck::Pod;
use half::{bf16, f16};
use mlx_rs::ops::indexing::{Ellipsis, TryIndexOp};
use mlx_rs::{Array, ArrayElement, Dtype, ops};

use crate::array::{array, dim, join};
use crate::backend::Plan;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::repack::{Layout, Repacked, repack, restack};

/// How many weights are expanded to f32 at a time, where MLX cannot multiply by them as they are.
const VALUES_A_STRIP: usize = 1 << 22;

/// Blocks of rows, one for each run of parts that share a format.
pub struct Weight {
    blocks: Vec<Block>,
    pub(crate) outputs: usize,
}

impl Weight {
    pub(crate) fn load(parts: &[Weights], plan: Plan) -> Result<Self> {
        let runs = parts.chunk_by(|a, b| Format::of(a, plan) == Format::of(b, plan));
        let blocks = runs.map(|run| Block::load(run, plan, Ok)).collect::<Result<_>>()?;
        Ok(Self { blocks, outputs: parts.iter().map(Weights::rows).sum() })
    }

    pub(crate) fn multiply(&self, x: &Matrix) -> Result<Array> {
        let products = self.blocks.iter().map(|block| block.multiply(&x.view(block.input, x.shape())?, None));
        join(products.collect::<Result<_>>()?, -1)
    }
}

/// How a matrix is kept on the device.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Floats(FloatType),
    Codes(Layout),
    /// Rounded to Q8_0 first, as MLX has no product for its own layout.
    Requantized,
}

impl Format {
    fn of(weights: &Weights, plan: Plan) -> Self {
        match (weights.scheme().map(Layout::of), weights.as_floats()) {
            (Some(layout), _) if layout.is_native() || plan.precision == Precision::Exact => {
                Self::Codes(layout)
            }
            (Some(_), _) => Self::Requantized,
            (_, Some((FloatType::F16, _))) if plan.products == Dtype::Bfloat16 => {
                Self::Floats(FloatType::Bf16)
            }
            (_, floats) => Self::Floats(floats.map_or(FloatType::F32, |(kind, _)| kind)),
        }
    }
}

/// Which matrices of a stack of experts the rows of an input go to.
#[derive(Clone, Copy)]
pub struct Picks<'a> {
    pub experts: &'a Array,
    pub are_sorted: bool,
}

/// A matrix in one format, `[outputs, inputs]`, or a stack of them.
pub struct Block {
    /// The type in which it takes its input and gives its output.
    pub input: Dtype,
    storage: Storage,
}

enum Storage {
    /// Floats that MLX multiplies by as they are.
    Floats(Array),
    /// Codes, scales and biases that MLX multiplies by as they are.
    Quantized(Layout, [Array; 3]),
    Compact(Compact),
}

impl Block {
    /// One matrix for each of `experts`, which share a shape and a format.
    pub fn load_experts(experts: &[Weights], plan: Plan) -> Result<Self> {
        Self::load(experts, plan, |rows| rows.reshape(&[dim(experts.len()), -1, rows.dim(-1)]))
    }

    /// `parts` share a format. `arrange` shapes each array that holds their rows one below the other.
    fn load(parts: &[Weights], plan: Plan, arrange: impl Fn(Array) -> Result<Array>) -> Result<Self> {
        let (input, storage) = match Format::of(&parts[0], plan) {
            Format::Requantized => {
                return Self::load(&parts.iter().map(Weights::to_8_bits).collect::<Vec<_>>(), plan, arrange);
            }
            Format::Floats(kind) => {
                let values = arrange(upload_floats(parts, kind)?)?;
                match values.dtype() {
                    // What a file keeps in f32, such as a router, is meant to be precise.
                    Dtype::Float32 => (Dtype::Float32, Storage::Floats(values)),
                    dtype if dtype == plan.products => (plan.activations, Storage::Floats(values)),
                    _ => (plan.activations, Storage::Compact(Compact::Halves(values))),
                }
            }
            Format::Codes(layout) => {
                let [codes, scales, biases] = match plan.products {
                    Dtype::Bfloat16 => upload_codes(parts, layout, bf16::from_f32)?,
                    _ => upload_codes(parts, layout, f32::from)?,
                };
                let arrays = [arrange(codes)?, arrange(scales)?, arrange(biases)?];
                let storage = if layout.is_native() {
                    Storage::Quantized(layout, arrays)
                } else {
                    Storage::Compact(Compact::Codes(arrays))
                };
                (plan.activations, storage)
            }
        };
        Ok(Self { input, storage })
    }

    /// `x · selfᵀ`. With `picks`, `x` is a batch of single rows that broadcasts against them.
    pub fn multiply(&self, x: &Array, picks: Option<Picks>) -> Result<Array> {
        let x = x.as_dtype(self.input)?;
        let product = match &self.storage {
            Storage::Floats(values) => multiply_floats(&x, values, picks),
            Storage::Quantized(layout, arrays) => multiply_quantized(&x, *layout, arrays, picks),
            Storage::Compact(compact) => compact.multiply(&x, picks),
        };
        product?.as_dtype(self.input)
    }
}

/// Weights that stay small in memory, and are expanded to f32 for each product, a strip at a time.
enum Compact {
    Halves(Array),
    /// A byte for each code, with scales and biases.
    Codes([Array; 3]),
}

impl Compact {
    fn multiply(&self, x: &Array, picks: Option<Picks>) -> Result<Array> {
        let (Self::Halves(values) | Self::Codes([values, ..])) = self;
        // A few rows need only a few of the experts expanded.
        if let Some(picks) = picks.filter(|picks| dim(picks.experts.size()) < values.dim(0)) {
            return self.map(|stack| stack.take_axis(picks.experts, 0))?.multiply(x, None);
        }
        let outputs = values.dim(-2);
        let step = VALUES_A_STRIP.div_ceil(values.size() / outputs as usize);
        let products = (0..outputs).step_by(step).map(|first| {
            let strip =
                self.map(|array| array.try_index((Ellipsis, first..outputs.min(first + dim(step)), ..)))?;
            multiply_floats(x, &strip.expand()?, picks)
        });
        join(products.collect::<Result<_>>()?, -1)
    }

    fn map(&self, change: impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        Ok(match self {
            Self::Halves(values) => Self::Halves(change(values)?),
            Self::Codes([codes, scales, biases]) => {
                Self::Codes([change(codes)?, change(scales)?, change(biases)?])
            }
        })
    }

    fn expand(&self) -> Result<Array> {
        match self {
            Self::Halves(values) => values.as_dtype(Dtype::Float32),
            Self::Codes([codes, scales, biases]) => {
                let groups = ops::unflatten(codes, -1, &[scales.dim(-1), -1])?;
                groups.multiply(scales.expand_dims(-1)?)?.add(biases.expand_dims(-1)?)?.reshape(codes.shape())
            }
        }
    }
}

fn upload_floats(parts: &[Weights], kind: FloatType) -> Result<Array> {
    let shape = [parts.iter().map(Weights::rows).sum(), parts[0].cols()];
    match kind {
        FloatType::F32 => array(&restack(parts, f32::from), shape),
        FloatType::F16 => array(&restack(parts, f16::from_f32), shape),
        FloatType::Bf16 => array(&restack(parts, bf16::from_f32), shape),
    }
}

fn upload_codes<F: ArrayElement + Pod + Send>(
    parts: &[Weights],
    layout: Layout,
    round: impl Fn(f32) -> F + Sync,
) -> Result<[Array; 3]> {
    let Repacked { codes, scales, biases } = repack(parts, layout, round);
    let rows = parts.iter().map(Weights::rows).sum();
    let codes = if layout.is_native() {
        array(&codes, [rows, codes.len() / rows])?
    } else {
        array(bytemuck::cast_slice::<u32, u8>(&codes), [rows, 4 * codes.len() / rows])?
    };
    let shape = [rows, scales.len() / rows];
    Ok([codes, array(&scales, shape)?, array(&biases, shape)?])
}

fn multiply_floats(x: &Array, weights: &Array, picks: Option<Picks>) -> Result<Array> {
    let transposed = weights.swap_axes(-1, -2)?;
    match picks {
        Some(Picks { experts, are_sorted }) => ops::gather_mm(x, transposed, None, experts, are_sorted),
        None => x.matmul(transposed),
    }
}

fn multiply_quantized(x: &Array, layout: Layout, arrays: &[Array; 3], picks: Option<Picks>) -> Result<Array> {
    let [codes, scales, biases] = arrays;
    let (group, bits) = (dim(layout.group), dim(layout.bits));
    let x = pad_columns(x, scales.dim(-1) * group)?;
    match picks {
        Some(Picks { experts, are_sorted }) => {
            ops::gather_qmm(x, codes, scales, biases, None, experts, true, group, bits, are_sorted)
        }
        None => ops::quantized_matmul(x, codes, scales, biases, true, group, bits),
    }
}

fn pad_columns(x: &Array, cols: i32) -> Result<Array> {
    if x.dim(-1) == cols {
        return Ok(x.clone());
    }
    let mut widths = vec![(0, 0); x.ndim() - 1];
    widths.push((0, cols - x.dim(-1)));
    ops::pad(x, &widths[..], None, None)
}
