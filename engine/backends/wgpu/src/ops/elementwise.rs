use bezel_backend::{Shaped, Unary};

use super::per_value;
use crate::Wgpu;
use crate::dispatch::Dispatch;
use crate::kernel::Kernel;
use crate::matrix::{Matrix, all_spans};

#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    Add(&'a Matrix),
    Mul(&'a Matrix),
    Map(Unary),
}

impl Wgpu {
    pub(crate) fn elementwise(&self, x: &Matrix, operation: Operation) -> Matrix {
        self.widened(x, operation, x.cols())
    }

    /// `x` as kernels can read it four values at a time, with zeros at the end of each row if need be.
    pub(super) fn aligned(&self, x: &Matrix) -> Matrix {
        if x.is_aligned() {
            return x.clone();
        }
        self.widened(x, Operation::Map(Unary::Scale(1.0)), x.cols().next_multiple_of(4))
    }

    fn widened(&self, x: &Matrix, operation: Operation, cols: usize) -> Matrix {
        let (number, y, activation, floats) = match operation {
            Operation::Add(y) => (0, y, None, [0.0; 2]),
            Operation::Mul(y) => (1, y, None, [0.0; 2]),
            Operation::Map(Unary::Scale(factor)) => (2, x, None, [factor, 0.0]),
            // A device may assume that no operand is infinite.
            Operation::Map(Unary::Clamp { min, max }) => (3, x, None, [min.max(f32::MIN), max.min(f32::MAX)]),
            Operation::Map(Unary::Activate(activation)) => (4, x, Some(activation), [0.0; 2]),
        };
        assert_eq!(x.cols(), y.cols());
        let (y, out) = (y.broadcast(x.rows()), self.blank(x.rows(), cols));
        for rows in all_spans([x, &y, &out]) {
            let dispatch = Dispatch::new(Kernel::Elementwise)
                .input(x.at(rows.start))
                .input(y.at(rows.start))
                .output(out.at(rows.start))
                .sizes([cols, x.cols(), number])
                .activation(activation)
                .floats(floats);
            self.run(dispatch, per_value(rows.len(), cols));
        }
        out
    }
}
