//! The kernels, and how each one's source is put together from `shaders`.

use crate::weight::Format;

/// The workgroup of the kernels that give a thread to each value.
pub(crate) const COLUMNS: usize = 64;

/// What all kernels of a device have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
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
    Attend { head_dim: usize, teams: usize },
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
    Route,
    Tiled { format: Format },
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
            Self::Attend { head_dim, teams } => {
                constant("CHUNKS", head_dim / 4) + &constant("TEAMS", teams) + cache + shader!("attend")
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
            Self::Route => shader!("route").into(),
            Self::Tiled { format } => {
                let is_half = dialect.half_tiles && format.is_quantized();
                let tile = if is_half {
                    "enable f16;\nalias TileFloat = f16;\n"
                } else {
                    "alias TileFloat = f32;\n"
                };
                [tile, &product(format, None), shader!("tiled")].concat()
            }
            Self::Vector { format, up, rows, threads } => {
                product(format, up) + &constant("ROWS", rows) + &sum(threads) + shader!("vector")
            }
        };
        own + &constant("COLUMNS", COLUMNS) + shader!("common")
    }
}

fn constant(name: &str, value: usize) -> String {
    format!("const {name} = {value}u;\n")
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
