//! The operations, each as dispatches over the spans of its operands.

pub(crate) mod attention;
mod bandwidth;
mod elementwise;
mod experts;
mod heads;
mod neighbours;
mod norm;
mod product;
mod rearrange;
mod shortlist;
pub(crate) mod tiles;

pub(crate) use self::elementwise::Operation;
pub(crate) use self::heads::Heads;
pub use self::heads::Rotation;
pub(crate) use self::norm::PendingNorm;
pub(crate) use self::product::Ending;
use crate::kernel::COLUMNS;

/// The workgroups that give a thread to each value.
fn per_value(rows: usize, cols: usize) -> [usize; 3] {
    [cols.div_ceil(COLUMNS), rows, 1]
}
