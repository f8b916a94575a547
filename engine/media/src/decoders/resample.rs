//! Streaming conversion of mono sound to the models' rate, with no delay and the true length.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _, WindowFunction};

use super::output::SampleWriter;
use crate::Sound;
use crate::error::Cause;

const TARGET_RATE: u64 = Sound::RATE as u64;

/// Also the length of the low-pass filter, which is then flat almost up to 8 kHz.
const MIN_BLOCK: usize = 1024;

pub(super) struct Resampler {
    /// Absent when the sound already has the right rate.
    filter: Option<Fft<f32>>,
    source_rate: u64,
    frames_in: u64,
    /// Counts the filter's delay too.
    frames_out: usize,
    block: Vec<f32>,
}

impl Resampler {
    pub fn new(source_rate: u32) -> Self {
        let source_rate = u64::from(source_rate);
        let filter = (source_rate != TARGET_RATE).then(|| {
            // An even number of whole periods, so that the delay of half a block is whole on both sides.
            let period = source_rate / gcd(source_rate, TARGET_RATE);
            let block = MIN_BLOCK.next_multiple_of(2 * period as usize);
            let (from, to) = (source_rate as usize, TARGET_RATE as usize);
            Fft::new_custom(from, to, block, 1, 1, WindowFunction::BlackmanHarris2, FixedSync::Both)
                .expect("the rates and the block are positive")
        });
        Self { filter, source_rate, frames_in: 0, frames_out: 0, block: Vec::new() }
    }

    pub fn source_rate(&self) -> u32 {
        self.source_rate as u32
    }

    pub fn convert(
        &mut self,
        samples: impl Iterator<Item = f32>,
        to: &mut SampleWriter,
    ) -> Result<(), Cause> {
        let block_len = self.filter.as_ref().map_or(MIN_BLOCK, Fft::input_frames_next);
        for sample in samples {
            self.frames_in += 1;
            self.block.push(sample);
            if self.block.len() == block_len {
                self.empty_block(to)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, to: &mut SampleWriter) -> Result<(), Cause> {
        while self.frames_out < self.true_output().end {
            self.empty_block(to)?;
        }
        Ok(())
    }

    /// The part of the output that stands for the input so far.
    fn true_output(&self) -> std::ops::Range<usize> {
        let delay = self.filter.as_ref().map_or(0, Fft::output_delay);
        delay..delay + (self.frames_in * TARGET_RATE).div_ceil(self.source_rate) as usize
    }

    fn empty_block(&mut self, to: &mut SampleWriter) -> Result<(), Cause> {
        let wanted = self.true_output();
        let output = match &mut self.filter {
            Some(filter) => filtered(filter, &mut self.block),
            None => self.block.clone(),
        };
        self.block.clear();
        let within = |place: usize| place.saturating_sub(self.frames_out).min(output.len());
        to.write(&output[within(wanted.start)..within(wanted.end)])?;
        self.frames_out += output.len();
        Ok(())
    }
}

/// A short block is padded with silence.
fn filtered(filter: &mut Fft<f32>, block: &mut Vec<f32>) -> Vec<f32> {
    let (frames_in, frames_out) = (filter.input_frames_next(), filter.output_frames_next());
    block.resize(frames_in, 0.0);
    let mut output = vec![0.0; frames_out];
    let from = InterleavedSlice::new(block, 1, frames_in).expect("one block");
    let mut to = InterleavedSlice::new_mut(&mut output, 1, frames_out).expect("one block");
    filter.process_into_buffer(&from, &mut to, None).expect("both buffers hold one block");
    output
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
