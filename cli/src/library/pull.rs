//! `bezel-cli pull`

use std::io::{self, Write};

use anyhow::Result;
use bezel_core::library::{Choice, Offer, spell_size};
use bezel_engine::Cancel;

use super::table;

#[derive(clap::Args)]
pub struct Pull {
    /// A name from `models`, owner/name[@revision][:quantisation], or an address on Hugging Face
    model: String,
    /// List the repo's quantisations instead
    #[arg(long, group = "instead")]
    list: bool,
    /// Replace a downloaded model with the hub's newest revision
    #[arg(long, group = "instead")]
    update: bool,
    /// Check every file of a downloaded model, and fetch the bad ones again
    #[arg(long, group = "instead")]
    repair: bool,
}

impl Pull {
    pub fn run(self) -> Result<()> {
        let library = super::open()?;
        if self.list {
            return list(&library.look_up(&self.model, &Cancel::new())?);
        }
        let path = super::with_progress(|show| {
            if self.update {
                library.update(&self.model, &Cancel::new(), show)
            } else if self.repair {
                library.repair(&self.model, &Cancel::new(), show)
            } else {
                library.pull(&self.model, &Cancel::new(), show)
            }
        })?;
        if let Some(problem) =
            library.models()?.into_iter().find(|model| model.path == path).and_then(|it| it.problem)
        {
            eprintln!("warning: it is downloaded, but will not run: {problem}");
        }
        Ok(writeln!(io::stdout(), "{}", path.display())?)
    }
}

fn list(offer: &Offer) -> Result<()> {
    if let Some(caution) = &offer.caution {
        eprintln!("warning: {caution}");
    }
    let row = |choice: &Choice| {
        let notes = [(choice.preferred, "the default"), (choice.text_only, "text only")];
        let notes: Vec<_> = notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
        [choice.name.clone(), spell_size(choice.download_bytes), table::fit(choice.fit), notes.join(", ")]
    };
    Ok(table::print(["NAME", "SIZE", "MEMORY", ""], offer.choices.iter().map(row))?)
}
