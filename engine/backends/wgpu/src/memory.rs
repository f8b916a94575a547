//! The size of a device's memory, which wgpu leaves to each graphics API.

#![allow(unsafe_code)]

use crate::AdapterKind;

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub total: u64,
    /// What other programs leave to this one. Its own use is not taken off, as a model that is being
    /// replaced may not have been freed yet.
    pub free: Option<u64>,
}

#[cfg(target_vendor = "apple")]
pub(crate) fn memory(adapter: &wgpu::Adapter, _: AdapterKind) -> Option<Memory> {
    use objc2_metal::MTLDevice;
    // SAFETY: the handle is only asked a question.
    let metal = unsafe { adapter.as_hal::<wgpu::hal::api::Metal>() }?;
    Some(Memory { total: metal.raw_device().recommendedMaxWorkingSetSize(), free: None })
}

#[cfg(not(target_vendor = "apple"))]
pub(crate) fn memory(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<Memory> {
    #[cfg(windows)]
    if let Some(memory) = from_directx(adapter, kind) {
        return Some(memory);
    }
    from_vulkan(adapter, kind)
}

#[cfg(not(target_vendor = "apple"))]
fn from_vulkan(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<Memory> {
    use ash::vk;
    // SAFETY: the handle is only asked questions.
    let vulkan = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
    let (instance, device) = (vulkan.shared_instance(), vulkan.raw_physical_device());
    let capabilities = vulkan.physical_device_capabilities();
    // SAFETY: `adapter` keeps the instance and the device alive.
    let memory = unsafe { instance.raw_instance().get_physical_device_memory_properties(device) };

    let version = instance.instance_api_version().min(capabilities.properties().api_version);
    let has_budgets =
        version >= vk::API_VERSION_1_1 && capabilities.supports_extension(ash::ext::memory_budget::NAME);
    let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    if has_budgets {
        let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budgets);
        // SAFETY: as above, and both have the version and the extension that this call needs.
        unsafe { instance.raw_instance().get_physical_device_memory_properties2(device, &mut properties) };
    }

    let heaps = memory.memory_heaps_as_slice().iter().zip(budgets.heap_budget);
    let (total, free) = if kind == AdapterKind::Discrete {
        let own = heaps.filter(|(heap, _)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        own.map(|(heap, budget)| (heap.size, budget)).max()?
    } else {
        heaps.fold((0, 0), |(total, free), (heap, budget)| (total + heap.size, free + budget))
    };
    Some(Memory { total, free: has_budgets.then_some(free) })
}

#[cfg(windows)]
fn from_directx(adapter: &wgpu::Adapter, kind: AdapterKind) -> Option<Memory> {
    // SAFETY: the handle is only asked questions.
    let directx = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>() }?;
    // SAFETY: `adapter` keeps the handle alive.
    let description = unsafe { directx.as_raw().GetDesc1() }.ok()?;
    let shared = if kind == AdapterKind::Discrete { 0 } else { description.SharedSystemMemory };
    // The default group is the local one.
    let free = directx.raw_adapter().query_video_memory_info(Default::default()).ok().map(|info| info.Budget);
    Some(Memory { total: (description.DedicatedVideoMemory + shared) as u64, free })
}
