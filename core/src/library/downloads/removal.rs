//! Deleting what Bezel downloaded, and nothing else.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Plan;
use crate::library::Context;
use crate::library::error::Result;
use crate::library::files::{entries, remove_if_present};
use crate::library::ledger::Records;

/// Of a plan whose folder is gone, only the record goes.
pub(super) fn delete(plan: &Plan, context: &Context, records: &mut Records) -> Result<()> {
    let is_there = context.require_folder(&plan.root, records).is_ok();
    records.plans.retain(|other| !other.is(plan));
    if is_there {
        delete_files(plan, records)?;
    }
    records.superseded.extend(plan.former_copies());
    sweep(context, records);
    Ok(())
}

/// Deletes what updates and moves have left behind. What is in use or out of reach is kept for next time.
pub(super) fn sweep(context: &Context, records: &mut Records) {
    for _ in 0..records.superseded.len() {
        let old = records.superseded.remove(0);
        let is_there = old.root == context.cache || !entries(&old.root).is_empty();
        if !is_there || delete_files(&old, records).is_err() {
            records.superseded.push(old);
        } else if let Some(new) =
            records.plans.iter().find(|new| new.finished && new.ref_path() == old.ref_path())
        {
            // Only other programs read the ref.
            let _ = new.name_commit();
        }
    }
}

/// Spares every file that another program fetched, or that another model or snapshot still uses.
fn delete_files(plan: &Plan, records: &mut Records) -> Result<()> {
    let mut needed = HashSet::new();
    for other in records.plans.iter().flat_map(|other| other.former_copies().chain([other.clone()])) {
        needed.extend(other.files.iter().flat_map(|file| [other.blob(file), other.link(file)]));
    }
    // A hard link does not lead to its blob, so the blob's record is all that says whose the link is.
    needed.extend(records.superseded.iter().flat_map(|old| old.files.iter().map(|file| old.blob(file))));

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
        if !is_linked && records.fetched.contains(&blob) {
            remove_if_present(&blob)?;
            records.fetched.remove(&blob);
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
