//! The kernels, and how each one's source is put together from `shaders`.

use std::fmt;

use crate::arithmetic::{Arithmetic, MatrixShape};
use crate::weight::Format;

/// The workgroup of the kernels that give a thread to each value.
pub(crate) const COLUMNS: usize = 64;

/// What all kernels of a device have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    /// Of the tiles of quantised weights.
    pub arithmetic: Arithmetic,
    pub matrices: Option<MatrixShape>,
    pub subgroups: bool,
    /// Decoded weights are f16 in workgroup memory.
    pub half_tiles: bool,
    pub half_cache: bool,
    /// With wgpu's checks of indices, loops and divisors.
    pub is_checked: bool,
}

/// One compiled variant of the shader of the same name, which explains its fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    Attend { head_dim: usize, teams: usize, slices: usize },
    Convolution,
    CopyCache,
    Elementwise,
    Gather,
    Heads,
    ListChoices,
    LocalAttention { reach: usize },
    MeanRows,
    Merge,
    Mix,
    Norm { threads: usize },
    ReadCache,
    Reshape,
    RoundF16,
    RoundInt8,
    Route,
    Shortlist,
    Stream,
    SumParts,
    Tiled { arithmetic: Arithmetic, format: Format, rows: usize },
    Vector { format: Format, up: Option<Format>, rows: usize, threads: usize },
}

macro_rules! shader {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),+)
    };
}

impl Kernel {
    pub fn source(self, dialect: Dialect) -> String {
        let cache =
            if dialect.half_cache { shader!("cache", "cache_f16") } else { shader!("cache", "cache_f32") };
        let sum = |threads| {
            let sum =
                if dialect.subgroups { shader!("sum", "sum_subgroups") } else { shader!("sum", "sum_plain") };
            constant("THREADS", threads) + sum
        };
        let own = match self {
            Self::Attend { head_dim, teams, slices } => {
                constant("CHUNKS", head_dim / 4)
                    + &constant("TEAMS", teams)
                    + &constant("SLICES", slices)
                    + cache
                    + shader!("attend")
            }
            Self::Convolution => shader!("convolution").into(),
            Self::CopyCache => [cache, shader!("copy_cache")].concat(),
            Self::Elementwise => shader!("elementwise").into(),
            Self::Gather => shader!("gather").into(),
            Self::Heads => sum(COLUMNS) + cache + shader!("heads"),
            Self::ListChoices => shader!("list_choices").into(),
            Self::LocalAttention { reach } => constant("REACH", reach) + shader!("local_attention"),
            Self::MeanRows => shader!("mean_rows").into(),
            Self::Merge => shader!("merge").into(),
            Self::Mix => shader!("mix").into(),
            Self::Norm { threads } => sum(threads) + shader!("norm"),
            Self::ReadCache => [cache, shader!("read_cache")].concat(),
            Self::Reshape => shader!("reshape").into(),
            Self::RoundF16 => shader!("round", "round_f16").into(),
            Self::RoundInt8 => shader!("round", "round_int8").into(),
            Self::Route => shader!("route").into(),
            Self::Shortlist => shader!("shortlist").into(),
            Self::Stream => shader!("stream").into(),
            Self::SumParts => shader!("sum_parts").into(),
            Self::Tiled { arithmetic, format, rows } => {
                tiled(arithmetic, format, dialect)
                    + &product(format, None)
                    + &constant("ROWS", rows)
                    + shader!("tile")
            }
            Self::Vector { format, up, rows, threads } => {
                product(format, up) + &constant("ROWS", rows) + &sum(threads) + shader!("vector")
            }
        };
        own + &constant("COLUMNS", COLUMNS) + shader!("common")
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = match *self {
            Self::Attend { head_dim, teams, .. } => {
                format!("attend, heads of {head_dim}, {} queries", 4 * teams)
            }
            Self::LocalAttention { .. } => "local attention".into(),
            Self::Norm { threads } => format!("norm, {threads} threads"),
            Self::Tiled { arithmetic, format, rows } => {
                format!("tiled {arithmetic:?}, {format}, {rows} rows")
            }
            Self::Vector { format, up, rows, threads } => {
                let gated = if up.is_some() { "gated " } else { "" };
                let rows = if rows > 1 { format!(", {rows} rows") } else { String::new() };
                format!("{gated}vector, {format}{rows}, {threads} threads")
            }
            _ => format!("{self:?}"),
        };
        f.write_str(&text.to_lowercase())
    }
}

fn constant(name: &str, value: usize) -> String {
    format!("const {name} = {value}u;\n")
}

fn tiled(arithmetic: Arithmetic, format: Format, dialect: Dialect) -> String {
    match arithmetic {
        Arithmetic::Matrices => {
            let MatrixShape { size, threads } = dialect.matrices.expect("the device has matrices");
            let matrix = format!("coop_mat{size}x{size}");
            format!(
                "enable f16;\nenable wgpu_cooperative_matrix;\n\
                 alias Left = {matrix}<f16, A>;\nalias Right = {matrix}<f16, B>;\nalias Sum = {matrix}<f32, C>;\n"
            ) + &constant("SIZE", size)
                + &constant("THREADS", threads)
                + shader!("tiled_matrices")
        }
        Arithmetic::Int8 => {
            let runs = if format.group_shift() == 1 { 2 } else { 1 };
            constant("RUNS", runs) + shader!("tile_teams", "tiled_int8")
        }
        Arithmetic::Floats => {
            let is_half = dialect.half_tiles && format.is_quantized();
            let float =
                if is_half { "enable f16;\nalias TileFloat = f16;\n" } else { "alias TileFloat = f32;\n" };
            [float, shader!("tile_teams", "tiled_floats")].concat()
        }
    }
}

fn product(first: Format, up: Option<Format>) -> String {
    let second = up.map_or(first.in_wgsl(false), |up| up.in_wgsl(true));
    format!(
        "const FIRST = {};\nconst SECOND = {second};\nconst GATED = {};\n{}",
        first.in_wgsl(false),
        up.is_some(),
        shader!("product", "weights"),
    )
}
