//! Weights on the device, and products with them.

use bezel_backend::{FloatType, Precision, Weights};
use bytemuck::Pod;
use half::{bf16, f16};
use mlx_rs::error::Exception;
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
        let blocks = runs.map(|run| Block::load(run, plan)).collect::<Result<_>>()?;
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
    const REQUANTIZED: Layout = Layout { bits: 8, group: 32 };

    fn of(weights: &Weights, plan: Plan) -> Self {
        match (weights.scheme().map(Layout::of), weights.as_floats()) {
            (Some(layout), _) if layout.is_native() || plan.precision == Precision::Exact => {
                Self::Codes(layout)
            }
            (Some(_), _) => Self::Requantized,
            (_, Some((FloatType::F16, _))) if plan.activations == Dtype::Bfloat16 => {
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

#[derive(Clone)]
enum Storage {
    /// Transposed, as the right side of a product.
    Floats(Array),
    /// Codes, scales and biases. Codes that are not native are bytes.
    Codes(Layout, [Array; 3]),
}

impl Block {
    /// The rows of `parts`, which share a format, one below the other.
    fn load(parts: &[Weights], plan: Plan) -> Result<Self> {
        Self::load_stack(parts, None, plan)
    }

    /// One matrix for each of `experts`, which share a shape and a format.
    pub fn load_experts(experts: &[Weights], plan: Plan) -> Result<Self> {
        Self::load_stack(experts, Some(experts.len()), plan)
    }

    fn load_stack(parts: &[Weights], depth: Option<usize>, plan: Plan) -> Result<Self> {
        let format = Format::of(&parts[0], plan);
        let stack = |rows: Array| match depth {
            Some(depth) => rows.reshape(&[dim(depth), -1, rows.dim(-1)]),
            None => Ok(rows),
        };
        let load_codes = |parts: &[Weights], layout| {
            let [codes, scales, biases] = match plan.factors {
                Dtype::Bfloat16 => upload_codes(parts, layout, bf16::from_f32)?,
                _ => upload_codes(parts, layout, f32::from)?,
            };
            Ok::<_, Exception>(Storage::Codes(layout, [stack(codes)?, stack(scales)?, stack(biases)?]))
        };
        let storage = match format {
            Format::Floats(kind) => Storage::Floats(stack(upload_floats(parts, kind)?)?.swap_axes(-1, -2)?),
            Format::Codes(layout) => load_codes(parts, layout)?,
            Format::Requantized => {
                load_codes(&parts.iter().map(Weights::to_8_bits).collect::<Vec<_>>(), Format::REQUANTIZED)?
            }
        };
        // What a file keeps in f32, such as a router, is small and meant to be precise.
        let input = if format == Format::Floats(FloatType::F32) { Dtype::Float32 } else { plan.activations };
        Ok(Self { input, storage })
    }

    /// `x · selfᵀ`. With `picks`, `x` is a batch of single rows that broadcasts against them.
    pub fn multiply(&self, x: &Array, picks: Option<Picks>) -> Result<Array> {
        let x = x.as_dtype(self.input)?;
        match &self.storage {
            Storage::Codes(layout, arrays) if layout.is_native() => {
                multiply_native(&x, *layout, arrays, picks)?.as_dtype(self.input)
            }
            Storage::Floats(values) if values.dtype() == self.input => multiply_floats(&x, values, picks),
            storage => match picks {
                // A few rows need only a few of the experts expanded.
                Some(Picks { experts, .. }) if dim(experts.size()) < storage.first().dim(0) => {
                    storage.take(experts)?.multiply_in_strips(&x, None)
                }
                _ => storage.multiply_in_strips(&x, picks),
            },
        }
    }
}

impl Storage {
    fn first(&self) -> &Array {
        match self {
            Self::Floats(array) | Self::Codes(_, [array, ..]) => array,
        }
    }

    fn take(&self, experts: &Array) -> Result<Self> {
        let take = |stack: &Array| stack.take_axis(experts, 0);
        Ok(match self {
            Self::Floats(values) => Self::Floats(take(&values.swap_axes(-1, -2)?)?.swap_axes(-1, -2)?),
            Self::Codes(layout, [codes, scales, biases]) => {
                Self::Codes(*layout, [take(codes)?, take(scales)?, take(biases)?])
            }
        })
    }

    fn multiply_in_strips(&self, x: &Array, picks: Option<Picks>) -> Result<Array> {
        let outputs = self.first().dim(if matches!(self, Self::Floats(_)) { -1 } else { -2 });
        let step = VALUES_A_STRIP.div_ceil(self.first().size() / outputs as usize);
        let products = (0..outputs)
            .step_by(step)
            .map(|first| multiply_floats(x, &self.expand(first..outputs.min(first + dim(step)))?, picks));
        join(products.collect::<Result<_>>()?, -1)
    }

    /// The weights of some outputs in f32, transposed.
    fn expand(&self, outputs: std::ops::Range<i32>) -> Result<Array> {
        let rows = |array: &Array| array.try_index((Ellipsis, outputs.clone(), ..));
        let values = match self {
            Self::Floats(values) => rows(&values.swap_axes(-1, -2)?)?.as_dtype(Dtype::Float32)?,
            Self::Codes(layout, [codes, scales, biases]) => {
                let codes = rows(codes)?;
                let groups = ops::unflatten(&codes, -1, &[-1, dim(layout.group)])?;
                let factors = |array| rows(array)?.expand_dims(-1);
                groups.multiply(factors(scales)?)?.add(factors(biases)?)?.reshape(codes.shape())?
            }
        };
        values.swap_axes(-1, -2)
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

fn multiply_floats(x: &Array, transposed: &Array, picks: Option<Picks>) -> Result<Array> {
    match picks {
        Some(Picks { experts, are_sorted }) => ops::gather_mm(x, transposed, None, experts, are_sorted),
        None => x.matmul(transposed),
    }
}

fn multiply_native(x: &Array, layout: Layout, arrays: &[Array; 3], picks: Option<Picks>) -> Result<Array> {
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
