//! Products with weights: `vector.wgsl` for one row or a few, and [tiles](super::tiles) for more.

use bezel_backend::{Activation, Shaped};

use super::tiles::TILE;
use crate::Wgpu;
use crate::dispatch::{Dispatch, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};
use crate::weight::{Piece, Weight};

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
    Lists { lists: Place<'a>, average: usize, longest: usize },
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
        let (activation, factors, up) = match ending {
            Ending::Plain => (None, None, None),
            Ending::Times(activation, factors) => (Some(activation), Some(factors), None),
            Ending::Gated(activation, up) => (Some(activation), None, Some(up)),
        };
        assert!(up.is_none_or(|up| [up.outputs, up.inputs] == [weight.outputs, weight.inputs]));
        let is_tiled = product.is_tiled();
        let rounded = if is_tiled { self.round(&product, &[weight, up.unwrap_or(weight)]) } else { None };
        let run = |product: Product, weight: &Weight, times: Option<(Activation, Place)>| {
            if is_tiled {
                self.run_tiles(product, rounded.as_ref(), weight, times);
            } else {
                self.run_vectors(product, weight, None, times.unzip());
            }
        };
        match up {
            None => run(product, weight, activation.zip(factors)),
            Some(up) if !is_tiled && weight.is_cut_like(up) => {
                self.run_vectors(product, weight, Some(up), (activation, None));
            }
            Some(up) => {
                let buffer = self.gpu.result_buffer(product.rows * up.outputs);
                let factors = Place::rows(&buffer, up.outputs);
                run(Product { out: factors, ..product }, up, None);
                run(product, weight, activation.zip(Some(factors)));
            }
        }
    }

    fn run_vectors(
        &self,
        product: Product,
        weight: &Weight,
        up: Option<&Weight>,
        (activation, factors): (Option<Activation>, Option<Place>),
    ) {
        let rows = if product.rows == 1 || product.routes.is_some() { 1 } else { FEW_ROWS };
        // Long rows come with few outputs, so it takes larger workgroups to fill the device.
        let threads = match weight.inputs {
            ..4096 => 64,
            4096..8192 => 128,
            8192.. => 256,
        };
        let experts = weight.pieces.iter().map(|piece| piece.experts.end).fold(1, usize::max);
        for (at, piece) in weight.pieces.iter().enumerate() {
            let up = up.map(|up| &up.pieces[at]);
            let kernel = Kernel::Vector { format: piece.format, up: up.map(|up| up.format), rows, threads };
            let product = Product { out: product.out.skip(piece.outputs.start), ..product };
            let factors = factors.map(|factors| factors.skip(piece.outputs.start));
            let dispatch =
                product.dispatch(kernel, [piece, up.unwrap_or(piece)], weight.inputs, activation, factors);
            let across = piece.outputs.len().div_ceil(if up.is_some() { 4 } else { 8 });
            let down = product.rows.div_ceil(rows);
            // On average, for a piece that holds only some of the experts.
            let bytes = down * (piece.bytes() + up.map_or(0, Piece::bytes)) * piece.experts.len() / experts;
            self.run(dispatch.sizes([0]).weight_bytes(bytes), [down, across, 1]);
        }
    }
}

impl<'a> Product<'a> {
    fn is_tiled(&self) -> bool {
        self.routes.map_or(self.rows > MOST_VECTOR_ROWS, |routes| matches!(routes, Routes::Lists { .. }))
    }

    /// The `Params` of `product.wgsl`, but for the last. `out` and `factors` start at the piece's outputs.
    pub fn dispatch(
        &self,
        kernel: Kernel,
        [first, second]: [&'a Piece; 2],
        inputs: usize,
        activation: Option<Activation>,
        factors: Option<Place<'a>>,
    ) -> Dispatch<'a> {
        let outputs = first.outputs.len();
        Dispatch::new(kernel)
            .input(self.x)
            .input(first.place())
            .input(second.place())
            .input(factors)
            .input(self.routes.map(|(Routes::Choices(routes) | Routes::Lists { lists: routes, .. })| routes))
            .output(self.out)
            .sizes([first.format.group_shift(), second.format.group_shift()])
            .sizes([self.rows, inputs.div_ceil(4), outputs])
            .sizes([first.experts.start, first.experts.len(), self.choices_a_row])
            .activation(activation)
            // Reading a weight takes about as long as several multiplications.
            .work(self.rows.max(8) * outputs * inputs)
    }
}
