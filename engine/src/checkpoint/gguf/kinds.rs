//! GGUF's numbers for the types of tensors and of files.

use bezel_backend::{BlockType, Bytes, FloatType, LayoutError, Weights};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::checkpoint) enum Kind {
    Floats(FloatType),
    Blocks(BlockType),
}

const READABLE: [(u32, &str, Kind); 19] = [
    (0, "F32", Kind::Floats(FloatType::F32)),
    (1, "F16", Kind::Floats(FloatType::F16)),
    (2, "Q4_0", Kind::Blocks(BlockType::Q4_0)),
    (3, "Q4_1", Kind::Blocks(BlockType::Q4_1)),
    (6, "Q5_0", Kind::Blocks(BlockType::Q5_0)),
    (7, "Q5_1", Kind::Blocks(BlockType::Q5_1)),
    (8, "Q8_0", Kind::Blocks(BlockType::Q8_0)),
    (10, "Q2_K", Kind::Blocks(BlockType::Q2K)),
    (11, "Q3_K", Kind::Blocks(BlockType::Q3K)),
    (12, "Q4_K", Kind::Blocks(BlockType::Q4K)),
    (13, "Q5_K", Kind::Blocks(BlockType::Q5K)),
    (14, "Q6_K", Kind::Blocks(BlockType::Q6K)),
    (18, "IQ3_XXS", Kind::Blocks(BlockType::Iq3Xxs)),
    (20, "IQ4_NL", Kind::Blocks(BlockType::Iq4Nl)),
    (21, "IQ3_S", Kind::Blocks(BlockType::Iq3S)),
    (23, "IQ4_XS", Kind::Blocks(BlockType::Iq4Xs)),
    (30, "BF16", Kind::Floats(FloatType::Bf16)),
    (39, "MXFP4", Kind::Blocks(BlockType::Mxfp4)),
    (40, "NVFP4", Kind::Blocks(BlockType::Nvfp4)),
];

#[rustfmt::skip]
const UNREADABLE: [(u32, &str); 17] = [
    (9, "Q8_1"), (15, "Q8_K"), (16, "IQ2_XXS"), (17, "IQ2_XS"), (19, "IQ1_S"), (22, "IQ2_S"), (24, "I8"),
    (25, "I16"), (26, "I32"), (27, "I64"), (28, "F64"), (29, "IQ1_M"), (34, "TQ1_0"), (35, "TQ2_0"),
    (41, "Q1_0"), (42, "Q2_0"), (43, "F8_E4M3"),
];

impl Kind {
    /// The error is the type's name.
    pub fn from_number(number: u32) -> Result<Self, String> {
        let readable = READABLE.iter().find(|(known, ..)| *known == number);
        readable.map(|(.., kind)| *kind).ok_or_else(|| {
            let known = UNREADABLE.iter().find(|(known, _)| *known == number);
            known.map_or_else(|| format!("number {number}"), |(_, name)| (*name).into())
        })
    }

    pub fn name(self) -> &'static str {
        READABLE.iter().find(|(.., kind)| *kind == self).map_or("", |(_, name, _)| name)
    }

    /// `None` if the rows are not whole blocks, or no file could hold them.
    pub fn bytes(self, [rows, cols]: [usize; 2]) -> Option<usize> {
        let (values, size) = match self {
            Self::Floats(kind) => (1, kind.size()),
            Self::Blocks(kind) => (kind.values(), kind.size()),
        };
        cols.is_multiple_of(values).then_some(cols / values)?.checked_mul(size)?.checked_mul(rows)
    }

    pub fn weights(self, shape: [usize; 2], data: Bytes) -> Result<Weights, LayoutError> {
        match self {
            Self::Floats(kind) => Weights::floats(kind, shape, data),
            Self::Blocks(kind) => Weights::blocks(kind, shape, data),
        }
    }
}

/// The name of a `general.file_type` that is a recipe of several types.
pub(super) fn mix_name(file_type: usize) -> Option<&'static str> {
    #[rustfmt::skip]
    const MIXES: [(usize, &str); 14] = [
        (10, "Q2_K"), (11, "Q3_K_S"), (12, "Q3_K_M"), (13, "Q3_K_L"), (14, "Q4_K_S"), (15, "Q4_K_M"),
        (16, "Q5_K_S"), (17, "Q5_K_M"), (21, "Q2_K_S"), (22, "IQ3_XS"), (23, "IQ3_XXS"), (26, "IQ3_S"),
        (27, "IQ3_M"), (38, "MXFP4_MOE"),
    ];
    MIXES.iter().find(|(number, _)| *number == file_type).map(|(_, name)| *name)
}
