//! Repacks quantised weights into panels.

use std::ops::Range;
use std::sync::Arc;

use bezel_backend::{BackendError, BlockType, QuantizedRow, Scheme, Weights};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::layout::{
    CELLS, FACTORS_SIZE, Format, GROUP, HALVES_SIZE, Layout, STEPS, VECTOR_SIZE, for_each_field,
};
use super::{PANEL, Part};
use crate::memory::Pages;
use crate::pool::Pool;
use crate::simd::LANES;

/// About how many bytes are copied before their source is released.
const STRIP_SIZE: usize = 2 << 20;

/// Flipping these makes four signed codes unsigned.
const SIGNS: u32 = 0x8080_8080;

pub struct Packed {
    pub shape: [usize; 2],
    pub layout: &'static Layout,
    pages: Arc<Pages>,
    start: usize,
}

impl Packed {
    pub fn panels(&self, panels: Range<usize>) -> &[u8] {
        let size = self.layout.panel_size(self.shape[1]);
        &self.pages[self.start + panels.start * size..][..panels.len() * size]
    }
}

/// Packs all that have a layout into one allocation, so that small ones share huge pages too.
pub fn pack(pool: &Pool, stored: &[Weights]) -> Result<Vec<Part>, BackendError> {
    let mut size = 0;
    let place = |weights: &Weights| {
        let (layout, start) = (Layout::of(weights.scheme()?)?, size);
        size += weights.rows().div_ceil(PANEL) * layout.panel_size(weights.cols());
        Some((layout, start..size))
    };
    let places: Vec<_> = stored.iter().map(place).collect();
    let mut pages = Pages::huge(size)?;
    for (weights, place) in stored.iter().zip(&places) {
        if let Some((layout, bytes)) = place {
            pack_panels(pool, weights, layout, &mut pages[bytes.clone()]);
        }
    }
    let pages = Arc::new(pages);
    let parts = stored.iter().zip(places).map(|(weights, place)| match place {
        None => Part::Stored(weights.clone()),
        Some((layout, bytes)) => {
            let shape = [weights.rows(), weights.cols()];
            Part::Packed(Packed { shape, layout, pages: pages.clone(), start: bytes.start })
        }
    });
    Ok(parts.collect())
}

fn pack_panels(pool: &Pool, weights: &Weights, layout: &Layout, out: &mut [u8]) {
    let scheme = weights.scheme().expect("only quantised weights have a layout");
    let panel_size = layout.panel_size(weights.cols());
    let strip = STRIP_SIZE.div_ceil(panel_size);
    pool.for_items(out, panel_size, PANEL * weights.cols(), |panels, out| {
        let mut unpacked = QuantizedRow::default();
        for (first, out) in panels.step_by(strip).zip(out.chunks_mut(strip * panel_size)) {
            let end = (first + out.len() / panel_size) * PANEL;
            let source = weights.slice_rows(first * PANEL..end.min(weights.rows()));
            for row in 0..source.rows() {
                let panel = &mut out[row / PANEL * panel_size..][..panel_size];
                let row_of = |blocks| row_of(blocks, source.rows(), row);
                match source.as_blocks().filter(|_| !source.has_row_factors()) {
                    Some((BlockType::Q4_0, blocks)) => copy_row::<4>(row_of(blocks), 0, row % PANEL, panel),
                    Some((BlockType::Q8_0, blocks)) => {
                        copy_row::<8>(row_of(blocks), SIGNS, row % PANEL, panel)
                    }
                    _ => {
                        source.unpack_row(row, &mut unpacked);
                        (layout.pack_row)(&mut unpacked, scheme, row % PANEL, panel);
                    }
                }
            }
            source.release();
        }
    });
    // A page fault also maps its neighbours, which another strip may have released already.
    weights.release();
}

fn row_of(blocks: &[u8], rows: usize, row: usize) -> &[u8] {
    let size = blocks.len() / rows;
    &blocks[row * size..][..size]
}

/// As [`pack_row`], for blocks that are an f16 scale and then a cell's lane as it stands, but for the bits to `flip`.
fn copy_row<const BITS: usize>(blocks: &[u8], flip: u32, output: usize, panel: &mut [u8]) {
    let (factors, cells) = panel.split_at_mut(FACTORS_SIZE);
    factors.as_chunks_mut().0[output] = 1.0_f32.to_ne_bytes();
    let (lane, cell_size) = (output % LANES, BITS * VECTOR_SIZE + HALVES_SIZE);
    for (cells, block) in cells.chunks_exact_mut(CELLS * cell_size).zip(blocks.chunks_exact(2 + 4 * BITS)) {
        let (codes, scales) =
            cells[output / LANES * cell_size..][..cell_size].split_at_mut(BITS * VECTOR_SIZE);
        scales.as_chunks_mut().0[lane] = u16::from_le_bytes([block[0], block[1]]).to_ne_bytes();
        for (vector, &word) in block[2..].as_chunks().0.iter().enumerate() {
            codes.as_chunks_mut().0[vector * LANES + lane] = (u32::from_ne_bytes(word) ^ flip).to_ne_bytes();
        }
    }
}

/// Writes one `output` of a panel from `row`, which has the scheme `stored` and is used up.
pub fn pack_row<F: Format>(row: &mut QuantizedRow, stored: Scheme, output: usize, panel: &mut [u8]) {
    let stored_zero: u8 = 1 << (stored.bits - 1);
    if F::HAS_BIAS {
        for (bias, scale) in row.biases.iter_mut().zip(&row.scales) {
            *bias += f32::from(stored_zero) * scale;
        }
    } else {
        row.biases.clear();
    }
    let factor = row_factor(row);
    let [scales, biases] = [&mut row.scales, &mut row.biases].map(|values| to_halves(values, factor));
    let (factors, cells) = panel.split_at_mut(FACTORS_SIZE);
    factors.as_chunks_mut().0[output] = factor.to_ne_bytes();

    let lane = output % LANES;
    let recentre = u32::from_ne_bytes([(1 << (F::BITS - 1)) - stored_zero; 4]);
    let repeats = (stored.group / F::SCHEME.group).ilog2();
    let groups = cells.chunks_exact_mut(CELLS * F::CELL_SIZE).zip(row.codes.as_chunks::<GROUP>().0);
    for (group, (cells, codes)) in groups.enumerate() {
        let cell = &mut cells[output / LANES * F::CELL_SIZE..][..F::CELL_SIZE];
        let words = to_planes::<F>(bytemuck::cast(*codes), recentre);
        for (vector, word) in words[..F::BITS as usize].iter().enumerate() {
            cell.as_chunks_mut().0[vector * LANES + lane] = word.to_ne_bytes();
        }
        for at in 0..F::SCALES {
            let (source, place) = ((group * F::SCALES + at) >> repeats, at * HALVES_SIZE + 2 * lane);
            cell[F::SCALES_AT + place..][..2].copy_from_slice(&scales[source].to_ne_bytes());
            if F::HAS_BIAS {
                cell[F::BIASES_AT + place..][..2].copy_from_slice(&biases[source].to_ne_bytes());
            }
        }
    }
}

/// One lane of each of a cell's vectors, from four codes for each step.
#[inline(always)]
fn to_planes<F: Format>(steps: [u32; STEPS], recentre: u32) -> [u32; STEPS] {
    let mut words = [0; STEPS];
    for_each_field!(field in F => {
        let mask = ((1 << field.width) - 1) * 0x0101_0101;
        words[field.vector] |= (((steps[field.step] + recentre) >> field.code_at) & mask) << field.stored_at;
    });
    words
}

/// A power of two that takes the row's largest scale or bias near the top of f16's range. Products
/// such as Q6_K's scales would otherwise be subnormal there, and lose most of their bits.
fn row_factor(row: &QuantizedRow) -> f32 {
    const TOP: i32 = 14 << 23;
    let exponent = |value: &f32| (value.to_bits() & f32::INFINITY.to_bits()).cast_signed();
    let largest = row.scales.iter().chain(&row.biases).map(exponent).fold(0, i32::max);
    f32::from_bits((largest - TOP).max(0).cast_unsigned()).max(f32::MIN_POSITIVE)
}

fn to_halves(values: &mut [f32], factor: f32) -> Vec<f16> {
    let inverse = factor.recip();
    values.iter_mut().for_each(|value| *value *= inverse);
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    halves
}
