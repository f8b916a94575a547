//! Operations without weights or caches.

use super::{Loss, Run};
use crate::{Activation, Backend, NormKind, Unary};

pub fn rearranging<B: Backend>(b: &B, run: &mut Run) {
    let x = run.make.matrix(b, 18, 37, 1e5);
    let part = b.columns(&x, 5..26);
    run.record(b, "columns", &part, Loss::None);
    run.record(b, "columns of columns", &b.columns(&part, 3..4), Loss::None);
    let rows = [Some(17), None, Some(0), Some(0), None];
    run.record(b, "gather", &b.gather_rows(&x, &rows), Loss::None);
    run.record(b, "gather from columns", &b.gather_rows(&part, &rows), Loss::None);
    run.record(b, "mean of rows", &b.mean_rows(&part, 9), Loss::None);
    run.record(b, "reshaped columns", &b.reshape(part, 63), Loss::None);
    run.record(b, "reshape", &b.reshape(x, 111), Loss::None);
}

pub fn elementwise<B: Backend>(b: &B, run: &mut Run) {
    for (rows, cols, size) in [(1, 1, 1.0), (7, 33, 4.0), (3, 1031, 200.0), (130, 260, 1e5)] {
        let x = run.make.matrix(b, rows, cols, size);
        for other_rows in [rows, 1] {
            let y = b.columns(&run.make.matrix(b, other_rows, cols + 3, size), 2..cols + 2);
            run.record(b, format!("add {rows}x{cols}"), &b.add(&x, &y), Loss::None);
            run.record(b, format!("mul {rows}x{cols}"), &b.mul(&x, &y), Loss::None);
        }
        let activations = [Activation::Gelu, Activation::Silu, Activation::Relu, Activation::Sigmoid];
        let clamps =
            [(-1.5, 0.25), (f32::NEG_INFINITY, f32::INFINITY)].map(|(min, max)| Unary::Clamp { min, max });
        for function in activations.map(Unary::Activate).into_iter().chain(clamps).chain([Unary::Scale(-0.3)])
        {
            run.record(b, format!("{function:?} {rows}x{cols}"), &b.map(&x, function), Loss::None);
        }
    }
}

pub fn norms<B: Backend>(b: &B, run: &mut Run) {
    for (rows, cols, width) in [(1, 5376, 5376), (5, 216, 72), (70, 8, 8), (3, 1001, 1001)] {
        for kind in [NormKind::Rms, NormKind::Layer] {
            for (size, weight) in [(4000.0, Some(900.0)), (1e-3, None)] {
                let name = format!("{kind:?} {rows}x{cols} by {width}, size {size}");
                let norm = run.make.norm(b, kind, width, weight);
                let x = b.add(&run.make.matrix(b, rows, cols, size), &b.upload(&vec![size; cols], cols));
                run.record(b, &name, &b.norm(&x, &norm), Loss::None);
                let stream = run.make.matrix(b, rows, cols, 100.0);
                for scale in [1.0, 0.018] {
                    run.record(
                        b,
                        format!("add {name}"),
                        &b.add_normed(&stream, &x, &norm, scale),
                        Loss::None,
                    );
                }
            }
        }
    }
}

pub fn convolution<B: Backend>(b: &B, run: &mut Run) {
    for (rows, cols, taps) in [(1, 8, 5), (3, 67, 5), (41, 130, 3)] {
        let (x, taps) = (run.make.matrix(b, rows, cols, 200.0), run.make.matrix(b, taps, cols, 1.0));
        run.record(b, format!("{rows}x{cols}"), &b.causal_conv(&x, &taps), Loss::None);
    }
}
