//! What `bezel-cli models` asks the hub: repos by words, and newer revisions.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use bezel_core::library::{Library, Repo, Source, spell_size};
use bezel_engine::Cancel;
use serde_json::json;

use super::table;

pub fn search(library: &Library, words: &str, as_json: bool) -> Result<()> {
    let repos = library.search(words, &Cancel::new())?;
    if as_json {
        return Ok(writeln!(io::stdout(), "{:#}", json!({ "repos": repos }))?);
    }
    if repos.is_empty() {
        eprintln!("No repo that Bezel can run has those words in its name.");
    }
    let row = |repo: Repo| {
        [repo.name, repo.downloads.to_string(), if repo.gated { "gated" } else { "" }.to_owned()]
    };
    Ok(table::print(["REPO", "DOWNLOADS", ""], repos.into_iter().map(row))?)
}

/// One model that cannot be checked does not keep the others from it.
pub fn check_for_updates(library: &Library, as_json: bool) -> Result<()> {
    let (mut updates, mut failures) = (Vec::new(), 0);
    for model in library.models()?.iter().filter(|model| model.source == Source::Bezel) {
        match library.check_for_update(&model.name, &Cancel::new()) {
            Ok(update) => updates.extend(update),
            Err(error) => {
                eprintln!("warning: {error}");
                failures += 1;
            }
        }
    }
    if as_json {
        writeln!(io::stdout(), "{:#}", json!({ "updates": updates }))?;
    } else if updates.is_empty() && failures == 0 {
        writeln!(io::stdout(), "Every model that Bezel downloaded is up to date.")?;
    } else {
        let advice = || "`pull --update` gets it".to_owned();
        let rows = updates.into_iter().map(|it| [it.name, spell_size(it.download_bytes), advice()]);
        table::print(["NEWER ON THE HUB", "DOWNLOAD", ""], rows)?;
    }
    ensure!(failures == 0, "{failures} of the models could not be checked");
    Ok(())
}
