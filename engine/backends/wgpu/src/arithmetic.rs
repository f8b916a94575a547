//! The ways to multiply many rows with quantised weights, and which of them an adapter has.

use bezel_backend::Precision;
use wgpu::{CooperativeScalarType, Features};

use crate::{Adapter, AdapterKind, Options};

/// The subgroups that share a tile in `tiled_matrices.wgsl`.
const SUBGROUPS_A_TILE: usize = 4;

/// Fastest first. All but the last round the activations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arithmetic {
    /// Cooperative matrices of f16, with f32 sums.
    Matrices,
    /// Packed dot products of int8, as on the CPU.
    Int8,
    Floats,
}

/// How an adapter's cooperative matrices are used.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MatrixShape {
    /// The side of a matrix.
    pub size: usize,
    /// Of a workgroup, which has enough subgroups whatever size the driver gives them.
    pub threads: usize,
}

impl Arithmetic {
    /// What `options` come to on `adapter`, or `None` if they name what it cannot do.
    pub(crate) fn choose(adapter: &Adapter, precision: Precision, options: Options) -> Option<Self> {
        if options.plain_kernels || precision == Precision::Exact {
            return Some(Self::Floats);
        }
        match options.arithmetic {
            Some(Self::Matrices) => MatrixShape::of(adapter).map(|_| Self::Matrices),
            Some(named) => Some(named),
            None => Some(Self::accelerated(adapter)[0]),
        }
    }

    /// Those that `adapter` has hardware for, fastest first. A software adapter only imitates them.
    pub(crate) fn accelerated(adapter: &Adapter) -> Vec<Self> {
        let is_real = adapter.kind != AdapterKind::Software;
        let mut all = Vec::new();
        if is_real && MatrixShape::of(adapter).is_some() {
            all.push(Self::Matrices);
        }
        if is_real && accelerates_dot_products(&adapter.raw) {
            all.push(Self::Int8);
        }
        all.push(Self::Floats);
        all
    }

    pub(crate) fn features(self) -> Features {
        match self {
            Self::Matrices => {
                Features::EXPERIMENTAL_COOPERATIVE_MATRIX | Features::SUBGROUP | Features::SHADER_F16
            }
            Self::Int8 | Self::Floats => Features::empty(),
        }
    }

    #[allow(unsafe_code)]
    pub(crate) fn experiments(self) -> wgpu::ExperimentalFeatures {
        if self != Self::Matrices {
            return wgpu::ExperimentalFeatures::disabled();
        }
        // SAFETY: one kernel of our own uses them, in a shape that the adapter lists, on workgroup
        // memory and with whole subgroups.
        unsafe { wgpu::ExperimentalFeatures::enabled() }
    }
}

impl MatrixShape {
    pub fn of(adapter: &Adapter) -> Option<Self> {
        let threads = (SUBGROUPS_A_TILE * adapter.raw.get_info().subgroup_max_size as usize).max(64);
        if !adapter.raw.features().contains(Arithmetic::Matrices.features())
            || threads > 256
            || !enables_matrices(&adapter.raw)
        {
            return None;
        }
        let listed = adapter.raw.cooperative_matrix_properties();
        let is_listed = |size: &u32| {
            listed.iter().any(|shape| {
                [shape.m_size, shape.n_size, shape.k_size] == [*size; 3]
                    && shape.ab_type == CooperativeScalarType::F16
                    && shape.cr_type == CooperativeScalarType::F32
            })
        };
        [16, 8].into_iter().find(is_listed).map(|size| Self { size: size as usize, threads })
    }
}

#[cfg(target_vendor = "apple")]
fn enables_matrices(_: &wgpu::Adapter) -> bool {
    true
}

/// A driver may list shapes and yet not have the feature. wgpu looks only at the list, and then panics at opening.
#[cfg(not(target_vendor = "apple"))]
#[allow(unsafe_code)]
fn enables_matrices(adapter: &wgpu::Adapter) -> bool {
    use ash::vk;
    // SAFETY: the handle is only asked questions.
    let Some(vulkan) = (unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }) else { return true };
    let instance = vulkan.shared_instance();
    if instance.instance_api_version() < vk::API_VERSION_1_1 {
        return false;
    }
    let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default();
    let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut matrices);
    // SAFETY: `adapter` keeps both handles alive. This is asked only of a driver that has the extension.
    unsafe {
        instance.raw_instance().get_physical_device_features2(vulkan.raw_physical_device(), &mut features)
    };
    matrices.cooperative_matrix == vk::TRUE
}

/// Apple's GPUs have no such instruction.
#[cfg(target_vendor = "apple")]
fn accelerates_dot_products(_: &wgpu::Adapter) -> bool {
    false
}

/// wgpu imitates the instruction where it is missing, which is slower than floats. Only Vulkan tells.
#[cfg(not(target_vendor = "apple"))]
#[allow(unsafe_code)]
fn accelerates_dot_products(adapter: &wgpu::Adapter) -> bool {
    use ash::vk;
    // SAFETY: the handle is only asked questions.
    let Some(vulkan) = (unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }) else { return false };
    let (instance, device) = (vulkan.shared_instance(), vulkan.physical_device_capabilities());
    let is_known = device.properties().api_version >= vk::API_VERSION_1_3
        || device.supports_extension(ash::khr::shader_integer_dot_product::NAME);
    if !is_known || instance.instance_api_version() < vk::API_VERSION_1_1 {
        return false;
    }
    let mut dot = vk::PhysicalDeviceShaderIntegerDotProductProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut dot);
    // SAFETY: `adapter` keeps both handles alive, and the driver knows the call and the structure.
    unsafe {
        instance.raw_instance().get_physical_device_properties2(vulkan.raw_physical_device(), &mut properties)
    };
    dot.integer_dot_product4x8_bit_packed_signed_accelerated == vk::TRUE
}
