//! `bezel-cli doctor`: a report of this machine's devices that can be pasted into a bug report.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use bezel_engine::{
    BackendChoice, Cancel, Completion, Device, KernelTime, LoadOptions, Message, Profile, Request, Sampling,
    Workload,
};
use clap::Args;
use sysinfo::{CpuRefreshKind, System};

use crate::load::{self, Tuning};
use crate::{bench, library};

const QUESTION: &str = "Name three things that are blue, and say in a sentence where each can be found.";
const COMPARED_TOKENS: usize = 8;
const WORKLOAD: Workload = Workload::new(128, 16);

/// Two devices that round differently stay well within this, and one that is wrong is far beyond it.
const MOST_PROBABILITY_GAP: f32 = 0.25;

#[derive(Args)]
pub struct Doctor {
    /// The model to try on each device; without it, the devices are only listed
    #[arg(long, short, value_name = "M")]
    model: Option<String>,
    #[command(flatten)]
    tuning: Tuning,
}

struct Trial {
    answer: Completion,
    speeds: [f64; 2],
    notices: Vec<String>,
    /// Of a wgpu device. A failure to get it is no fault of the answers.
    profile: Option<Result<Profile>>,
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let path = self.model.as_deref().map(library::locate).transpose()?;
        let summary = path.as_ref().map(bezel_engine::inspect).transpose()?;
        let mut devices = bezel_engine::devices();
        let out = &mut io::stdout();
        writeln!(out, "Bezel {}\n{}\n\nDevices, best first:", env!("CARGO_PKG_VERSION"), machine())?;
        devices.iter().try_for_each(|device| writeln!(out, "  {device}: {}", device.reason))?;
        let Some((path, model)) = path.zip(summary) else { return Ok(()) };
        writeln!(
            out,
            "\nModel: {}, {}, {:.2} GB",
            model.name,
            model.quantization,
            model.file_bytes as f64 / 1e9
        )?;

        devices.sort_by_key(|device| device.backend != BackendChoice::Cpu);
        let (mut on_cpu, mut faults) = (None, 0);
        for device in &devices {
            writeln!(out, "\n{device}")?;
            match try_on(device, &path, self.tuning.options()?) {
                Ok(trial) => {
                    faults += usize::from(!trial.describe(on_cpu.as_ref(), out)?);
                    match &trial.profile {
                        Some(Ok(profile)) => describe_profile(profile, out)?,
                        Some(Err(error)) => writeln!(out, "  kernels  were not timed: {error}")?,
                        None => {}
                    }
                    on_cpu = on_cpu.or((device.backend == BackendChoice::Cpu).then_some(trial));
                }
                Err(error) => {
                    faults += 1;
                    writeln!(out, "  FAILED: {error}")?;
                }
            }
        }
        ensure!(faults == 0, "{faults} of {} devices failed or disagreed with the CPU", devices.len());
        Ok(())
    }
}

fn machine() -> String {
    let mut system = System::new();
    system.refresh_memory();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let os = System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into());
    let processor = system.cpus().first().map_or("an unknown processor", |cpu| cpu.brand());
    let memory = system.total_memory() as f64 / f64::from(1 << 30);
    format!("{os}, {}\n{processor}, {memory:.0} GB of memory", std::env::consts::ARCH)
}

fn try_on(device: &Device, path: &Path, mut options: LoadOptions) -> Result<Trial> {
    options.backend = device.backend;
    options.adapter = Some(device.name.clone());
    let engine = load::with_progress(path, &options)?;
    let mut request = Request::new(vec![Message::user(QUESTION, [])]);
    request.sampling = Some(Sampling { temperature: 0.0, ..engine.info().sampling });
    request.max_tokens = Some(COMPARED_TOKENS);
    request.logprobs = 20;
    let answer = engine.generate(request, &Cancel::new()).finish()?;
    let (speeds, notices) = (bench::measure(&engine, WORKLOAD, 1)?, engine.info().notices);
    drop(engine);
    let profile = || Ok(bezel_engine::profile(path, &options, WORKLOAD)?);
    Ok(Trial { answer, speeds, notices, profile: (device.backend == BackendChoice::Wgpu).then(profile) })
}

impl Trial {
    /// Gives whether it agrees with the CPU.
    fn describe(&self, on_cpu: Option<&Self>, out: &mut impl Write) -> io::Result<bool> {
        self.notices.iter().try_for_each(|notice| writeln!(out, "  note     {notice}"))?;
        writeln!(out, "  answer   {:?}", self.answer.text)?;
        for (index, stage) in ["prefill", "decode"].into_iter().enumerate() {
            let ratio =
                on_cpu.map(|cpu| format!(", {:.2} times the CPU's", self.speeds[index] / cpu.speeds[index]));
            writeln!(out, "  {stage:<8} {:.1} tokens/s{}", self.speeds[index], ratio.unwrap_or_default())?;
        }
        let Some(cpu) = on_cpu else { return Ok(true) };
        let Gaps { steps, logprob, probability } = Gaps::between(&self.answer, &cpu.answer);
        let agrees = probability <= MOST_PROBABILITY_GAP;
        let verdict = if agrees { "agree with" } else { "DIFFER from" };
        writeln!(
            out,
            "  logits   {verdict} the CPU's: over {steps} steps, at most {logprob:.3} apart in log-probability \
             and {probability:.3} in probability"
        )?;
        Ok(agrees)
    }
}

fn describe_profile(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let [decode, device] = [profile.decode_bandwidth, profile.device_bandwidth].map(|bytes| bytes / 1e9);
    let share = 100.0 * decode / device;
    writeln!(
        out,
        "  memory   decode reads {decode:.2} GB/s of weights, {share:.0}% of the {device:.2} GB/s measured"
    )?;
    let idle = 1e3 * profile.decode_idle.as_secs_f64();
    writeln!(out, "  host     the device waits {idle:.2} ms for each token")?;
    if profile.prefill.is_empty() {
        return writeln!(out, "  kernels  were not timed: the device has no timestamps");
    }
    for (stage, kernels) in [("prefill", &profile.prefill), ("decode", &profile.decode)] {
        let total: f64 = kernels.iter().map(|kernel| kernel.time.as_secs_f64()).sum();
        writeln!(out, "\n  {:>9} {:>5} {:>10}  kernels of {stage}", "ms", "share", "dispatches")?;
        for KernelTime { name, dispatches, time, .. } in kernels {
            let (ms, share) =
                (1e3 * time.as_secs_f64(), 100.0 * time.as_secs_f64() / total.max(f64::MIN_POSITIVE));
            writeln!(out, "  {ms:>9.2} {share:>4.0}% {dispatches:>10}  {name}")?;
        }
    }
    Ok(())
}

/// The largest differences among the CPU's five best ids, for as long as both had the same tokens behind them.
struct Gaps {
    steps: usize,
    logprob: f32,
    probability: f32,
}

impl Gaps {
    fn between(answer: &Completion, on_cpu: &Completion) -> Self {
        let same =
            answer.tokens.iter().zip(&on_cpu.tokens).take_while(|(ours, theirs)| ours == theirs).count();
        let mut gaps = Self { steps: 0, logprob: 0.0, probability: 0.0 };
        for (got, expected) in answer.logprobs.iter().zip(&on_cpu.logprobs).take(same + 1) {
            gaps.steps += 1;
            for &(id, expected) in expected.iter().take(5) {
                // An id that is not listed is at most as likely as the last one that is.
                let got =
                    got.iter().find(|entry| entry.0 == id).or(got.last()).map_or(expected, |entry| entry.1);
                gaps.logprob = gaps.logprob.max((got - expected).abs());
                gaps.probability = gaps.probability.max((got.exp() - expected.exp()).abs());
            }
        }
        gaps
    }
}
