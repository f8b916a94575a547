//! Tables that a model fills: their columns, how each cell is asked for, and the files that they are saved as.

mod columns;
mod doubt;
mod export;
mod proposal;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use self::columns::ColumnSet;
pub use self::columns::{Cell, Column, ColumnKind, as_object, check_columns};
pub use self::doubt::{RIVALS, unsure_properties};
pub use self::export::{Format, Sheet, SheetRow};
pub(crate) use self::proposal::Proposal;
use crate::error::{Error, ErrorCode, Result};
use crate::incoming::Incoming;

pub(crate) const MOST_ROWS: usize = 1000;
/// As many as the engine answers at once. The other rows' files are not touched until their turn.
pub const ROWS_AT_ONCE: usize = 8;
/// A row of cells comes back to its cache for each of them, so the engine must have room to keep it.
pub const ROWS_OF_CELLS_AT_ONCE: usize = 4;

/// The files that these paths stand for, a row each. A folder gives the visible files directly in it.
pub fn files_in(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    let all = paths.iter().flat_map(|path| Incoming::Path(path.as_ref().into()).expand());
    all.filter_map(|one| if let Incoming::Path(path) = one { Some(path) } else { None }).collect()
}

pub(crate) fn check_row_count(count: usize) -> Result<()> {
    let fault = match count {
        0 => "Attach some files first.".to_owned(),
        1..=MOST_ROWS => return Ok(()),
        _ => format!("That is {count} files, and a table takes at most {MOST_ROWS}."),
    };
    Err(Error::new(ErrorCode::Invalid, fault))
}
