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

/// Against a stable sort, with ties, both zeros, and values that are not finite.
pub fn shortlists<B: Backend>(b: &B, run: &mut Run) {
    for (cols, count) in [(1, 1), (9, 20), (777, 1), (777, 71), (2049, 3), (9001, 512), (2100, 600)] {
        let mut values = run.make.values(4 * (cols + 2), 30.0);
        let [_, tied, low, broken]: [_; 4] =
            values.chunks_mut(cols + 2).collect::<Vec<_>>().try_into().expect("four rows");
        tied.iter_mut().for_each(|value| *value = (*value / 40.0).round().min(0.0));
        low.iter_mut().for_each(|value| *value -= 100.0);
        (broken[1 + cols / 2], broken[cols]) = (f32::NEG_INFINITY, f32::NAN);

        let x = b.columns(&b.upload(&values, cols + 2), 1..cols + 1);
        let got = b.shortlist(&x, count).expect("the shortlist is read");
        assert_eq!(got.len(), 4);
        let comparable =
            |(col, value): (u32, f32)| (col, if value.is_finite() { value } else { f32::INFINITY });
        for (row, (got, values)) in got.into_iter().zip(values.chunks(cols + 2)).enumerate() {
            let mut sorted: Vec<_> = (0..).zip(values[1..=cols].iter().copied()).map(comparable).collect();
            sorted.sort_by(|a, b| b.1.partial_cmp(&a.1).expect("no NaN is left"));
            sorted.truncate(count);
            assert_eq!(
                got.into_iter().map(comparable).collect::<Vec<_>>(),
                sorted,
                "row {row}, {count} of {cols}"
            );
        }
        run.record(b, "the rows afterwards", &b.gather_rows(&x, &[Some(0)]), Loss::None);
    }
}
