//! One set of operation tests for every backend, against [`Scalar`].
//!
//! A backend runs it with [`operation_suite!`](crate::operation_suite). Each test is one generic
//! body, run on the backend and on the reference with the same seeded operands.

pub mod arithmetic;
pub mod attention;
mod operands;
pub mod products;

pub use operands::{Operands, Storage};

use crate::scalar::Scalar;
use crate::{Backend, Precision, Shaped};

/// Defines a module `$name` that tests every operation on `$open`, a `Fn(Precision) -> impl Backend`,
/// in both precisions.
#[macro_export]
macro_rules! operation_suite {
    ($name:ident, $open:expr) => {
        mod $name {
            #[allow(unused_imports)]
            use super::*;
            $crate::operation_suite!(@tests $open;
                arithmetic::{rearranging, elementwise, norms, convolution, shortlists}
                products::{every_format, odd_shapes, stacked_weights, outliers, gates, experts, nan_survives}
                attention::{rope, head_sizes, ragged_rings, long_ranges, copied_caches, fused_heads, local}
            );
        }
    };
    (@tests $open:expr; $($module:ident::{$($test:ident),*})*) => {$($(
        #[test]
        fn $test() {
            for precision in [$crate::Precision::Exact, $crate::Precision::Fast] {
                let expected = $crate::suite::Run::reference($crate::suite::$module::$test);
                $crate::suite::Run::on(&$open(precision), $crate::suite::$module::$test).check(&expected, precision);
            }
        }
    )*)*};
}

/// What a result may lose in [`Precision::Fast`].
#[derive(Debug, Clone, Copy)]
pub enum Loss {
    /// Nothing: the operation is f32 in both precisions.
    None,
    /// The rounding of this many operands to 8 significant bits, as in int8 or bf16.
    Roundings(u8),
}

struct Outcome {
    name: String,
    cols: usize,
    values: Vec<f32>,
    loss: Loss,
}

/// The operands and results of one test on one backend.
pub struct Run {
    pub make: Operands,
    outcomes: Vec<Outcome>,
}

impl Run {
    pub fn on<B: Backend>(backend: &B, test: fn(&B, &mut Self)) -> Self {
        let mut run = Self { make: Operands::new(7), outcomes: Vec::new() };
        test(backend, &mut run);
        run
    }

    pub fn reference(test: fn(&Scalar, &mut Self)) -> Self {
        Self::on(&Scalar, test)
    }

    fn record<B: Backend>(&mut self, b: &B, name: impl Into<String>, x: &B::Matrix, loss: Loss) {
        let name = name.into();
        let values = b.read(x).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(values.len(), x.rows() * x.cols(), "{name}");
        self.outcomes.push(Outcome { name, cols: x.cols(), values, loss });
    }

    /// Panics unless every value is near the reference's, relative to the largest of its row.
    pub fn check(&self, reference: &Self, precision: Precision) {
        assert!(!self.outcomes.is_empty() && self.outcomes.len() == reference.outcomes.len());
        for (got, expected) in self.outcomes.iter().zip(&reference.outcomes) {
            let name = format!("{} ({precision:?})", got.name);
            assert_eq!((got.cols, got.values.len()), (expected.cols, expected.values.len()), "{name}");
            let share = match (precision, got.loss) {
                (Precision::Fast, Loss::Roundings(count)) => f32::from(count) / 128.0,
                _ => 1e-4,
            };
            let rows = got.values.chunks(got.cols).zip(expected.values.chunks(got.cols));
            for (row, (got, expected)) in rows.enumerate() {
                let allowed = share * expected.iter().fold(1e-3, |largest, value| value.abs().max(largest));
                for (col, (got, expected)) in got.iter().zip(expected).enumerate() {
                    let near =
                        if expected.is_nan() { got.is_nan() } else { (got - expected).abs() <= allowed };
                    assert!(near, "{name}: [{row}, {col}] is {got}, expected {expected} ± {allowed}");
                }
            }
        }
    }
}
