//! `bezel-cli bench`

use std::io::{self, Write};
use std::num::NonZeroUsize;

use anyhow::Result;
use bezel_engine::{Cancel, Engine, Workload};
use clap::Args;
use serde_json::json;
use sysinfo::{ProcessesToUpdate, System};

use crate::first_token::FirstToken;
use crate::load::{Load, placement_json};
use crate::progress::Progress;

#[derive(Args)]
pub struct Bench {
    /// How many random tokens to read
    #[arg(long, value_name = "N", default_value_t = 512)]
    prompt_tokens: usize,
    /// How many tokens to write
    #[arg(long, value_name = "N", default_value_t = 64)]
    gen_tokens: usize,
    /// How many tokens of context come before each
    #[arg(long, value_name = "N", default_value_t = 0)]
    depth: usize,
    /// How many sequences write at once; the decode speed is their total
    #[arg(long, value_name = "N", default_value_t = 1)]
    sequences: usize,
    /// How many runs to take the medians of
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: NonZeroUsize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    first_token: FirstToken,
    #[command(flatten)]
    load: Load,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        if let Some(report) = self.first_token.report(&self.load, self.json)? {
            return Ok(writeln!(io::stdout(), "{report}")?);
        }
        let (engine, load_time) = self.load.engine()?;
        let mut workload = Workload::new(self.prompt_tokens, self.gen_tokens);
        (workload.depth, workload.sequences) = (self.depth, self.sequences);
        let [prefill, decode] = measure(&engine, workload, self.repeat.get())?;
        let (load_ms, peak_mb) =
            (load_time.as_secs_f64() * 1e3, peak_resident_bytes() as f64 / f64::from(1 << 20));
        let report = if self.json {
            let backend = engine.info().device.backend;
            json!({
                "prefill_tok_s": prefill, "decode_tok_s": decode, "load_ms": load_ms, "peak_rss_mb": peak_mb,
                "backend": backend, "placement": placement_json(&engine),
            })
            .to_string()
        } else {
            format!(
                "prefill {prefill:>9.1} tokens/s\ndecode  {decode:>9.1} tokens/s\n\
                 load    {load_ms:>9.0} ms\nmemory  {peak_mb:>9.0} MB at most"
            )
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }
}

/// The median speeds of prefill and decode.
pub fn measure(engine: &Engine, workload: Workload, runs: usize) -> Result<[f64; 2]> {
    let progress = Progress::new();
    // The first steps compile a GPU's pipelines and fault the weights in.
    engine.benchmark(Workload::new(workload.prompt_tokens.min(64), 1), &Cancel::new())?;
    let mut speeds = Vec::new();
    for run in 0..runs {
        progress.show("Measuring", run as f32 / runs as f32);
        speeds.push(engine.benchmark(workload, &Cancel::new())?);
    }
    Ok([median(speeds.iter().map(|speed| speed.prefill)), median(speeds.iter().map(|speed| speed.decode))])
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// Linux keeps the peak. Elsewhere this is what is resident now, with the model and its cache.
fn peak_resident_bytes() -> u64 {
    let peak = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kilobytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(kilobytes.parse::<u64>().ok()? << 10)
    };
    let now = || {
        let (mut system, pid) = (System::new(), sysinfo::get_current_pid().ok()?);
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
        Some(system.process(pid)?.memory())
    };
    peak().or_else(now).unwrap_or(0)
}
