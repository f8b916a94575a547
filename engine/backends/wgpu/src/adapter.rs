//! The devices that wgpu can reach.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use crate::memory::{Memory, memory};

/// In the order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterKind {
    Discrete,
    Integrated,
    /// A virtual GPU, or one that does not say.
    Other,
    /// A renderer on the CPU, which is far slower than the CPU backend.
    Software,
}

/// One device, through one graphics API.
#[derive(Debug, Clone)]
pub struct Adapter {
    pub name: String,
    pub api: &'static str,
    pub kind: AdapterKind,
    /// What the device can hold, where its driver tells.
    pub memory_bytes: Option<u64>,
    /// What other programs left of that when it was listed, where its driver tells.
    pub free_bytes: Option<u64>,
    /// The driver's name and version.
    pub driver: String,
    /// The PCI ids of its vendor and model, which are the same through every API. Metal gives none.
    pub card: Option<(u32, u32)>,
    pub(crate) raw: wgpu::Adapter,
}

/// Every adapter, best first.
pub fn adapters() -> Vec<Adapter> {
    // One for the process, since some drivers do not survive being unloaded.
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        if let Ok(program) = std::env::current_exe() {
            descriptor.backend_options.dx12.shader_compiler = directx_compiler(&program);
        }
        wgpu::Instance::new(
            wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env(),
        )
    });
    let found = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
    let mut adapters: Vec<_> = found.into_iter().map(Adapter::new).collect();
    adapters.sort_by_key(|adapter| {
        (
            rank(adapter.kind, adapter.raw.get_info().backend, adapter.memory_bytes),
            Reverse(adapter.free_bytes),
        )
    });
    adapters
}

/// Keeps the first of the adapters that are one card, as Windows lists each for Vulkan and for DirectX.
pub fn one_for_each_card(adapters: Vec<Adapter>) -> Vec<Adapter> {
    let mut cards: Vec<Adapter> = Vec::new();
    for adapter in adapters {
        if adapter.card.is_none() || cards.iter().all(|known| known.card != adapter.card) {
            cards.push(adapter);
        }
    }
    cards
}

/// The DXC that is packaged beside `program`, or else whichever compiler wgpu finds.
pub(crate) fn directx_compiler(program: &Path) -> wgpu::Dx12Compiler {
    let dxc = program.with_file_name("dxcompiler.dll");
    match dxc.to_str().filter(|_| dxc.is_file()) {
        Some(path) => wgpu::Dx12Compiler::DynamicDxc { dxc_path: path.into() },
        None => wgpu::Dx12Compiler::Auto,
    }
}

/// Lower is better. DirectX comes after Vulkan, since without DXC it has neither subgroups nor f16.
pub(crate) fn rank(kind: AdapterKind, api: wgpu::Backend, memory_bytes: Option<u64>) -> impl Ord + use<> {
    (kind, api == wgpu::Backend::Dx12, Reverse(memory_bytes))
}

impl Adapter {
    fn new(raw: wgpu::Adapter) -> Self {
        let info = raw.get_info();
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
        };
        let api = match info.backend {
            wgpu::Backend::Vulkan => "Vulkan",
            wgpu::Backend::Metal => "Metal",
            wgpu::Backend::Dx12 => "DirectX 12",
            other => other.to_str(),
        };
        let memory = memory(&raw, kind);
        Self {
            name: info.name,
            api,
            kind,
            memory_bytes: memory.map(|Memory { total, .. }| total),
            free_bytes: memory.and_then(|Memory { free, .. }| free),
            driver: format!("{} {}", info.driver, info.driver_info),
            card: (info.device != 0).then_some((info.vendor, info.device)),
            raw,
        }
    }
}
