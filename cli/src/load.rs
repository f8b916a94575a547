//! The flags that say which model to load, and how.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use bezel_core::Home;
use bezel_engine::{BackendChoice, Cancel, Draft, Engine, LoadOptions, Quantize};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::library;
use crate::progress::Progress;

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Load {
    /// A checkpoint folder, a .gguf file, or a hub repo id or name from `models` (downloaded if absent)
    /// [default: the one last used, or the only one on disk]
    #[arg(long, short, value_name = "M")]
    pub model: Option<String>,
    /// A named backend is used or the command fails; only auto falls back
    #[arg(long, value_enum, default_value_t = BackendFlag::Auto)]
    backend: BackendFlag,
    /// Which GPU wgpu takes: part of a name that `doctor` lists
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    tuning: Tuning,
}

#[derive(Args)]
pub struct Tuning {
    /// What becomes of weights that are stored as floats
    #[arg(long, value_enum, default_value_t = QuantizeFlag::Auto)]
    quantize: QuantizeFlag,
    /// With a GPU: how many layers go on it, and the CPU takes the rest [default: what fits]
    #[arg(long, value_name = "N")]
    gpu_layers: Option<usize>,
    /// With a GPU: keep a mixture's experts on the CPU [default: those that do not fit]
    #[arg(long)]
    cpu_experts: bool,
    /// The most tokens in a conversation [default: what fits in memory]
    #[arg(long, value_name = "N")]
    context: Option<usize>,
    /// How many tokens of a prompt are read at a time
    #[arg(long, value_name = "N")]
    prefill_chunk: Option<usize>,
    /// Speculative decoding: an assistant checkpoint, `lookup` for repeats in the prompt, or `off`
    #[arg(long, value_name = "M|lookup|off", default_value = "off")]
    draft: String,
    /// Keep nothing on disk: neither weights quantised at load, nor a long conversation's cache
    #[arg(long)]
    no_cache: bool,
    /// For the CPU [default: one for each core that helps]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

/// For a command that has no other model.
#[derive(Args)]
#[command(next_help_heading = "Embedder")]
pub struct EmbedderLoad {
    /// Auto is the CPU
    #[arg(long, value_enum, default_value_t = BackendFlag::Auto)]
    backend: BackendFlag,
    /// Any but none is 8 bits
    #[arg(long, value_enum, default_value_t = QuantizeFlag::Auto)]
    quantize: QuantizeFlag,
    /// For the CPU [default: one for each core that helps]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Keep no index on disk
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendFlag {
    Auto,
    Cpu,
    Wgpu,
    Mlx,
}

#[derive(Clone, Copy, ValueEnum)]
enum QuantizeFlag {
    /// 8 bits, or 4 to fit
    Auto,
    /// The stored weights, with f32 activations
    None,
    #[value(name = "8")]
    Bits8,
    #[value(name = "4")]
    Bits4,
}

impl From<BackendFlag> for BackendChoice {
    fn from(flag: BackendFlag) -> Self {
        match flag {
            BackendFlag::Auto => Self::Auto,
            BackendFlag::Cpu => Self::Cpu,
            BackendFlag::Wgpu => Self::Wgpu,
            BackendFlag::Mlx => Self::Mlx,
        }
    }
}

impl From<QuantizeFlag> for Quantize {
    fn from(flag: QuantizeFlag) -> Self {
        match flag {
            QuantizeFlag::Auto => Self::Auto,
            QuantizeFlag::None => Self::None,
            QuantizeFlag::Bits8 => Self::Bits8,
            QuantizeFlag::Bits4 => Self::Bits4,
        }
    }
}

impl EmbedderLoad {
    pub fn options(&self) -> LoadOptions {
        let mut options = LoadOptions::default();
        (options.backend, options.quantize, options.threads) =
            (self.backend.into(), self.quantize.into(), self.threads);
        options
    }
}

impl Load {
    /// The engine, and how long it took to load, any download left out.
    pub fn engine(&self) -> Result<(Engine, Duration)> {
        let options = self.options()?;
        self.engine_at(&self.path()?, &options)
    }

    pub fn options(&self) -> Result<LoadOptions> {
        let mut options = self.tuning.options()?;
        options.adapter = self.adapter.clone();
        options.backend = self.backend.into();
        Ok(options)
    }

    /// For an embedder beside the model, which leaves the GPU to that.
    pub fn embedder_options(&self) -> LoadOptions {
        let Tuning { quantize, threads, no_cache, .. } = self.tuning;
        EmbedderLoad { backend: BackendFlag::Cpu, quantize, threads, no_cache }.options()
    }

    pub fn keeps_nothing(&self) -> bool {
        self.tuning.no_cache
    }

    /// Where the model is, after downloading it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        self.model.as_deref().map_or_else(library::default_model, library::locate)
    }

    pub fn engine_at(&self, path: &Path, options: &LoadOptions) -> Result<(Engine, Duration)> {
        let started = Instant::now();
        let engine = with_progress(path, options)?;
        let load_time = started.elapsed();
        if !self.tuning.no_cache {
            library::mark_used(path);
        }
        let info = engine.info();
        eprintln!("{} on {}: {}", info.name, info.device, info.device.reason);
        if info.placement.is_split() {
            eprintln!("note: it has {}.", info.placement);
        }
        info.notices.iter().for_each(|notice| eprintln!("note: {notice}"));
        Ok((engine, load_time))
    }
}

impl Tuning {
    pub fn options(&self) -> Result<LoadOptions> {
        let mut options = LoadOptions::default();
        options.quantize = self.quantize.into();
        options.gpu_layers = self.gpu_layers;
        options.cpu_experts = self.cpu_experts;
        options.context = self.context;
        options.prefill_chunk = self.prefill_chunk;
        options.threads = self.threads;
        if let (Ok(home), false) = (Home::from_env(), self.no_cache) {
            home.create_private_folders();
            options.cache_dir = Some(home.cache().to_owned());
        }
        options.draft = match self.draft.as_str() {
            "off" => Draft::Off,
            "lookup" => Draft::Lookup,
            assistant => Draft::Assistant(library::locate(assistant)?),
        };
        Ok(options)
    }
}

/// Where the model is, for a JSON report.
pub fn placement_json(engine: &Engine) -> Value {
    let placement = engine.info().placement;
    let mut json = json!({ "gpu_layers": placement.gpu_layers, "cpu_experts": placement.cpu_experts });
    if placement.gpu_expert_layers > 0 {
        json["gpu_expert_layers"] = placement.gpu_expert_layers.into();
    }
    json
}

pub fn with_progress(path: &Path, options: &LoadOptions) -> Result<Engine> {
    let progress = Progress::new();
    Ok(Engine::load_with(path, options, &Cancel::new(), |share| progress.show("Loading", share))?)
}
