//! Finds what `--model` names.

use std::path::PathBuf;

pub fn model(name: &str) -> anyhow::Result<PathBuf> {
    Ok(name.into())
}
