//! Puts an embedder on a device.

use bezel_backend::Backend;
use bezel_cpu::Cpu;

use super::{Device, threads, wgpu};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Result};
use crate::models::modernbert::{Config, ModernBert};
use crate::models::{Loader, Quantization};
use crate::{BackendChoice, LoadOptions};

/// From texts' tokens to their vectors.
pub(crate) type Embed = Box<dyn Fn(&[Vec<u32>]) -> Result<Vec<Vec<f32>>>>;

/// `auto` is the CPU, since a GPU's memory has been promised to the model that answers.
pub(crate) fn load_embedder(
    checkpoint: &Checkpoint,
    config: &Config,
    quantization: Quantization,
    options: &LoadOptions,
) -> Result<(Embed, Device)> {
    let precision = quantization.precision();
    let (backend, name, embed) = match options.backend {
        BackendChoice::Auto | BackendChoice::Cpu => {
            let cpu = Cpu::with_threads(precision, threads::choose(options));
            (BackendChoice::Cpu, cpu.description(), load_on(cpu, checkpoint, config, quantization)?)
        }
        BackendChoice::Wgpu => {
            let (gpu, name) = wgpu::open_named(options, precision)?;
            (BackendChoice::Wgpu, name, load_on(gpu, checkpoint, config, quantization)?)
        }
        #[cfg(feature = "mlx")]
        BackendChoice::Mlx => {
            let mlx = bezel_mlx::Mlx::open(precision)?;
            (BackendChoice::Mlx, mlx.description().into(), load_on(mlx, checkpoint, config, quantization)?)
        }
        #[cfg(not(feature = "mlx"))]
        BackendChoice::Mlx => return Err(Error::Device("this build of Bezel has no mlx backend".into())),
    };
    let reason = if options.backend == BackendChoice::Auto { "the processor" } else { "chosen by you" };
    Ok((embed, Device { backend, name, reason: reason.into() }))
}

fn load_on<B: Backend>(
    backend: B,
    checkpoint: &Checkpoint,
    config: &Config,
    quantization: Quantization,
) -> Result<Embed, Error> {
    let model =
        ModernBert::load(&Loader::new(&backend, &checkpoint.tensors, quantization, &|_| Ok(())), config)?;
    Ok(Box::new(move |texts| model.embed(&backend, texts)))
}
