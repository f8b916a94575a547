//! Fills the buffer of a piece, a strip at a time, so that the host never holds much of it.

use std::ops::Range;

use bezel_backend::{BackendError, QuantizedRow, Weights, in_parallel};

use super::Format;
use crate::gpu::{Buffer, Gpu};
use crate::matrix::pieces;

/// The rows whose words are interleaved, so that one load serves four outputs.
pub(super) const QUAD: usize = 4;

const WORDS_A_STRIP: usize = 1 << 22;
const WORDS_WORTH_A_THREAD: usize = 1 << 17;

/// The same `rows` of each expert, padded to whole quads. An expert is parts, one below the other.
pub(super) fn pack(
    gpu: &Gpu,
    experts: &[&[Weights]],
    rows: Range<usize>,
    format: Format,
) -> Result<Buffer, BackendError> {
    let quad_words = QUAD * format.row_words(experts[0][0].cols());
    let buffer = gpu.weight_buffer(4 * experts.len() * rows.len().div_ceil(QUAD) * quad_words)?;
    let (mut written, mut in_transit) = (0, 0);
    for parts in experts {
        for strip in pieces(rows.clone(), QUAD * WORDS_A_STRIP.div_ceil(quad_words)) {
            let quads = strip.len().div_ceil(QUAD);
            let mut words = vec![0; quads * quad_words];
            let share = WORDS_WORTH_A_THREAD.div_ceil(quad_words);
            let shares = pieces(strip, QUAD * share).zip(words.chunks_mut(share * quad_words));
            in_parallel(shares.collect(), |(rows, words)| pack_quads(parts, rows, format, words));
            gpu.write(&buffer, 4 * written, bytemuck::cast_slice(&words));
            written += words.len();
            in_transit += words.len();
            if in_transit >= WORDS_A_STRIP {
                gpu.finish()?;
                in_transit = 0;
            }
        }
    }
    gpu.finish().map(|()| buffer)
}

fn pack_quads(parts: &[Weights], rows: Range<usize>, format: Format, quads: &mut [u32]) {
    let mut unpacked = QuantizedRow::default();
    let mut words = vec![0; format.row_words(parts[0].cols())];
    let (mut part_start, mut packed) = (0, 0);
    for part in parts {
        let own = rows.start.saturating_sub(part_start)..rows.end.saturating_sub(part_start).min(part.rows());
        part_start += part.rows();
        if own.is_empty() {
            continue;
        }
        for row in own.clone() {
            format.pack_row(part, row, &mut unpacked, &mut words);
            let quad = quads[packed / QUAD * QUAD * words.len()..].as_chunks_mut::<QUAD>().0;
            quad.iter_mut().zip(&words).for_each(|(lanes, &word)| lanes[packed % QUAD] = word);
            packed += 1;
        }
        part.slice_rows(own).release();
    }
}
