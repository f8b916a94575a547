//! Compiles kernels with RADV, Mesa's driver for AMD, which under `RADV_FORCE_FAMILY` needs no GPU.

#![allow(unsafe_code)]

use std::collections::HashMap;
use std::error::Error;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::dispatch::{MAX_BINDINGS, MAX_IMMEDIATES};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Nothing of it is ever destroyed: the process ends with its one test.
pub(super) struct Radv {
    device: ash::Device,
    executables: executables::Device,
    layout: vk::PipelineLayout,
    _entry: ash::Entry,
}

pub(super) struct Compiled {
    /// By RADV's names, such as "Spilled VGPRs".
    pub statistics: HashMap<String, u64>,
    pub assembly: String,
}

impl Radv {
    pub fn open() -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [executables::NAME.as_ptr()];
        let mut feature = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
            .pipeline_executable_info(true);
        let device = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut feature);
        let binding = |binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..MAX_BINDINGS as u32).map(binding).collect();
        let immediates = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(4 * MAX_IMMEDIATES as u32)];
        // SAFETY: each handle is made from the one before, and each description outlives its call.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let adapter = *instance.enumerate_physical_devices()?.first().ok_or("RADV has no device")?;
            let device = instance.create_device(adapter, &device, None)?;
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&set, None)?];
            let layout =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&immediates);
            let layout = device.create_pipeline_layout(&layout, None)?;
            Ok(Self {
                executables: executables::Device::new(&instance, &device),
                device,
                layout,
                _entry: entry,
            })
        }
    }

    pub fn compile(&self, wgsl: &str) -> Result<Compiled> {
        let code = spirv(wgsl)?;
        let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
            | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        // SAFETY: the code has been validated, and uses no binding or immediate that the layout lacks.
        let pipeline = unsafe {
            let module =
                self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let pipeline =
                vk::ComputePipelineCreateInfo::default().flags(flags).stage(stage).layout(self.layout);
            self.device
                .create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None)
                .map_err(|it| it.1)?[0]
        };
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        Ok(Compiled { statistics: self.statistics(&executable)?, assembly: self.assembly(&executable)? })
    }

    fn statistics(&self, executable: &vk::PipelineExecutableInfoKHR) -> Result<HashMap<String, u64>> {
        let mut statistics = HashMap::new();
        // SAFETY: the pipeline was made to keep its statistics, and all of RADV's are integers.
        unsafe {
            for statistic in self.executables.get_pipeline_executable_statistics(executable)? {
                statistics.insert(statistic.name_as_c_str()?.to_str()?.to_owned(), statistic.value.u64);
            }
        }
        Ok(statistics)
    }

    fn assembly(&self, executable: &vk::PipelineExecutableInfoKHR) -> Result<String> {
        // SAFETY: the pipeline was made to keep these. This gives their names and sizes.
        let mut forms =
            unsafe { self.executables.get_pipeline_executable_internal_representations(executable)? };
        let form =
            forms.iter_mut().find(|form| form.name_as_c_str() == Ok(c"Assembly")).ok_or("no assembly")?;
        let mut text = vec![0_u8; form.data_size];
        form.p_data = text.as_mut_ptr().cast();
        let fill = self.executables.fp().get_pipeline_executable_internal_representations_khr;
        // SAFETY: the one form that has a buffer has one of the size that the driver asked for.
        unsafe {
            fill(self.device.handle(), executable, &mut (forms.len() as u32), forms.as_mut_ptr()).result()?
        };
        Ok(String::from_utf8(text)?)
    }
}

/// As wgpu translates a kernel that has no run-time checks.
fn spirv(wgsl: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 6),
        bounds_check_policies: Default::default(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}
