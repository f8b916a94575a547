//! Deleting what Bezel downloaded, and nothing else.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Plan;
use crate::library::error::Result;
use crate::library::files::{entries, remove_if_present};
use crate::library::ledger::Records;

/// Spares every file that another program fetched, or that another model or snapshot still uses.
pub(super) fn delete(plan: &Plan, records: &mut Records) -> Result<()> {
    records.plans.retain(|other| other.reference != plan.reference);
    let mut needed = HashSet::new();
    for other in &records.plans {
        needed.extend(other.files.iter().flat_map(|file| [other.blob(file), other.link(file)]));
    }

    for file in &plan.files {
        if records.fetched.contains(&plan.blob(file)) && !needed.contains(&plan.link(file)) {
            remove_if_present(&plan.link(file))?;
        }
    }
    let linked = link_targets(&plan.repo_folder().join("snapshots"));
    for file in &plan.files {
        let blob = plan.blob(file);
        if needed.contains(&blob) {
            continue;
        }
        remove_if_present(&plan.part(file))?;
        let is_linked = blob.canonicalize().is_ok_and(|blob| linked.contains(&blob));
        if !is_linked && records.fetched.remove(&blob) {
            remove_if_present(&blob)?;
        }
    }

    prune(&plan.snapshot());
    if !plan.snapshot().exists()
        && fs::read_to_string(plan.ref_path()).is_ok_and(|commit| commit == plan.commit)
    {
        remove_if_present(&plan.ref_path())?;
    }
    // Another download from this repo may be about to write into one of its folders.
    if records.plans.iter().all(|other| other.repo_folder() != plan.repo_folder()) {
        prune(&plan.repo_folder());
    }
    Ok(())
}

fn link_targets(path: &Path) -> Vec<PathBuf> {
    if path.is_symlink() {
        path.canonicalize().into_iter().collect()
    } else {
        entries(path).iter().flat_map(|entry| link_targets(entry)).collect()
    }
}

/// Removes the empty folders at and under `folder`.
fn prune(folder: &Path) {
    if !folder.is_symlink() {
        entries(folder).iter().for_each(|entry| prune(entry));
        // This fails for a file and for a folder that still holds one, as it should.
        let _ = fs::remove_dir(folder);
    }
}
