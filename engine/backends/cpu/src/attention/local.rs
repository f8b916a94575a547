//! Attention of a row to itself and the few rows before it.

use bezel_backend::{LocalAttention, Shaped};

use crate::rowwise::update;
use crate::simd::{Simd, math};
use crate::{Cpu, Matrix};

#[inline(always)]
pub fn attend_locally<S: Simd>(
    simd: S,
    out: &mut [f32],
    [q, k, v]: [&Matrix; 3],
    &LocalAttention { head_dim, ref relative_keys, cap }: &LocalAttention<Cpu>,
    row: usize,
) {
    let mut odds = vec![0.0; relative_keys.rows().min(row + 1)];
    for (head, out) in out.chunks_exact_mut(head_dim).enumerate() {
        let channels = head * head_dim..(head + 1) * head_dim;
        for (back, score) in odds.iter_mut().enumerate() {
            let keys = [&k.row(row - back)[channels.clone()], &relative_keys.row(back)[channels.clone()]];
            let [[content, position]] = math::dots(simd, [&q.row(row)[channels.clone()]], keys);
            *score = cap * ((content + position) / cap).tanh();
        }
        let best = odds.iter().copied().fold(f32::MIN, f32::max);
        odds.iter_mut().for_each(|score| *score = (*score - best).exp());
        let total: f32 = odds.iter().sum();
        out.fill(0.0);
        for (back, odds) in odds.iter().enumerate() {
            let share = odds / total;
            update(out, &v.row(row - back)[channels.clone()], |sum, value| sum + share * value);
        }
    }
}
