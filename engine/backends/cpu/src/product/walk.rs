//! The order in which both int8 kernels go through their weights.

use bytemuck::pod_read_unaligned;

use super::layout::{CELLS, FACTORS_SIZE, Format};
use super::quantize::Group;
use super::{PANEL, Sums};
use crate::simd::Simd;

/// How many bytes are fetched ahead of the kernel, in all of its panels together.
const PREFETCHED: usize = 2048;

/// Panels that lie one after another, and a block of rows.
#[derive(Clone, Copy)]
pub struct Tiles<'a> {
    pub panels: &'a [u8],
    pub block: &'a [Group],
    pub height: usize,
}

/// Sets `sums`, which has the block's rows for each panel. `add` is given one group of inputs at a time: a panel's
/// four cells, and each row's levels and sums.
///
/// The panels advance together, because a core reads several streams from memory faster than one.
#[inline(always)]
pub fn walk<F: Format>(
    simd: impl Simd,
    tiles: Tiles,
    sums: &mut [Sums],
    add: impl Fn(&[u8], &[Group], &mut [Sums]),
) {
    // A known height takes the loops over rows out of decode.
    if tiles.height == 1 {
        walk_rows::<F>(simd, Tiles { height: 1, ..tiles }, sums, &add);
    } else {
        walk_rows::<F>(simd, tiles, sums, &add);
    }
}

#[inline(always)]
fn walk_rows<F: Format>(
    simd: impl Simd,
    Tiles { panels, block, height }: Tiles,
    sums: &mut [Sums],
    add: &impl Fn(&[u8], &[Group], &mut [Sums]),
) {
    let count = sums.len() / height;
    let (panel_size, cells_size, ahead) = (panels.len() / count, CELLS * F::CELL_SIZE, PREFETCHED / count);
    sums.fill([0.0; PANEL]);
    for (group, rows) in block.chunks_exact(height).enumerate() {
        for panel in 0..count {
            let cells = &panels[panel * panel_size + FACTORS_SIZE + group * cells_size..][..cells_size];
            for line in (0..cells_size).step_by(64) {
                simd.prefetch(cells.as_ptr().wrapping_add(ahead + line));
            }
            (*add)(cells, rows, &mut sums[panel * height..][..height]);
        }
    }
    for (panel, sums) in panels.chunks_exact(panel_size).zip(sums.chunks_exact_mut(height)) {
        let factors: Sums = pod_read_unaligned(&panel[..FACTORS_SIZE]);
        for sums in sums {
            for (sum, factor) in sums.iter_mut().zip(factors) {
                *sum *= factor;
            }
        }
    }
}
