//! A mixture of experts, routed on the device so that nothing is read back.
//!
//! A choice is one of the experts of one row, and has a row of its own in the products.

use bezel_backend::Shaped;

use super::per_value;
use super::product::{Ending, Product, Routes};
use crate::Wgpu;
use crate::dispatch::{Dispatch, MAX_WORKGROUPS, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};
use crate::weight::Experts;

/// From this many choices for the average expert, it pays to group them and read its weights once.
const CHOICES_WORTH_A_TILE: usize = 6;

impl Wgpu {
    pub(crate) fn mix(&self, x: &Matrix, logits: &Matrix, experts: &Experts) -> Matrix {
        let Experts { gate, down, scales, active, .. } = experts;
        assert_eq!([x.cols(), logits.rows(), logits.cols()], [gate.inputs, x.rows(), scales.cols()]);
        let (x, out) = (self.aligned(x), self.blank(x.rows(), down.outputs));
        let limits = self.gpu.limits;
        let most_rows = (limits.fitting(active * gate.outputs.next_multiple_of(4).max(down.outputs)))
            .min(limits.fitting(scales.cols()) - 1)
            .min(limits.work / (active * gate.outputs * gate.inputs))
            .min(MAX_WORKGROUPS / active);
        for rows in spans(0..x.rows(), [&x, logits, &out], most_rows) {
            self.mix_span([&x, logits, &out].map(|matrix| matrix.at(rows.start)), rows.len(), experts);
        }
        out
    }

    fn mix_span(&self, [x, logits, out]: [Place; 3], rows: usize, experts: &Experts) {
        let Experts { ref gate, ref up, ref down, ref scales, active, activation } = *experts;
        let (count, chosen) = (scales.cols(), rows * active);
        self.gpu.require_room(chosen * gate.outputs.next_multiple_of(4).max(down.outputs));

        let choices = self.gpu.result_buffer(chosen);
        let choices = Place::rows(&choices, active);
        let route = Dispatch::new(Kernel::Route).input(logits).output(choices).sizes([count, active]);
        self.run(route, per_value(rows, count));

        let lists =
            (chosen >= CHOICES_WORTH_A_TILE * count).then(|| self.gpu.result_buffer(count * (rows + 1)));
        let routes = Some(lists.as_ref().map_or(Routes::Choices(choices), |lists| {
            let lists = Place::rows(lists, rows + 1);
            self.run(
                Dispatch::new(Kernel::ListChoices).input(choices).output(lists).sizes([chosen]),
                [count, 1, 1],
            );
            Routes::Lists { lists, average: chosen / count, longest: rows }
        }));

        let gated = self.blank(chosen, gate.outputs);
        let product = Product { x, out: gated.at(0), rows: chosen, routes, choices_a_row: active };
        self.run_product(product, gate, Ending::Gated(activation, up));

        let (gated, results) = (self.aligned(&gated), self.blank(chosen, down.outputs));
        let product = Product { x: gated.at(0), out: results.at(0), choices_a_row: 1, ..product };
        self.run_product(product, down, Ending::Plain);

        let mix = Dispatch::new(Kernel::Mix)
            .input(results.at(0))
            .input(choices)
            .input(logits)
            .input(scales.at(0))
            .output(out)
            .sizes([down.outputs, active]);
        self.run(mix, per_value(rows, down.outputs));
    }
}
