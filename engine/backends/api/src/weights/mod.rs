//! Weight matrices as files store them.

mod blocks;
mod bytes;
mod float;
mod fp4;
mod grids;
mod quantize;
mod scheme;

use std::ops::Range;
use std::sync::Arc;

use crate::in_parallel;

pub use blocks::BlockType;
pub use bytes::Bytes;
pub use float::FloatType;
pub use fp4::Fp4;
pub use scheme::{Codebook, Levels, QuantizedRow, Scheme};

/// Stored bytes that cannot be the matrix that they are said to be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LayoutError(String);

/// A matrix, `[outputs, inputs]`, in any stored format. Cloning shares the bytes.
///
/// Backends read it a row at a time, as floats or as a [`Scheme`], and know no format by name.
#[derive(Clone)]
pub struct Weights {
    rows: usize,
    cols: usize,
    data: Bytes,
    format: Format,
    row_factors: Option<RowFactors>,
}

/// A further factor for each run of rows, such as a whole matrix or one expert.
#[derive(Clone)]
struct RowFactors {
    values: Arc<[f32]>,
    rows_each: usize,
    /// How many rows before the first have been sliced off.
    skipped: usize,
}

#[derive(Clone)]
enum Format {
    Float(FloatType),
    Blocks(BlockType),
    /// MLX's: `data` is a bit stream of codes, lowest bits first.
    Affine {
        scheme: Scheme,
        factor_type: FloatType,
        scales: Bytes,
        biases: Bytes,
    },
    /// MLX's, with codes as in `Affine`.
    Fp4 {
        kind: Fp4,
        scales: Bytes,
    },
}

impl Weights {
    fn new([rows, cols]: [usize; 2], data: Bytes, format: Format) -> Self {
        Self { rows, cols, data, format, row_factors: None }
    }

    pub fn floats(kind: FloatType, [rows, cols]: [usize; 2], data: Bytes) -> Result<Self, LayoutError> {
        check_size("values", &data, [rows, cols, kind.size()])?;
        Ok(Self::new([rows, cols], data, Format::Float(kind)))
    }

    /// Each row is padded to a whole number of blocks, which only 32-value types allow.
    pub fn blocks(kind: BlockType, [rows, cols]: [usize; 2], data: Bytes) -> Result<Self, LayoutError> {
        if kind.values() > 32 && !cols.is_multiple_of(kind.values()) {
            return Err(LayoutError(format!("a row of {cols} is no whole number of {kind:?} blocks")));
        }
        check_size("blocks", &data, [rows, cols.div_ceil(kind.values()), kind.size()])?;
        Ok(Self::new([rows, cols], data, Format::Blocks(kind)))
    }

    /// MLX's affine format, whose scales and biases are of `factor_type`.
    pub fn affine(
        bits: u32,
        group: usize,
        [rows, cols]: [usize; 2],
        factor_type: FloatType,
        [data, scales, biases]: [Bytes; 3],
    ) -> Result<Self, LayoutError> {
        if !(2..=8).contains(&bits) || ![32, 64, 128].contains(&group) || !cols.is_multiple_of(group) {
            return Err(LayoutError(format!("{bits} bits in groups of {group} cannot fill a row of {cols}")));
        }
        check_size("codes", &data, [rows, cols / 8, bits as usize])?;
        check_size("scales", &scales, [rows, cols / group, factor_type.size()])?;
        check_size("biases", &biases, [rows, cols / group, factor_type.size()])?;
        let scheme = Scheme { bits, group, levels: Levels::Affine };
        Ok(Self::new([rows, cols], data, Format::Affine { scheme, factor_type, scales, biases }))
    }

    /// MLX's `mxfp4` and `nvfp4` formats.
    pub fn fp4(kind: Fp4, [rows, cols]: [usize; 2], [data, scales]: [Bytes; 2]) -> Result<Self, LayoutError> {
        let group = kind.scheme().group;
        if !cols.is_multiple_of(group) {
            return Err(LayoutError(format!("groups of {group} cannot fill a row of {cols}")));
        }
        check_size("codes", &data, [rows, cols / 2, 1])?;
        check_size("scales", &scales, [rows, cols / group, 1])?;
        Ok(Self::new([rows, cols], data, Format::Fp4 { kind, scales }))
    }

    /// This quantised matrix cut into as many equal runs of rows as there are `factors`, each run times its own.
    pub fn scaled(self, factors: &[f32]) -> Result<Self, LayoutError> {
        if self.scheme().is_none() || self.row_factors.is_some() {
            return Err(LayoutError("only a quantised matrix takes a scale, and only one".into()));
        }
        if !self.rows.is_multiple_of(factors.len()) {
            return Err(LayoutError(format!(
                "{} scales do not divide its {} rows",
                factors.len(),
                self.rows
            )));
        }
        let factors = RowFactors { values: factors.into(), rows_each: self.rows / factors.len(), skipped: 0 };
        Ok(Self { row_factors: Some(factors), ..self })
    }

    /// A copy of row-major `values`, which fill at least one whole row.
    pub fn from_f32(values: &[f32], cols: usize) -> Self {
        assert!(!values.is_empty() && values.len().is_multiple_of(cols), "no whole rows of {cols}");
        let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self::new([values.len() / cols, cols], data.into(), Format::Float(FloatType::F32))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    /// `None` for a matrix of floats.
    pub fn scheme(&self) -> Option<Scheme> {
        match &self.format {
            Format::Float(_) => None,
            Format::Blocks(kind) => Some(kind.scheme()),
            Format::Affine { scheme, .. } => Some(*scheme),
            Format::Fp4 { kind, .. } => Some(kind.scheme()),
        }
    }

    /// Whether f16 holds every scale and bias exactly.
    pub fn has_f16_factors(&self) -> bool {
        use BlockType::{Iq4Nl, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0};
        matches!(self.format, Format::Blocks(Q4_0 | Q4_1 | Q5_0 | Q5_1 | Q8_0 | Iq4Nl))
            && self.row_factors.is_none()
    }

    /// The row-major bytes of a matrix of floats.
    pub fn as_floats(&self) -> Option<(FloatType, &[u8])> {
        match self.format {
            Format::Float(kind) => Some((kind, &self.data)),
            _ => None,
        }
    }

    /// The bytes of a matrix of GGUF blocks, without the factors of [`Weights::scaled`].
    pub fn as_blocks(&self) -> Option<(BlockType, &[u8])> {
        match self.format {
            Format::Blocks(kind) => Some((kind, &self.data)),
            _ => None,
        }
    }

    /// Whether the stored values are multiplied by anything more.
    pub fn has_row_factors(&self) -> bool {
        self.row_factors.is_some()
    }

    /// The stored size in bytes.
    pub fn size(&self) -> usize {
        self.streams().map(|bytes| bytes.len()).sum()
    }

    /// Some of the rows, without copying. `rows` is not empty.
    pub fn slice_rows(&self, rows: Range<usize>) -> Self {
        let cut = |bytes: &Bytes| {
            let stride = bytes.len() / self.rows;
            bytes.slice(rows.start * stride..rows.end * stride).expect("the rows are inside the matrix")
        };
        let mut format = self.format.clone();
        match &mut format {
            Format::Affine { scales, biases, .. } => (*scales, *biases) = (cut(scales), cut(biases)),
            Format::Fp4 { scales, .. } => *scales = cut(scales),
            Format::Float(_) | Format::Blocks(_) => {}
        }
        let mut row_factors = self.row_factors.clone();
        if let Some(factors) = &mut row_factors {
            factors.skipped += rows.start;
        }
        Self { rows: rows.len(), cols: self.cols, data: cut(&self.data), format, row_factors }
    }

    /// Unpacks a row of a matrix that has a [`Weights::scheme`].
    pub fn unpack_row(&self, row: usize, out: &mut QuantizedRow) {
        match &self.format {
            Format::Float(_) => panic!("a matrix of floats has no codes"),
            Format::Blocks(kind) => {
                out.resize(self.cols, kind.scheme());
                kind.unpack_row(self.row_of(&self.data, row), out);
            }
            Format::Affine { scheme, factor_type, scales, biases } => {
                out.resize(self.cols, *scheme);
                unpack_bit_stream(self.row_of(&self.data, row), scheme.bits as usize, &mut out.codes);
                factor_type.decode(self.row_of(scales, row), &mut out.scales);
                factor_type.decode(self.row_of(biases, row), &mut out.biases);
            }
            Format::Fp4 { kind, scales } => {
                out.resize(self.cols, kind.scheme());
                unpack_bit_stream(self.row_of(&self.data, row), 4, &mut out.codes);
                for (scale, &byte) in out.scales.iter_mut().zip(self.row_of(scales, row)) {
                    *scale = kind.scale(byte);
                }
                out.biases.fill(0.0);
            }
        }
        if let Some(RowFactors { values, rows_each, skipped }) = &self.row_factors {
            let factor = values[(skipped + row) / rows_each];
            for value in out.scales.iter_mut().chain(&mut out.biases) {
                *value *= factor;
            }
        }
    }

    /// Decodes as many rows as `out` holds, starting at row `first`.
    pub fn decode_rows(&self, first: usize, out: &mut [f32]) {
        let rows = (first..).zip(out.chunks_exact_mut(self.cols));
        if let Some(scheme) = self.scheme() {
            let mut unpacked = QuantizedRow::default();
            for (row, out) in rows {
                self.unpack_row(row, &mut unpacked);
                unpacked.dequantize(scheme, out);
            }
        } else if let Format::Float(kind) = self.format {
            rows.for_each(|(row, out)| kind.decode(self.row_of(&self.data, row), out));
        }
    }

    pub fn to_f32(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.rows * self.cols];
        self.decode_rows(0, &mut values);
        values
    }

    /// This matrix rounded to Q8_0, on all cores.
    pub fn to_8_bits(&self) -> Self {
        self.quantize(BlockType::Q8_0, quantize::q8_0)
    }

    /// This matrix rounded to Q4_0, on all cores.
    pub fn to_4_bits(&self) -> Self {
        self.quantize(BlockType::Q4_0, quantize::q4_0)
    }

    /// Takes the mapped bytes out of resident memory. Call it on rows that have been copied, so that
    /// the file and the copy never count together.
    pub fn release(&self) {
        self.streams().for_each(Bytes::release);
    }

    fn quantize(&self, kind: BlockType, quantize_row: fn(&[f32], &mut [u8])) -> Self {
        const VALUES_A_STRIP: usize = 1 << 20;
        let blocks = self.cols.div_ceil(kind.values());
        let stride = blocks * kind.size();
        let strip = VALUES_A_STRIP.div_ceil(self.cols);
        let mut data = vec![0; self.rows * stride];
        in_parallel((0..).step_by(strip).zip(data.chunks_mut(strip * stride)).collect(), |(start, out)| {
            let mut values = vec![0.0; blocks * kind.values()];
            let source = self.slice_rows(start..start + out.len() / stride);
            for (row, out) in out.chunks_exact_mut(stride).enumerate() {
                source.decode_rows(row, &mut values[..self.cols]);
                quantize_row(&values, out);
            }
            source.release();
        });
        Self::new([self.rows, self.cols], data.into(), Format::Blocks(kind))
    }

    fn streams(&self) -> impl Iterator<Item = &Bytes> {
        let factors = match &self.format {
            Format::Affine { scales, biases, .. } => [Some(scales), Some(biases)],
            Format::Fp4 { scales, .. } => [Some(scales), None],
            Format::Float(_) | Format::Blocks(_) => [None, None],
        };
        std::iter::once(&self.data).chain(factors.into_iter().flatten())
    }

    fn row_of<'a>(&self, bytes: &'a Bytes, row: usize) -> &'a [u8] {
        let stride = bytes.len() / self.rows;
        &bytes[row * stride..][..stride]
    }
}

fn check_size(what: &str, bytes: &Bytes, factors: [usize; 3]) -> Result<(), LayoutError> {
    match factors.into_iter().try_fold(1, usize::checked_mul) {
        Some(0) => Err(LayoutError("it is empty".into())),
        Some(size) if size == bytes.len() => Ok(()),
        _ => Err(LayoutError(format!("its {what} take {} bytes, which does not fit its shape", bytes.len()))),
    }
}

fn unpack_bit_stream(bytes: &[u8], bits: usize, codes: &mut [u8]) {
    // Eight codes always fill a whole number of bytes.
    for (bytes, codes) in bytes.chunks_exact(bits).zip(codes.as_chunks_mut::<8>().0) {
        let word = bytes.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte));
        *codes = std::array::from_fn(|at| ((word >> (at * bits)) & ((1 << bits) - 1)) as u8);
    }
}
