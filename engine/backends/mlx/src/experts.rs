//! A mixture of experts, routed on the device.

use bezel_backend::{Activation, ExpertWeights, Shaped};
use mlx_rs::ops::indexing::TryIndexOp;
use mlx_rs::{Array, ops};

use crate::array::{array, dim, dims};
use crate::backend::Plan;
use crate::elementwise::{Chain, Elementwise};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::weight::{Block, Picks};

/// From this many picks on, sorting them by expert costs less than it saves in reading weights.
const PICKS_WORTH_SORTING: usize = 64;

pub struct Experts {
    gate: Block,
    up: Block,
    down: Block,
    scales: Array,
    active: usize,
    activation: Activation,
    pub(crate) outputs: usize,
}

impl Experts {
    pub(crate) fn load(weights: &ExpertWeights, plan: Plan) -> Result<Self> {
        let ExpertWeights { gate, up, down, scales, active, activation } = weights;
        Ok(Self {
            gate: Block::load_experts(gate, plan)?,
            up: Block::load_experts(up, plan)?,
            down: Block::load_experts(down, plan)?,
            scales: array(scales, [scales.len()])?,
            active: *active,
            activation: *activation,
            outputs: down[0].rows(),
        })
    }

    pub(crate) fn mix(&self, x: &Matrix, router_logits: &Matrix, elementwise: &Elementwise) -> Result<Array> {
        let (rows, cols) = (x.rows(), x.cols());
        let (experts, shares) = self.route(&router_logits.floats()?)?;
        let outputs = if experts.size() < PICKS_WORTH_SORTING {
            let x = x.view(self.gate.input, [rows, 1, 1, cols])?;
            self.run(&x, Picks { experts: &experts, are_sorted: false }, elementwise)?
        } else {
            let experts = experts.reshape(&[-1])?;
            let order = ops::argsort(&experts)?;
            let sources = order.floor_divide(array(&[self.active as u32], [])?)?;
            let x = x.view(self.gate.input, [rows, 1, cols])?.take_axis(sources, 0)?;
            let sorted =
                self.run(&x, Picks { experts: &experts.take(&order)?, are_sorted: true }, elementwise)?;
            sorted.take_axis(ops::argsort(&order)?, 0)?
        };
        // The shares are f32, which makes the sum f32 too.
        let outputs = outputs.reshape(&dims([rows, self.active, self.outputs]))?;
        outputs.multiply(shares.expand_dims(-1)?)?.sum_axis(1, false)
    }

    /// Each row's experts and their shares, `[rows, active]`. The sort is stable, so the first of
    /// equals wins.
    fn route(&self, logits: &Array) -> Result<(Array, Array)> {
        let experts = ops::argsort_axis(logits.negative()?, -1)?.try_index((.., ..dim(self.active)))?;
        let odds = ops::softmax_axis(logits.take_along_axis(&experts, -1)?, -1, true)?;
        let shares = odds.multiply(self.scales.take(&experts)?)?;
        Ok((experts, shares))
    }

    fn run(&self, x: &Array, picks: Picks, elementwise: &Elementwise) -> Result<Array> {
        let branches = [self.gate.multiply(x, Some(picks))?, self.up.multiply(x, Some(picks))?];
        self.down.multiply(&elementwise.run(Chain::Gate(self.activation), &branches)?, Some(picks))
    }
}
