//! Pipelines and bind groups, each made on first use and then kept.

use std::collections::HashMap;

use super::{Buffer, Monitor};
use crate::dispatch::{Dispatch, MAX_BINDINGS};
use crate::kernel::{Dialect, Kernel};

pub(super) struct Programs {
    device: wgpu::Device,
    monitor: Monitor,
    dialect: Dialect,
    programs: HashMap<Kernel, Program>,
}

struct Program {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    /// By the ids of their buffers.
    bind_groups: HashMap<[u64; MAX_BINDINGS], wgpu::BindGroup>,
}

impl Programs {
    pub fn new(device: wgpu::Device, monitor: Monitor, dialect: Dialect) -> Self {
        Self { device, monitor, dialect, programs: HashMap::new() }
    }

    /// The pipeline of `dispatch`, and a bind group of `buffers` for it.
    pub fn get(
        &mut self,
        dispatch: &Dispatch,
        buffers: &[&Buffer],
    ) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let program = self.programs.entry(dispatch.kernel).or_insert_with(|| {
            self.monitor.count().pipelines += 1;
            Program::new(&self.device, dispatch, self.dialect)
        });
        let ids = std::array::from_fn(|at| buffers.get(at).map_or(0, |buffer| buffer.id));
        let bind_group = program.bind_groups.entry(ids).or_insert_with(|| {
            self.monitor.count().bind_groups += 1;
            let entries = (0..).zip(buffers);
            let entries: Vec<_> = entries
                .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.binding() })
                .collect();
            let descriptor =
                wgpu::BindGroupDescriptor { label: None, layout: &program.layout, entries: &entries };
            self.device.create_bind_group(&descriptor)
        });
        (program.pipeline.clone(), bind_group.clone())
    }

    /// Drops the bind groups that hold any of these buffers.
    pub fn forget(&mut self, mut buffers: Vec<u64>) {
        if buffers.is_empty() {
            return;
        }
        buffers.sort_unstable();
        for program in self.programs.values_mut() {
            program.bind_groups.retain(|ids, _| ids.iter().all(|id| buffers.binary_search(id).is_err()));
        }
    }
}

impl Program {
    fn new(device: &wgpu::Device, dispatch: &Dispatch, dialect: Dialect) -> Self {
        let entry = |(binding, read_only)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> =
            (0..).zip(dispatch.bindings.iter().map(|binding| !binding.is_written)).map(entry).collect();
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: size_of_val(dispatch.immediates()) as u32,
        });
        let name = format!("{:?}", dispatch.kernel);
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&name),
            layout: Some(&pipeline_layout),
            module: &compile(device, dispatch.kernel, dialect),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: dialect.is_checked,
            },
            cache: None,
        });
        Self { layout, pipeline, bind_groups: HashMap::new() }
    }
}

#[allow(unsafe_code)]
fn compile(device: &wgpu::Device, kernel: Kernel, dialect: Dialect) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(kernel.source(dialect).into());
    let checks = wgpu::ShaderRuntimeChecks::all(dialect.is_checked);
    // SAFETY: the kernels are our own. Their loops are counted and their divisors are sizes, none of
    // which is zero. Their indices follow from shapes that each operation asserts, and the only ones
    // that come from data are experts' numbers, which `route.wgsl` keeps in range even among NaNs.
    unsafe {
        device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: None, source }, checks)
    }
}
