//! Finding repos on the hub by words.

use std::cmp::Reverse;
use std::collections::HashSet;

use bezel_engine::Cancel;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::listing::architecture;
use super::{Client, escape};
use crate::library::error::Result;
use crate::library::gguf_name::names_gemma_4;
use crate::library::reference::Reference;

const QUERY: &str = "sort=downloads&limit=100&expand=config&expand=gguf&expand=downloads&expand=gated";
const MAX_RESULTS: usize = 30;

/// A repo that a search found.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Repo {
    /// `owner/name`.
    pub name: String,
    /// In the last month.
    pub downloads: u64,
    /// Its terms must be accepted on the hub first.
    pub gated: bool,
}

impl Client {
    /// The most downloaded first, without those that the hub's own description rules out.
    pub fn search(&self, words: &str, cancel: &Cancel) -> Result<Vec<Repo>> {
        let mut searches = vec![words.to_owned()];
        // Other families would fill the first page for a word such as "coder".
        if !words.to_lowercase().contains("gemma") {
            searches.push(format!("gemma {words}"));
        }
        let mut repos = Vec::new();
        for words in searches {
            let url = format!("{}/api/models?search={}&{QUERY}", self.network.endpoint, escape(&words));
            repos.extend(self.page::<Vec<Value>>(&url, cancel)?.0.iter().filter_map(runnable));
        }
        let mut seen = HashSet::new();
        repos.retain(|repo| seen.insert(repo.name.clone()));
        repos.sort_by_key(|repo| Reverse(repo.downloads));
        repos.truncate(MAX_RESULTS);
        Ok(repos)
    }
}

fn runnable(info: &Value) -> Option<Repo> {
    let name = Reference::from_name(info["id"].as_str()?)?.repo;
    let is_known = |kind: &str| kind.starts_with("gemma4") || kind == "idefics3";
    // Of a repo's GGUF files the hub describes one, which may be a projector or a drafter.
    let may_hold_more = info["gguf"].is_object() && names_gemma_4(&name);
    let has_foreign_quantization = info["config"]["quantization_config"]["quant_method"].is_string();
    let may_run = may_hold_more || (architecture(info).is_none_or(is_known) && !has_foreign_quantization);
    may_run.then(|| Repo {
        name,
        downloads: info["downloads"].as_u64().unwrap_or(0),
        gated: info["gated"].is_string(),
    })
}
