//! Products of many rows, in tiles.

use std::rc::Rc;

use bezel_backend::Activation;

use super::per_value;
use super::product::{Product, Routes};
use crate::Wgpu;
use crate::arithmetic::Arithmetic;
use crate::dispatch::{Dispatch, Place};
use crate::gpu::Buffer;
use crate::kernel::Kernel;
use crate::weight::{BLOCK, Piece, Weight};

/// The outputs of a tile, and the rows of the tallest.
pub(super) const TILE: usize = 64;
const FEWEST_TILE_ROWS: usize = 16;

/// With fewer tiles than this, their inputs are cut into parts that run side by side.
const TILES_THAT_FILL_A_DEVICE: usize = 256;
const FEWEST_BLOCKS_A_PART: usize = 8;

/// How the product with one piece is cut into workgroups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tiling {
    pub rows: usize,
    /// Even, since `tiled_int8.wgsl` takes two blocks at a time.
    pub part_blocks: usize,
    /// Along the rows, the outputs, and the experts or the parts.
    pub workgroups: [usize; 3],
}

impl Tiling {
    /// `room` is how many values a buffer holds.
    pub fn dense(rows: usize, [outputs, inputs]: [usize; 2], room: usize) -> Self {
        let (tile_rows, blocks) = (tile_rows(rows), inputs.div_ceil(BLOCK));
        let (down, across) = (rows.div_ceil(tile_rows), outputs.div_ceil(TILE));
        let most_parts = (TILES_THAT_FILL_A_DEVICE / (down * across))
            .min(blocks / FEWEST_BLOCKS_A_PART)
            .min(room / (rows * outputs))
            .max(1);
        let part_blocks = blocks.div_ceil(most_parts).next_multiple_of(2);
        Self { rows: tile_rows, part_blocks, workgroups: [down, across, blocks.div_ceil(part_blocks)] }
    }

    /// Tiles suit the average expert. Those past the end of an expert's list leave at once.
    fn routed(average: usize, longest: usize, piece: &Piece) -> Self {
        let rows = tile_rows(average);
        let workgroups = [longest.div_ceil(rows), piece.outputs.len().div_ceil(TILE), piece.experts.len()];
        Self { rows, part_blocks: 0, workgroups }
    }
}

fn tile_rows(rows: usize) -> usize {
    rows.next_power_of_two().clamp(FEWEST_TILE_ROWS, TILE)
}

/// A product's activations, as [`Wgpu::round`] leaves them.
pub(super) struct Rounded {
    buffer: Rc<Buffer>,
    row_words: usize,
    arithmetic: Arithmetic,
}

impl Wgpu {
    /// The activations in the device's arithmetic, if any of `weights` can take them so.
    pub(super) fn round(&self, product: &Product, weights: &[&Weight]) -> Option<Rounded> {
        let (arithmetic, inputs) = (self.gpu.dialect.arithmetic, weights[0].inputs);
        let mut pieces = weights.iter().flat_map(|weight| &weight.pieces);
        // From one block on, rounded rows are no longer than they were, and so fit a buffer.
        if inputs < BLOCK || !pieces.any(|piece| piece.format.is_quantized()) {
            return None;
        }
        let (rows, blocks) = (product.rows / product.choices_a_row, inputs.div_ceil(BLOCK));
        let (kernel, row_words, workgroups) = match arithmetic {
            Arithmetic::Matrices => (Kernel::RoundF16, 4 + 16 * blocks, [1, rows, 1]),
            Arithmetic::Int8 => {
                let blocks = blocks.next_multiple_of(2);
                (Kernel::RoundInt8, 12 * blocks, per_value(rows, blocks))
            }
            Arithmetic::Floats => return None,
        };
        let buffer = self.gpu.result_buffer(rows * row_words);
        let dispatch = Dispatch::new(kernel)
            .input(product.x)
            .output(Place::rows(&buffer, row_words))
            .sizes([inputs.div_ceil(4)]);
        self.run(dispatch, workgroups);
        Some(Rounded { buffer, row_words, arithmetic })
    }

    /// With `times`, each output is `activation(sum) · factor`.
    pub(super) fn run_tiles(
        &self,
        product: Product,
        rounded: Option<&Rounded>,
        weight: &Weight,
        times: Option<(Activation, Place)>,
    ) {
        for piece in &weight.pieces {
            let (arithmetic, x) = match rounded.filter(|_| piece.format.is_quantized()) {
                Some(rounded) => (rounded.arithmetic, Place::rows(&rounded.buffer, rounded.row_words)),
                None => (Arithmetic::Floats, product.x),
            };
            let (rows, outputs) = (product.rows, piece.outputs.len());
            let tiling = match product.routes {
                Some(Routes::Lists { average, longest, .. }) => Tiling::routed(average, longest, piece),
                _ => Tiling::dense(rows, [outputs, weight.inputs], self.gpu.limits.fitting(1)),
            };
            let run = |out, activation, factors| {
                let kernel = Kernel::Tiled { arithmetic, format: piece.format, rows: tiling.rows };
                let product = Product { x, out, ..product };
                let dispatch = product.dispatch(kernel, [piece; 2], weight.inputs, activation, factors);
                self.run(dispatch.sizes([tiling.part_blocks]), tiling.workgroups);
            };
            let out = product.out.skip(piece.outputs.start);
            let (activation, factors) = times.unzip();
            let factors = factors.map(|factors| factors.skip(piece.outputs.start));
            let parts = if product.routes.is_some() { 1 } else { tiling.workgroups[2] };
            if parts == 1 {
                run(out, activation, factors);
                continue;
            }
            let sums = self.gpu.result_buffer(parts * rows * outputs);
            let sums = Place::rows(&sums, outputs);
            run(sums, None, None);
            let dispatch = Dispatch::new(Kernel::SumParts)
                .input(sums)
                .input(factors)
                .output(out)
                .sizes([rows, outputs, parts])
                .activation(activation);
            self.run(dispatch, per_value(rows, outputs));
        }
    }
}
