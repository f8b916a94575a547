//! Chains of elementwise operations, each compiled to one kernel. All compute in f32.

use std::cell::RefCell;
use std::collections::HashMap;

use bezel_backend::Activation;
use mlx_rs::transforms::compile::compile;
use mlx_rs::{Array, Dtype, ops};

use crate::array::scalar;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Chain {
    /// `activation(x)`.
    Activate(Activation),
    /// `activation(gate) ⊙ y`, in the type of `gate`.
    Gate(Activation),
    /// `x + y`.
    Sum,
    /// `(x + y) · scale`.
    ScaledSum,
}

impl Chain {
    fn apply(self, inputs: &[Array]) -> Result<Array> {
        let input = |at: usize| inputs[at].as_dtype(Dtype::Float32);
        match self {
            Self::Activate(activation) => activate(&input(0)?, activation),
            Self::Gate(activation) => {
                activate(&input(0)?, activation)?.multiply(input(1)?)?.as_dtype(inputs[0].dtype())
            }
            Self::Sum => input(0)?.add(input(1)?),
            Self::ScaledSum => Self::Sum.apply(inputs)?.multiply(input(2)?),
        }
    }
}

fn activate(x: &Array, activation: Activation) -> Result<Array> {
    match activation {
        // As `(1 + tanh(u)) / 2` is `sigmoid(2u)`.
        Activation::Gelu => {
            const LINEAR: f32 = 2.0 * 0.797_884_6;
            let factor = x.square()?.multiply(scalar(LINEAR * 0.044_715)?)?.add(scalar(LINEAR)?)?;
            ops::sigmoid(factor.multiply(x)?)?.multiply(x)
        }
        Activation::Silu => ops::sigmoid(x)?.multiply(x),
        Activation::Relu => ops::maximum(x, scalar(0.0)?),
        Activation::Sigmoid => ops::sigmoid(x),
    }
}

type Kernel = Box<dyn FnMut(&[Array]) -> Result<Vec<Array>>>;

pub struct Elementwise {
    /// `None` to run each chain an operation at a time.
    kernels: Option<RefCell<HashMap<Chain, Kernel>>>,
}

impl Elementwise {
    pub fn new(compiles: bool) -> Self {
        Self { kernels: compiles.then(RefCell::default) }
    }

    pub fn run(&self, chain: Chain, inputs: &[Array]) -> Result<Array> {
        let Some(kernels) = &self.kernels else { return chain.apply(inputs) };
        let mut kernels = kernels.borrow_mut();
        let kernel = kernels.entry(chain).or_insert_with(|| {
            let body = move |inputs: &[Array]| chain.apply(inputs).map(|output| vec![output]);
            let serves_every_shape = true;
            Box::new(compile(body, serves_every_shape))
        });
        Ok(kernel(inputs)?.remove(0))
    }
}
