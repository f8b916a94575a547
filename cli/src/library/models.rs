//! `bezel-cli models`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use bezel_core::library::{CatalogueEntry, Condition, Download, DownloadState, Model, Source, spell_size};
use serde_json::json;

use super::{hub, progress, table};

#[derive(clap::Args)]
pub struct Models {
    /// Also list the models in this folder, or this GGUF file, from now on
    #[arg(long, value_name = "FOLDER")]
    add: Option<PathBuf>,
    /// Stop listing an added folder; nothing in it is deleted
    #[arg(long, value_name = "FOLDER")]
    forget: Option<PathBuf>,
    /// Put later and unfinished downloads in this folder; `default` is the Hugging Face cache
    #[arg(long, value_name = "FOLDER")]
    download_to: Option<PathBuf>,
    /// Ask this server in place of the hub from now on, unless HF_ENDPOINT is set; `none` stops that
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    /// Go through this HTTP or SOCKS proxy from now on, unless HTTPS_PROXY is set; `none` stops that
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// List the repos on the hub with these words in their names instead
    #[arg(long, value_name = "WORDS", num_args = 1.., conflicts_with = "check_updates")]
    search: Vec<String>,
    /// List the downloaded models of which the hub has a newer revision instead
    #[arg(long)]
    check_updates: bool,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

impl Models {
    pub fn run(self) -> Result<()> {
        let library = super::open()?;
        if let Some(folder) = &self.add {
            library.add_folder(folder)?;
        }
        if let Some(folder) = &self.forget {
            library.forget_folder(folder)?;
        }
        if let Some(folder) = self.download_to.as_deref() {
            library.set_download_folder(Some(folder).filter(|folder| folder.as_os_str() != "default"))?;
        }
        if let Some(address) = self.mirror.as_deref() {
            library.set_mirror(Some(address).filter(|&address| address != "none"))?;
            if library.connection()?.mirror_is_overridden {
                eprintln!("note: HF_ENDPOINT is set here, and wins.");
            }
        }
        if let Some(address) = self.proxy.as_deref() {
            library.set_proxy(Some(address).filter(|&address| address != "none"))?;
            if library.connection()?.proxy_is_overridden {
                eprintln!("note: a proxy variable is set here, and wins.");
            }
        }
        if !self.search.is_empty() {
            return hub::search(&library, &self.search.join(" "), self.json);
        }
        if self.check_updates {
            return hub::check_for_updates(&library, self.json);
        }

        let (models, downloads, catalogue) = (library.models()?, library.downloads()?, library.catalogue());
        let (embedders, embedder) = (library.embedders()?, library.embedder_entry());
        if self.json {
            let all = json!({
                "models": models, "downloads": downloads, "catalogue": catalogue,
                "embedders": embedders, "embedder": embedder,
            });
            return Ok(writeln!(io::stdout(), "{all:#}")?);
        }
        let (usable, broken): (Vec<_>, Vec<_>) =
            models.into_iter().partition(|model| model.problem.is_none());
        table::print(
            ["ON THIS MACHINE", "SIZE", "WEIGHTS", "INPUT", "MEMORY", "FROM"],
            usable.into_iter().map(model),
        )?;
        table::print(["UNUSABLE", "WHY"], broken.into_iter().map(unusable))?;
        table::print(["PARTIAL", "ARRIVED", ""], downloads.into_iter().map(download))?;
        let drafters: Vec<_> = catalogue.iter().filter_map(|entry| entry.drafter.clone()).collect();
        table::print(
            ["CATALOGUE", "MODEL", "SIZE", "INPUT", "LICENCE", "MEMORY"],
            catalogue.into_iter().map(entry),
        )?;
        table::print(
            ["DRAFTERS", "MODEL", "SIZE"],
            drafters.into_iter().map(|it| [it.id, it.title, spell_size(it.download_bytes)]),
        )?;
        let offered = [embedder.id, embedder.title, spell_size(embedder.download_bytes)];
        let on_disk = embedders
            .into_iter()
            .map(|it| [it.name, it.problem.unwrap_or("on this machine".into()), spell_size(it.file_bytes)]);
        table::print(["EMBEDDERS", "MODEL", "SIZE"], [offered].into_iter().chain(on_disk))?;
        let storage = library.storage()?;
        let state = if storage.is_available { "" } else { ", which is not available" };
        Ok(writeln!(
            io::stdout(),
            "`bezel-cli pull NAME` downloads to {}{state}",
            storage.download_folder.display()
        )?)
    }
}

fn model(model: Model) -> [String; 6] {
    let source = match model.source {
        Source::Bezel => "Bezel",
        Source::HuggingFace => "Hugging Face cache",
        Source::LmStudio => "LM Studio",
        Source::Jan => "Jan",
        Source::Ollama => "Ollama",
        _ => "your folder",
    };
    let input = if model.drafter { "a drafter".to_owned() } else { table::input(model.sees, model.hears) };
    [
        model.name,
        spell_size(model.file_bytes),
        model.quantization,
        input,
        table::fit(model.fit),
        source.to_owned(),
    ]
}

fn unusable(model: Model) -> [String; 2] {
    let problem = model.problem.unwrap_or_default();
    let why = match model.condition {
        Condition::Damaged => format!(
            "damaged: {}. `pull --repair` mends it, and `rm` frees {}",
            problem.trim_end_matches('.'),
            spell_size(model.file_bytes)
        ),
        Condition::Unavailable => format!("unavailable: {problem}"),
        _ => problem,
    };
    [model.name, why]
}

fn download(download: Download) -> [String; 3] {
    let advice = match &download.state {
        DownloadState::Elsewhere => "downloading now",
        DownloadState::Failed { problem } => &problem.message,
        _ => "`pull` resumes it, `rm` deletes it",
    };
    [download.name.clone(), progress::amount(&download), advice.to_owned()]
}

fn entry(entry: CatalogueEntry) -> [String; 6] {
    let fit = table::fit(entry.fit) + if entry.recommended { ", recommended" } else { "" };
    let (size, input) = (spell_size(entry.download_bytes), table::input(entry.sees, entry.hears));
    [entry.id, entry.title, size, input, entry.licence, fit]
}
