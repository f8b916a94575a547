//! `bezel-cli search`

use std::io::{self, BufRead};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use bezel_core::sources::{self, Passage, Query};
use bezel_engine::Cancel;
use clap::Args;
use serde_json::json;

use crate::folders::{EmbedderFlag, hit_json, up_to_date};
use crate::load::EmbedderLoad;
use crate::progress::show;

#[derive(Args)]
pub struct Search {
    /// Without one, each line of standard input is a query
    query: Option<String>,
    /// It is read in place, with its subfolders; repeatable
    #[arg(long, value_name = "DIR", required = true)]
    folder: Vec<PathBuf>,
    /// How many passages to print
    #[arg(long, value_name = "K", default_value_t = 10)]
    top: usize,
    /// Print one line of JSON for each query
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    embedder: EmbedderFlag,
    #[command(flatten)]
    load: EmbedderLoad,
}

impl Search {
    pub fn run(self) -> Result<()> {
        let indexes = crate::folders::open(&self.folder, self.load.no_cache)?;
        let embedder = self.embedder.load(&self.load.options())?;
        up_to_date(&indexes, embedder.as_ref())?;
        let indexes: Vec<_> = indexes.iter().map(AsRef::as_ref).collect();
        let answer = |query: &str| -> Result<()> {
            let hits =
                sources::search(&indexes, &Query::new(query), embedder.as_ref(), self.top, &Cancel::new())?;
            Ok(show(io::stdout(), &self.describe(query, &hits))?)
        };
        if let Some(query) = &self.query {
            return answer(query);
        }
        for (number, line) in (1..).zip(io::stdin().lock().lines()) {
            let line = line.map_err(|error| anyhow!("standard input, line {number}: {error}"))?;
            answer(line.trim_start_matches('\u{feff}'))?;
        }
        Ok(())
    }

    fn describe(&self, query: &str, hits: &[Passage]) -> String {
        if self.json {
            return format!(
                "{}\n",
                json!({ "query": query, "hits": Vec::from_iter(hits.iter().map(hit_json)) })
            );
        }
        if hits.is_empty() {
            return format!("Nothing matches “{query}”.\n");
        }
        (1..).zip(hits).map(|(rank, hit)| format!("[{rank}] {}\n{}\n\n", hit.place(), hit.text)).collect()
    }
}
