//! The devices that wgpu can reach.

use std::sync::LazyLock;

use crate::memory::memory_bytes;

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
    pub(crate) raw: wgpu::Adapter,
}

/// Every adapter, best first.
pub fn adapters() -> Vec<Adapter> {
    // One for the process, since some drivers do not survive being unloaded.
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        wgpu::Instance::new(
            wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env(),
        )
    });
    let found = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
    let mut adapters: Vec<_> = found.into_iter().map(Adapter::new).collect();
    adapters.sort_by_key(|adapter| rank(adapter.kind, adapter.raw.get_info().backend, adapter.memory_bytes));
    adapters
}

/// Lower is better. DirectX comes after Vulkan, since without DXC it has neither subgroups nor f16.
pub(crate) fn rank(kind: AdapterKind, api: wgpu::Backend, memory_bytes: Option<u64>) -> impl Ord {
    (kind, api == wgpu::Backend::Dx12, std::cmp::Reverse(memory_bytes))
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
        Self { name: info.name, api, kind, memory_bytes: memory_bytes(&raw, kind), raw }
    }
}
