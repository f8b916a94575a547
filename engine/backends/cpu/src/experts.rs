//! A mixture of experts. Rows are sorted by expert, so that a step reads each expert once.

use std::slice;

use bezel_backend::{Activation, Backend, BackendError, ExpertWeights, Shaped, route};

use crate::product::{Factor, Part, Run};
use crate::rowwise::update;
use crate::{Cpu, Matrix};

pub struct Experts {
    gate: Vec<Part>,
    up: Vec<Part>,
    down: Vec<Part>,
    scales: Vec<f32>,
    active: usize,
    activation: Activation,
}

impl Experts {
    pub(crate) fn load(cpu: &Cpu, stored: &ExpertWeights) -> Result<Self, BackendError> {
        Ok(Self {
            gate: cpu.load_parts(&stored.gate)?,
            up: cpu.load_parts(&stored.up)?,
            down: cpu.load_parts(&stored.down)?,
            scales: stored.scales.clone(),
            active: stored.active.min(stored.scales.len()),
            activation: stored.activation,
        })
    }

    pub(crate) fn mix(&self, cpu: &Cpu, x: &Matrix, router_logits: &Matrix) -> Matrix {
        let choices: Vec<(usize, f32)> =
            (0..x.rows()).flat_map(|row| route(router_logits.row(row), &self.scales, self.active)).collect();
        let expert_of = |choice: &usize| choices[*choice].0;
        let mut sorted: Vec<usize> = (0..choices.len()).collect();
        sorted.sort_by_key(expert_of);

        let (mut widening, mut narrowing, mut end) = (Vec::new(), Vec::new(), 0);
        for run in sorted.chunk_by(|a, b| expert_of(a) == expert_of(b)) {
            let (expert, rows) = (expert_of(&run[0]), end..end + run.len());
            end = rows.end;
            let gate = Some((self.activation, Factor::Product(&self.up[expert])));
            widening.push(Run { rows: rows.clone(), parts: slice::from_ref(&self.gate[expert]), gate });
            narrowing.push(Run { rows, parts: slice::from_ref(&self.down[expert]), gate: None });
        }
        let sources: Vec<_> = sorted.iter().map(|choice| Some((choice / self.active) as u32)).collect();
        let hidden = cpu.multiply(&cpu.gather_rows(x, &sources), &widening);
        let outputs = cpu.multiply(&hidden, &narrowing);

        let mut output_rows = vec![0; choices.len()];
        sorted.iter().enumerate().for_each(|(row, &choice)| output_rows[choice] = row);
        cpu.fill_rows([x.rows(), outputs.cols()], self.active, |row, out| {
            out.fill(0.0);
            for choice in row * self.active..(row + 1) * self.active {
                let (_, share) = choices[choice];
                update(out, outputs.row(output_rows[choice]), |sum, output| sum + share * output);
            }
        })
    }
}
