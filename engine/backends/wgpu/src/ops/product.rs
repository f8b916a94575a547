//! Products with weights: `vector.wgsl` for one row or a few, and `tiled.wgsl` for more.

use bezel_backend::{Activation, Shaped};

use crate::Wgpu;
use crate::dispatch::{Dispatch, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};
use crate::weight::{Piece, Weight};

/// The rows and the outputs of a workgroup of `tiled.wgsl`.
const TILE: usize = 64;

/// The rows of a workgroup of `vector.wgsl`, when there is more than one.
const FEW_ROWS: usize = 4;

/// Up to here, reading the weights several times is faster than tiles that are mostly empty.
const MOST_VECTOR_ROWS: usize = 16;

/// What becomes of a product's sums.
#[derive(Clone, Copy)]
pub(crate) enum Ending<'a, Factors> {
    Plain,
    /// `activation(sum) · factor`.
    Times(Activation, Factors),
    /// The same, where the factors are the product with this other weight.
    Gated(Activation, &'a Weight),
}

/// Which expert each row of a result is from.
#[derive(Clone, Copy)]
pub(super) enum Routes<'a> {
    /// The expert of each row.
    Choices(Place<'a>),
    /// For each expert, a count and then its rows, of which there are at most `longest`.
    Lists { lists: Place<'a>, longest: usize },
}

/// A product whose rows lie in one buffer of each operand.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub x: Place<'a>,
    pub out: Place<'a>,
    /// Of `out`.
    pub rows: usize,
    pub routes: Option<Routes<'a>>,
    /// How many rows of `out` in turn are made from one row of `x`.
    pub choices_a_row: usize,
}

impl Wgpu {
    pub(crate) fn multiply(&self, x: &Matrix, weight: &Weight, ending: Ending<&Matrix>) -> Matrix {
        assert_eq!(x.cols(), weight.inputs);
        let (x, out) = (self.aligned(x), self.blank(x.rows(), weight.outputs));
        let factors = if let Ending::Times(_, factors) = ending { factors } else { &out };
        assert_eq!([factors.rows(), factors.cols()], [out.rows(), out.cols()]);
        let widest = weight.pieces.iter().map(|piece| piece.outputs.len()).fold(1, usize::max);
        let most_rows = (self.gpu.limits.work / (widest * weight.inputs) / TILE).max(1) * TILE;
        for rows in spans(0..x.rows(), [&x, factors, &out], most_rows) {
            let [x, factors, out] = [&x, factors, &out].map(|matrix| matrix.at(rows.start));
            let ending = match ending {
                Ending::Plain => Ending::Plain,
                Ending::Times(activation, _) => Ending::Times(activation, factors),
                Ending::Gated(activation, up) => Ending::Gated(activation, up),
            };
            self.run_product(
                Product { x, out, rows: rows.len(), routes: None, choices_a_row: 1 },
                weight,
                ending,
            );
        }
        out
    }

    pub(super) fn run_product(&self, product: Product, weight: &Weight, ending: Ending<Place>) {
        if let Ending::Gated(activation, up) = ending {
            assert_eq!([up.outputs, up.inputs], [weight.outputs, weight.inputs]);
            if product.is_tiled() || !weight.is_cut_like(up) {
                let buffer = self.gpu.result_buffer(product.rows * up.outputs);
                let factors = Place::rows(&buffer, up.outputs);
                self.run_product(Product { out: factors, ..product }, up, Ending::Plain);
                return self.run_product(product, weight, Ending::Times(activation, factors));
            }
        }
        for (at, piece) in weight.pieces.iter().enumerate() {
            let (activation, factors, up) = match ending {
                Ending::Plain => (None, None, None),
                Ending::Times(activation, factors) => (Some(activation), Some(factors), None),
                Ending::Gated(activation, up) => (Some(activation), None, Some(&up.pieces[at])),
            };
            let (kernel, workgroups) = product.plan(piece, up, weight.inputs);
            let (outputs, second) = (piece.outputs.len(), up.unwrap_or(piece));
            let dispatch = Dispatch::new(kernel)
                .input(product.x)
                .input(piece.place())
                .input(second.place())
                .input(factors.map(|factors| factors.skip(piece.outputs.start)))
                .input(
                    product
                        .routes
                        .map(|(Routes::Choices(routes) | Routes::Lists { lists: routes, .. })| routes),
                )
                .output(product.out.skip(piece.outputs.start))
                .sizes([piece.format.group_shift(), second.format.group_shift()])
                .sizes([product.rows, weight.inputs.div_ceil(4), outputs])
                .sizes([piece.experts.start, piece.experts.len(), product.choices_a_row])
                .activation(activation)
                // Reading a weight takes about as long as several multiplications.
                .work(product.rows.max(8) * outputs * weight.inputs);
            self.run(dispatch, workgroups);
        }
    }
}

impl Product<'_> {
    fn is_tiled(&self) -> bool {
        self.routes.map_or(self.rows > MOST_VECTOR_ROWS, |routes| matches!(routes, Routes::Lists { .. }))
    }

    fn plan(&self, piece: &Piece, up: Option<&Piece>, inputs: usize) -> (Kernel, [usize; 3]) {
        let (format, outputs) = (piece.format, piece.outputs.len());
        if self.is_tiled() {
            let rows =
                if let Some(Routes::Lists { longest, .. }) = self.routes { longest } else { self.rows };
            return (
                Kernel::Tiled { format },
                [rows.div_ceil(TILE), outputs.div_ceil(TILE), piece.experts.len()],
            );
        }
        let rows = if self.rows == 1 || self.routes.is_some() { 1 } else { FEW_ROWS };
        // Long rows come with few outputs, so it takes larger workgroups to fill the device.
        let threads = match inputs {
            ..4096 => 64,
            4096..8192 => 128,
            8192.. => 256,
        };
        let kernel = Kernel::Vector { format, up: up.map(|up| up.format), rows, threads };
        (kernel, [self.rows.div_ceil(rows), outputs.div_ceil(if up.is_some() { 4 } else { 8 }), 1])
    }
}
