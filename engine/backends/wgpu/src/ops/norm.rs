//! Norms. Each is held back until the next operation, which is often a norm of its result and can
//! then share its dispatch.

use bezel_backend::{Norm, NormKind, Shaped};

use crate::Wgpu;
use crate::dispatch::{Dispatch, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, all_spans};

/// `out = (stream + norm(x)) · scale`, or only the norm.
pub(crate) struct PendingNorm {
    x: Matrix,
    stream: Option<(Matrix, f32)>,
    norm: Norm<Wgpu>,
    out: Matrix,
}

impl Wgpu {
    /// The norm of `x`, added to a stream and scaled if those are given.
    pub(crate) fn normalize(&self, x: &Matrix, norm: &Norm<Self>, stream: Option<(&Matrix, f32)>) -> Matrix {
        assert!(
            x.cols().is_multiple_of(norm.width) && stream.is_none_or(|(stream, _)| stream.cols() == x.cols())
        );
        assert!(norm.weight.as_ref().is_none_or(|weight| weight.cols() == norm.width));
        let out = self.blank(x.rows(), x.cols());
        let can_follow = |before: &PendingNorm| {
            stream.is_none()
                && norm.kind == NormKind::Rms
                && norm.width == before.norm.width
                && x.is(&before.out)
        };
        match self.pending_norm.take() {
            Some(before) if can_follow(&before) => self.run_norm(&before, Some((norm, &out))),
            before => {
                before.inspect(|before| self.run_norm(before, None));
                self.pending_norm.set(Some(PendingNorm {
                    x: x.clone(),
                    stream: stream.map(|(stream, scale)| (stream.broadcast(x.rows()), scale)),
                    norm: Norm { weight: norm.weight.clone(), ..*norm },
                    out: out.clone(),
                }));
            }
        }
        out
    }

    pub(crate) fn run_pending_norm(&self) {
        self.pending_norm.take().inspect(|pending| self.run_norm(pending, None));
    }

    fn run_norm(
        &self,
        PendingNorm { x, stream, norm, out }: &PendingNorm,
        next: Option<(&Norm<Self>, &Matrix)>,
    ) {
        let (stream, scale) = stream.as_ref().map(|(stream, scale)| (stream, *scale)).unzip();
        let (next_norm, next) = next.unzip();
        let threads = if norm.width > 512 { 256 } else { 64 };
        for rows in all_spans([x, stream.unwrap_or(x), out]) {
            let dispatch = Dispatch::new(Kernel::Norm { threads })
                .input(x.at(rows.start))
                .input(stream.map(|stream| stream.at(rows.start)))
                .input(weight_of(Some(norm)))
                .input(weight_of(next_norm))
                .output(out.at(rows.start))
                .output(next.map(|next| next.at(rows.start)))
                .sizes([norm.width])
                .flag(norm.kind == NormKind::Layer)
                .floats([norm.eps, scale.unwrap_or(1.0), next_norm.map_or(0.0, |norm| norm.eps)]);
            self.gpu.run(dispatch, [x.cols() / norm.width, rows.len(), 1]);
        }
    }
}

pub(super) fn weight_of(norm: Option<&Norm<Wgpu>>) -> Option<Place<'_>> {
    Some(norm?.weight.as_ref()?.at(0))
}
