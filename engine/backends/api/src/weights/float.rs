use half::f16;
use half::slice::HalfFloatSliceExt;

/// A little-endian floating-point type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatType {
    F32,
    F16,
    Bf16,
}

impl FloatType {
    pub fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    /// Widens `bytes`, which hold exactly `out.len()` values.
    pub fn decode(self, bytes: &[u8], out: &mut [f32]) {
        match self {
            Self::F32 => widen(bytes, out, f32::from_le_bytes),
            Self::Bf16 => widen(bytes, out, |bits| f32::from_bits(u32::from(u16::from_le_bytes(bits)) << 16)),
            Self::F16 => match bytemuck::try_cast_slice::<u8, f16>(bytes) {
                Ok(aligned) => aligned.convert_to_f32_slice(out),
                Err(_) => widen(bytes, out, |bits| f16::from_le_bytes(bits).to_f32()),
            },
        }
    }
}

fn widen<const N: usize>(bytes: &[u8], out: &mut [f32], convert: impl Fn([u8; N]) -> f32) {
    for (value, bits) in out.iter_mut().zip(bytes.as_chunks().0) {
        *value = convert(*bits);
    }
}
