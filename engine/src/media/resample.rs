//! Streaming conversion of mono sound to the models' rate, with no delay and the true length.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _, WindowFunction};

use super::Sound;

const TARGET_RATE: u64 = Sound::RATE as u64;

/// Also the length of the low-pass filter, which is then flat almost up to 8 kHz.
const MIN_BLOCK: usize = 1024;

pub(super) struct Resampler {
    /// Absent when the sound already has the right rate.
    filter: Option<Fft<f32>>,
    source_rate: u64,
    frames_in: u64,
    block: Vec<f32>,
    output: Vec<f32>,
}

impl Resampler {
    pub fn new(source_rate: u32, expected_frames: u64) -> Self {
        let source_rate = u64::from(source_rate);
        let filter = (source_rate != TARGET_RATE).then(|| {
            // An even number of whole periods, so that the delay of half a block is whole on both sides.
            let period = source_rate / gcd(source_rate, TARGET_RATE);
            let block = MIN_BLOCK.next_multiple_of(2 * period as usize);
            let (from, to) = (source_rate as usize, TARGET_RATE as usize);
            Fft::new_custom(from, to, block, 1, 1, WindowFunction::BlackmanHarris2, FixedSync::Both)
                .expect("the rates and the block are positive")
        });
        let slack = filter.as_ref().map_or(0, |filter| 2 * filter.output_frames_max());
        let output = Vec::with_capacity(converted_len(expected_frames, source_rate) + slack);
        Self { filter, source_rate, frames_in: 0, block: Vec::new(), output }
    }

    pub fn extend(&mut self, samples: impl Iterator<Item = f32>) {
        let Some(filter) = &mut self.filter else { return self.output.extend(samples) };
        let block_len = filter.input_frames_next();
        for sample in samples {
            self.frames_in += 1;
            self.block.push(sample);
            if self.block.len() == block_len {
                convert_block(filter, &mut self.block, &mut self.output);
            }
        }
    }

    pub fn finish(mut self) -> Vec<f32> {
        let Some(filter) = &mut self.filter else { return self.output };
        let delay = filter.output_delay();
        let end = delay + converted_len(self.frames_in, self.source_rate);
        while self.output.len() < end {
            convert_block(filter, &mut self.block, &mut self.output);
        }
        self.output.truncate(end);
        self.output.drain(..delay);
        self.output
    }
}

/// Empties `block`, padded with silence if it is short, onto the end of `output`.
fn convert_block(filter: &mut Fft<f32>, block: &mut Vec<f32>, output: &mut Vec<f32>) {
    let (frames_in, frames_out, start) =
        (filter.input_frames_next(), filter.output_frames_next(), output.len());
    block.resize(frames_in, 0.0);
    output.resize(start + frames_out, 0.0);
    let from = InterleavedSlice::new(block, 1, frames_in).expect("one block");
    let mut to = InterleavedSlice::new_mut(&mut output[start..], 1, frames_out).expect("one block");
    filter.process_into_buffer(&from, &mut to, None).expect("both buffers hold one block");
    block.clear();
}

fn converted_len(frames: u64, source_rate: u64) -> usize {
    (frames * TARGET_RATE).div_ceil(source_rate) as usize
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
