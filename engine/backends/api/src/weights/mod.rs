//! Weight matrices as files store them.

mod blocks;
mod bytes;
mod float;
mod quantize;
mod scheme;

use std::ops::Range;

use crate::in_parallel;

pub use blocks::BlockType;
pub use bytes::Bytes;
pub use float::FloatType;
pub use scheme::{CODEBOOK, Levels, QuantizedRow, Scheme};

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
}

impl Weights {
    pub fn floats(kind: FloatType, [rows, cols]: [usize; 2], data: Bytes) -> Result<Self, LayoutError> {
        check_size("values", &data, [rows, cols, kind.size()])?;
        Ok(Self { rows, cols, data, format: Format::Float(kind) })
    }

    /// Each row is padded to a whole number of blocks, which only 32-value types allow.
    pub fn blocks(kind: BlockType, [rows, cols]: [usize; 2], data: Bytes) -> Result<Self, LayoutError> {
        if kind.values() > 32 && !cols.is_multiple_of(kind.values()) {
            return Err(LayoutError(format!("a row of {cols} is no whole number of {kind:?} blocks")));
        }
        check_size("blocks", &data, [rows, cols.div_ceil(kind.values()), kind.size()])?;
        Ok(Self { rows, cols, data, format: Format::Blocks(kind) })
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
        Ok(Self { rows, cols, data, format: Format::Affine { scheme, factor_type, scales, biases } })
    }

    /// A copy of row-major `values`, which fill at least one whole row.
    pub fn from_f32(values: &[f32], cols: usize) -> Self {
        assert!(!values.is_empty() && values.len().is_multiple_of(cols), "no whole rows of {cols}");
        let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { rows: values.len() / cols, cols, data: data.into(), format: Format::Float(FloatType::F32) }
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
        }
    }

    /// The row-major bytes of a matrix of floats.
    pub fn as_floats(&self) -> Option<(FloatType, &[u8])> {
        match self.format {
            Format::Float(kind) => Some((kind, &self.data)),
            _ => None,
        }
    }

    /// The bytes of a matrix of GGUF blocks.
    pub fn as_blocks(&self) -> Option<(BlockType, &[u8])> {
        match self.format {
            Format::Blocks(kind) => Some((kind, &self.data)),
            _ => None,
        }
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
        if let Format::Affine { scales, biases, .. } = &mut format {
            (*scales, *biases) = (cut(scales), cut(biases));
        }
        Self { rows: rows.len(), cols: self.cols, data: cut(&self.data), format }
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
        Self { rows: self.rows, cols: self.cols, data: data.into(), format: Format::Blocks(kind) }
    }

    fn streams(&self) -> impl Iterator<Item = &Bytes> {
        let factors = match &self.format {
            Format::Affine { scales, biases, .. } => Some([scales, biases]),
            _ => None,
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
