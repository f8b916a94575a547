//! Rewrites stored weights, on the host, in the layouts that MLX reads.

use bezel_backend::{BlockType, Codebook, Levels, QuantizedRow, Scheme, Weights, in_parallel};
use bytemuck::Pod;

/// How many values a thread takes at a time, before it releases their mapped pages.
const VALUES_A_TASK: usize = 1 << 20;

/// Codes of `bits` bits, each of which stands for `scale · code + bias` with the factors of its group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub bits: usize,
    pub group: usize,
}

impl Layout {
    /// The smallest layout that holds `scheme` without loss.
    pub fn of(scheme: Scheme) -> Self {
        // A codebook's values fit in a byte, and MLX has no kernel for 7 bits.
        let takes_a_byte =
            matches!(scheme.levels, Levels::Codebook(_)) || scheme.bits == 7 || scheme.group < 32;
        Self { bits: if takes_a_byte { 8 } else { scheme.bits as usize }, group: scheme.group }
    }

    /// Whether MLX has a product for it.
    pub fn is_native(self) -> bool {
        self.group >= 32
    }
}

/// What a weight that is stored in `scheme` takes on a GPU's fast path, its share of the factors included.
pub fn packed_bits(scheme: Scheme) -> f64 {
    let native = Some(Layout::of(scheme)).filter(|layout| layout.is_native());
    let Layout { bits, group } = native.unwrap_or(Layout::of(BlockType::Q8_0.scheme()));
    bits as f64 + 32.0 / group as f64
}

/// The rows of some matrices, one below the other, each padded with zeros to whole groups.
pub struct Repacked<F> {
    /// A stream of bits, the lowest first.
    pub codes: Vec<u32>,
    pub scales: Vec<F>,
    pub biases: Vec<F>,
}

/// `parts` share a width and `layout`. `round` makes a factor of the stored type.
pub fn repack<F: Pod + Send>(
    parts: &[Weights],
    layout: Layout,
    round: impl Fn(f32) -> F + Sync,
) -> Repacked<F> {
    let rows: usize = parts.iter().map(Weights::rows).sum();
    let groups = parts[0].cols().div_ceil(layout.group);
    let words = groups * layout.group * layout.bits / 32;
    let mut codes = vec![0_u32; rows * words];
    let [mut scales, mut biases] = [(); 2].map(|()| vec![F::zeroed(); rows * groups]);

    let (mut all_codes, mut all_scales, mut all_biases) = (&mut codes[..], &mut scales[..], &mut biases[..]);
    let tasks = strips(parts).map(|strip| {
        let codes = take(&mut all_codes, strip.rows() * words);
        let factors = [&mut all_scales, &mut all_biases].map(|all| take(all, strip.rows() * groups));
        (strip, codes, factors)
    });
    in_parallel(tasks.collect(), |(strip, codes, [scales, biases])| {
        let levels = strip.scheme().map(|scheme| scheme.levels);
        let mut row = QuantizedRow::default();
        for at in 0..strip.rows() {
            strip.unpack_row(at, &mut row);
            if let Some(Levels::Codebook(codebook)) = levels {
                spell_out(codebook, &mut row);
            }
            pack_bits(&row.codes, layout.bits, bytemuck::cast_slice_mut(&mut codes[at * words..][..words]));
            for (out, factors) in [(&mut *scales, &row.scales), (&mut *biases, &row.biases)] {
                out[at * groups..].iter_mut().zip(factors).for_each(|(out, &factor)| *out = round(factor));
            }
        }
        strip.release();
    });
    Repacked { codes, scales, biases }
}

/// The rows of matrices of floats, one below the other. `round` makes a value of the stored type.
pub fn restack<F: Pod + Send>(parts: &[Weights], round: impl Fn(f32) -> F + Sync) -> Vec<F> {
    let mut values = vec![F::zeroed(); parts.iter().map(|part| part.rows() * part.cols()).sum()];
    let mut all = &mut values[..];
    let tasks = strips(parts).map(|strip| (take(&mut all, strip.rows() * strip.cols()), strip));
    in_parallel(tasks.collect(), |(out, strip)| {
        out.iter_mut().zip(strip.to_f32()).for_each(|(out, value)| *out = round(value));
        strip.release();
    });
    values
}

fn strips(parts: &[Weights]) -> impl Iterator<Item = Weights> {
    parts.iter().flat_map(|part| {
        let step = VALUES_A_TASK.div_ceil(part.cols());
        (0..part.rows()).step_by(step).map(move |row| part.slice_rows(row..part.rows().min(row + step)))
    })
}

fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).expect("there is room for every row")
}

/// Replaces each index into the codebook by its value plus 128.
fn spell_out(codebook: Codebook, row: &mut QuantizedRow) {
    let levels = codebook.levels();
    row.codes.iter_mut().for_each(|code| *code = levels[usize::from(*code & 15)].cast_unsigned() ^ 0x80);
    row.biases.iter_mut().zip(&row.scales).for_each(|(bias, scale)| *bias = -128.0 * scale);
}

fn pack_bits(codes: &[u8], bits: usize, out: &mut [u8]) {
    match bits {
        2 => pack::<2>(codes, out),
        3 => pack::<3>(codes, out),
        4 => pack::<4>(codes, out),
        5 => pack::<5>(codes, out),
        6 => pack::<6>(codes, out),
        _ => out.copy_from_slice(codes),
    }
}

/// Eight codes fill `BITS` bytes. Each step closes the gap between neighbouring fields of a word.
fn pack<const BITS: usize>(codes: &[u8], out: &mut [u8]) {
    for (codes, out) in codes.as_chunks::<8>().0.iter().zip(out.as_chunks_mut::<BITS>().0) {
        let mut word = u64::from_le_bytes(*codes);
        for (fields, lower) in [(1, 0x00ff_00ff_00ff_00ff), (2, 0x0000_ffff_0000_ffff), (4, 0xffff_ffff)] {
            word = (word & lower) | ((word & !lower) >> (fields * (8 - BITS)));
        }
        out.copy_from_slice(&word.to_le_bytes()[..BITS]);
    }
}
