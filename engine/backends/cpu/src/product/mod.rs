//! Products with weights, cut into tiles: a block of rows by a panel of outputs.

#[cfg(target_arch = "x86_64")]
mod bf16;
mod float;
#[cfg(target_arch = "x86_64")]
mod float_avx512;
mod int8;
#[cfg(target_arch = "x86_64")]
mod int8_avx512;
pub mod layout;
mod pack;
mod quantize;
mod walk;

use std::ops::Range;

use bezel_backend::{Activation, BackendError, Precision, Shaped, Weights};

use crate::memory::Buffer;
use crate::pool::Disjoint;
use crate::rowwise::{combine, update};
use crate::simd::{math, with_simd};
use crate::{Cpu, MOST_DECODE_ROWS, Matrix};
use layout::Layout;
use pack::Packed;
use quantize::Quantized;
use walk::Tiles;

/// The outputs of a tile.
const PANEL: usize = 32;

/// The most rows of a tile. Its sums stay in the first-level cache.
const BLOCK: usize = 96;

/// The most panels that decode reads at once.
const STREAMS: usize = 4;

/// One row of a tile.
type Sums = [f32; PANEL];

pub struct Weight(pub(crate) Vec<Part>);

/// Some outputs of a weight, in one format.
pub enum Part {
    /// Read in place, and multiplied as floats.
    Stored(Weights),
    /// Multiplied in int8.
    Packed(Packed),
}

impl Part {
    fn shape(&self) -> [usize; 2] {
        match self {
            Self::Stored(weights) => [weights.rows(), weights.cols()],
            Self::Packed(packed) => packed.shape,
        }
    }

    fn outputs(&self) -> usize {
        self.shape()[0]
    }

    fn layout(&self) -> Option<&'static Layout> {
        match self {
            Self::Stored(_) => None,
            Self::Packed(packed) => Some(packed.layout),
        }
    }
}

/// Rows that meet one weight. The runs of a product cover its rows in order.
pub struct Run<'a> {
    pub rows: Range<usize>,
    pub parts: &'a [Part],
    /// Makes the result `activation(product) ⊙ factor`.
    pub gate: Option<(Activation, Factor<'a>)>,
}

#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Matrix(&'a Matrix),
    /// The same rows' product with this, which is shaped like the run's only part.
    Product(&'a Part),
}

/// The tiles of one block with one part.
struct Band<'a> {
    rows: Range<usize>,
    part: &'a Part,
    gate: Option<(Activation, Factor<'a>)>,
    first_col: usize,
    /// Their numbers among all tiles of the product.
    tiles: Range<usize>,
}

impl<'a> Band<'a> {
    fn parts(&self) -> impl Iterator<Item = &'a Part> + use<'a> {
        let up = if let Some((_, Factor::Product(up))) = self.gate { Some(up) } else { None };
        [Some(self.part), up].into_iter().flatten()
    }

    /// Takes those of `tiles` that are computed next, the first of which is this band's.
    fn take_panels(&self, tiles: &mut Range<usize>) -> Range<usize> {
        let left = tiles.end.min(self.tiles.end) - tiles.start;
        let count =
            if self.rows.len() > MOST_DECODE_ROWS { 1 } else { left.div_ceil(left.div_ceil(STREAMS)) };
        let first = tiles.start - self.tiles.start;
        tiles.start += count;
        first..first + count
    }
}

/// The left side of a product, in each form that its parts need.
struct Input<'a> {
    cpu: &'a Cpu,
    floats: &'a Matrix,
    quantized: Vec<Quantized>,
    #[cfg(target_arch = "x86_64")]
    rounded: Option<bf16::Rounded>,
}

impl Cpu {
    pub(crate) fn load_parts(&self, stored: &[Weights]) -> Result<Vec<Part>, BackendError> {
        match self.precision {
            Precision::Exact => Ok(stored.iter().cloned().map(Part::Stored).collect()),
            Precision::Fast => pack::pack(&self.pool, stored),
        }
    }

    #[allow(unsafe_code)]
    pub(crate) fn multiply(&self, x: &Matrix, runs: &[Run]) -> Matrix {
        let cols: usize = runs[0].parts.iter().map(Part::outputs).sum();
        let bands = bands(runs);
        let input = Input::new(self, x, &bands);
        let mut values = self.recycler.take(x.rows() * cols);
        let out = Disjoint::new(&mut values);
        let tiles = bands.last().map_or(0, |band| band.tiles.end);
        let height = bands.iter().map(|band| band.rows.len()).max().unwrap_or(0);
        self.pool_for(x.rows()).for_ranges(tiles, x.cols() * (height + 2), &|mut tiles| {
            let most_sums = height.max(STREAMS * height.min(MOST_DECODE_ROWS));
            let (mut sums, mut strip) = (self.recycler.take::<Sums>(2 * most_sums), None);
            while !tiles.is_empty() {
                let band = &bands[bands.partition_point(|band| band.tiles.end <= tiles.start)];
                let panels = band.take_panels(&mut tiles);
                let count = panels.len() * band.rows.len();
                let (sums, spare) = sums[..2 * count].split_at_mut(count);
                input.multiply(band.rows.clone(), band.part, panels.clone(), sums, &mut strip);
                if let Some((_, Factor::Product(up))) = band.gate {
                    input.multiply(band.rows.clone(), up, panels.clone(), spare, &mut strip);
                }
                with_simd!(self.isa, |simd| {
                    if let Some((activation, _)) = band.gate {
                        math::activate_all(simd, activation, sums.as_flattened_mut());
                    }
                    let mut results = sums.iter().zip(&*spare);
                    for panel in panels.clone() {
                        let first = band.first_col + panel * PANEL;
                        let width = PANEL.min(band.part.outputs() - panel * PANEL);
                        for (row, (sums, spare)) in band.rows.clone().zip(&mut results) {
                            // SAFETY: tiles do not overlap, and each is computed once.
                            let out = unsafe { out.slice(row * cols + first, width) };
                            let factors = match band.gate {
                                None => None,
                                Some((_, Factor::Matrix(y))) => Some(&y.row(row)[first..][..width]),
                                Some((_, Factor::Product(_))) => Some(&spare[..width]),
                            };
                            match factors {
                                None => update(out, &sums[..width], |_, sum| sum),
                                Some(factors) => combine(out, &sums[..width], factors, |a, b| a * b),
                            }
                        }
                    }
                });
            }
        });
        Matrix::new(values, cols)
    }
}

fn bands<'a>(runs: &[Run<'a>]) -> Vec<Band<'a>> {
    let (mut bands, mut end) = (Vec::new(), 0);
    for &Run { ref rows, parts, gate } in runs {
        let height = rows.len().div_ceil(rows.len().div_ceil(BLOCK)).next_multiple_of(int8::ROWS);
        for block in rows.clone().step_by(height).map(|start| start..rows.end.min(start + height)) {
            let mut first_col = 0;
            for part in parts {
                let tiles = end..end + part.outputs().div_ceil(PANEL);
                end = tiles.end;
                bands.push(Band { rows: block.clone(), part, gate, first_col, tiles });
                first_col += part.outputs();
            }
        }
    }
    bands
}

impl<'a> Input<'a> {
    fn new(cpu: &'a Cpu, x: &'a Matrix, bands: &[Band]) -> Self {
        let mut blocks: Vec<_> = bands.iter().map(|band| band.rows.clone()).collect();
        blocks.dedup();
        let mut quantized: Vec<Quantized> = Vec::new();
        for band in bands {
            for part in band.parts() {
                assert_eq!(part.shape(), [band.part.outputs(), x.cols()], "the weight fits the rows");
                if let Some(layout) = part.layout()
                    && !quantized.iter().any(|rows| rows.suits(layout))
                {
                    quantized.push(Quantized::new(cpu, x, &blocks, layout));
                }
            }
        }
        Self {
            cpu,
            floats: x,
            quantized,
            #[cfg(target_arch = "x86_64")]
            rounded: {
                let suits = |part: &Part| matches!(part, Part::Stored(it) if bf16::vectors_of(it).is_some());
                bands.iter().flat_map(Band::parts).any(suits).then(|| bf16::Rounded::new(cpu, x)).flatten()
            },
        }
    }

    /// Sets `sums` to a tile for each panel. `strip` is scratch space.
    fn multiply(
        &self,
        block: Range<usize>,
        part: &Part,
        panels: Range<usize>,
        sums: &mut [Sums],
        strip: &mut Option<Buffer<f32>>,
    ) {
        match part {
            Part::Stored(weights) => {
                for (panel, sums) in panels.zip(sums.chunks_exact_mut(block.len())) {
                    #[cfg(target_arch = "x86_64")]
                    if let Some((rows, weights)) = self.rounded.as_ref().zip(bf16::vectors_of(weights)) {
                        rows.multiply(block.clone(), weights, panel, sums);
                        continue;
                    }
                    let strip = strip.get_or_insert_with(|| self.cpu.recycler.take(PANEL * weights.cols()));
                    float::multiply(self.cpu.isa, weights, panel, (self.floats, block.clone()), sums, strip);
                }
            }
            Part::Packed(packed) => {
                let rows = self.quantized.iter().find(|rows| rows.suits(packed.layout));
                let rows = rows.expect("the rows are quantised for every part");
                let tiles =
                    Tiles { panels: packed.panels(panels), height: block.len(), block: rows.block(block) };
                (packed.layout.multiply)(self.cpu.isa, tiles, sums);
            }
        }
    }
}
