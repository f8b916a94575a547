//! Which safetensors files of a folder hold its model.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use super::folder::settings;
use crate::error::Result;

const WHOLE: &str = "model.safetensors";

/// Their paths within the folder. Where files are missing, these are the ones to ask for.
pub(super) fn find(folder: &Path) -> Result<BTreeSet<String>> {
    let index = settings(folder, "model.safetensors.index.json")?;
    let listed = index.json["weight_map"].as_object().into_iter().flatten();
    let listed: BTreeSet<String> = listed.filter_map(|(_, shard)| shard.as_str()).map(String::from).collect();
    for shard in &listed {
        if !Path::new(shard).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(index.error(format!("the shard {shard} is outside the model's folder")));
        }
    }

    // Converters copy the index of their input beside other files. Like transformers, prefer a single file to it.
    let is_there = |shard: &String| folder.join(shard).exists();
    let is_index_whole = !listed.is_empty() && listed.iter().all(is_there);
    let has_whole = folder.join(WHOLE).exists();
    if is_index_whole && (!has_whole || listed.contains(WHOLE)) {
        return Ok(listed);
    }
    if has_whole {
        return Ok([WHOLE.into()].into());
    }
    let (mut complete, mut partial): (Vec<_>, Vec<_>) =
        numbered_sets(folder).into_iter().partition(|set| set.iter().all(is_there));
    Ok(match complete.len() {
        1 => complete.remove(0),
        0 if !listed.is_empty() => listed,
        0 => partial.pop().unwrap_or_else(|| [WHOLE.into()].into()),
        _ => return Err(index.error("it does not say which of the folder's sets of shards is the model")),
    })
}

/// For each `name-00001-of-00003.safetensors` and its like, all the names of its set.
fn numbered_sets(folder: &Path) -> Vec<BTreeSet<String>> {
    const MAX_SHARDS: usize = 1024;
    let mut sets = BTreeMap::new();
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let Some(stem) = name.strip_suffix(".safetensors").filter(|stem| !stem.starts_with('.')) else {
            continue;
        };
        if let [total, "of", number, prefix] = stem.rsplitn(4, '-').collect::<Vec<_>>()[..]
            && let Ok(count @ 1..=MAX_SHARDS) = total.parse()
        {
            let width = number.len();
            let shard = |number| format!("{prefix}-{number:0width$}-of-{total}.safetensors");
            sets.entry(shard(1)).or_insert_with(|| (1..=count).map(shard).collect());
        }
    }
    sets.into_values().collect()
}
