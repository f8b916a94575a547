use std::cell::RefCell;

use bezel_backend::Weights;

/// Reading one row maps up to this much around it, which would add up to the whole table.
const REGION_BYTES: usize = 2 << 20;
const MOST_REGIONS: usize = 4;

/// An embedding table that stays in its file. Only the rows that are asked for are decoded.
pub(super) struct Table {
    weights: Weights,
    stays_resident: bool,
    /// Those that have been read since the last release.
    regions: RefCell<Vec<usize>>,
}

impl Table {
    pub fn new(weights: Weights, stays_resident: bool) -> Self {
        Self { weights, stays_resident, regions: RefCell::default() }
    }

    pub fn width(&self) -> usize {
        self.weights.cols()
    }

    pub fn rows(&self, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        self.embed(rows.map(|row| (row as u32, None)), 1.0)
    }

    fn append_row(&self, row: usize, scale: f32, out: &mut Vec<f32>) {
        let start = out.len();
        out.resize(start + self.width(), 0.0);
        self.weights.decode_rows(row, &mut out[start..]);
        for value in &mut out[start..] {
            *value *= scale;
        }
        if self.stays_resident {
            return;
        }
        let region = self.weights.size() / self.weights.rows() * row / REGION_BYTES;
        let mut regions = self.regions.borrow_mut();
        if !regions.contains(&region) {
            regions.push(region);
        }
        if regions.len() > MOST_REGIONS {
            regions.clear();
            self.weights.release();
        }
    }

    /// The tokens' rows times `scale`, except where a token brings its own embedding.
    pub fn embed<'a>(&self, tokens: impl Iterator<Item = (u32, Option<&'a [f32]>)>, scale: f32) -> Vec<f32> {
        let mut rows = Vec::new();
        for (id, own) in tokens {
            match own {
                Some(embedding) => rows.extend_from_slice(embedding),
                None => self.append_row(id as usize, scale, &mut rows),
            }
        }
        rows
    }
}
