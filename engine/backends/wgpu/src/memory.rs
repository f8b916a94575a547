//! The size of a device's memory, which wgpu leaves to each graphics API.

#![allow(unsafe_code)]

use crate::AdapterKind;

#[cfg(target_vendor = "apple")]
pub(crate) fn memory_bytes(adapter: &wgpu::Adapter, _: AdapterKind) -> Option<u64> {
    use objc2_metal::MTLDevice;
    // SAFETY: the handle is only asked a question.
    let metal = unsafe { adapter.as_hal::<wgpu::hal::api::Metal>() }?;
    Some(metal.raw_device().recommendedMaxWorkingSetSize())
}

#[cfg(not(target_vendor = "apple"))]
pub(crate) fn memory_bytes(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<u64> {
    #[cfg(windows)]
    if let Some(bytes) = from_directx(adapter, kind) {
        return Some(bytes);
    }
    from_vulkan(adapter, kind)
}

#[cfg(not(target_vendor = "apple"))]
fn from_vulkan(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<u64> {
    // SAFETY: the handles are only asked a question, and `adapter` keeps both alive.
    let memory = unsafe {
        let vulkan = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        vulkan
            .shared_instance()
            .raw_instance()
            .get_physical_device_memory_properties(vulkan.raw_physical_device())
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    if kind == AdapterKind::Discrete {
        let own = heaps.filter(|heap| heap.flags.contains(ash::vk::MemoryHeapFlags::DEVICE_LOCAL));
        own.map(|heap| heap.size).max()
    } else {
        Some(heaps.map(|heap| heap.size).sum())
    }
}

#[cfg(windows)]
fn from_directx(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<u64> {
    // SAFETY: the handle is only asked a question.
    let description = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>()?.as_raw().GetDesc1() }.ok()?;
    let shared = if kind == AdapterKind::Discrete { 0 } else { description.SharedSystemMemory };
    Some((description.DedicatedVideoMemory + shared) as u64)
}
