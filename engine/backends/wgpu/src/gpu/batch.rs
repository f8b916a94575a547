//! The dispatches of one submission.

use crate::dispatch::Immediates;

pub(super) struct Command {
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
        for Command { pipeline, bind_group, immediates, workgroups: [x, y, z] } in &self.commands {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.set_immediates(0, bytemuck::cast_slice(immediates.words()));
            pass.dispatch_workgroups(*x, *y, *z);
        }
    }
}
