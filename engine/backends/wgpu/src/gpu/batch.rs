//! The dispatches of one submission.

use crate::dispatch::Immediates;
use crate::kernel::Kernel;

pub(super) struct Command {
    pub kernel: Kernel,
    pub pipeline: wgpu::ComputePipeline,
    pub bind_group: wgpu::BindGroup,
    pub immediates: Immediates,
    pub workgroups: [u32; 3],
}

#[derive(Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    /// The commands' tables, one after another.
    pub tables: Vec<u32>,
    /// In multiplications.
    pub work: usize,
}

impl Batch {
    /// Records all commands as one pass.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        if self.commands.is_empty() {
            return;
        }
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        for command in &self.commands {
            command.encode(&mut pass);
        }
    }
}

impl Command {
    pub fn encode(&self, pass: &mut wgpu::ComputePass) {
        let [x, y, z] = self.workgroups;
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.set_immediates(0, bytemuck::cast_slice(self.immediates.words()));
        pass.dispatch_workgroups(x, y, z);
    }
}
