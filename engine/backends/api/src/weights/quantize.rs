//! Rounds a row of floats to Q8_0 or Q4_0 blocks.

use half::f16;

const GROUP: usize = 32;

/// Adding this to a small float leaves the nearest integer in its lowest bits. Unlike `round`, that
/// vectorises on every processor.
const ROUNDER: f32 = 12_582_912.0;

pub(super) fn q8_0(values: &[f32], blocks: &mut [u8]) {
    for (values, block) in values.as_chunks::<GROUP>().0.iter().zip(blocks.as_chunks_mut::<34>().0) {
        let scale = f16::from_f32(extreme(values).abs() / 127.0);
        block[..2].copy_from_slice(&scale.to_le_bytes());
        let levels = levels(values, scale.to_f32(), -127.0, 127.0);
        block[2..].copy_from_slice(&levels.map(|level| (level + ROUNDER).to_bits() as u8));
    }
}

pub(super) fn q4_0(values: &[f32], blocks: &mut [u8]) {
    for (values, block) in values.as_chunks::<GROUP>().0.iter().zip(blocks.as_chunks_mut::<18>().0) {
        // The extreme takes level -8, which is the grid that Google's QAT weights were trained on.
        // A least-squares fit to the chosen levels then lowers the error of all other weights.
        let rough = extreme(values) / -8.0;
        let levels = levels(values, rough, -8.0, 7.0);
        let energy = dot(&levels, &levels);
        let scale = if energy > 0.0 { dot(values, &levels) / energy } else { rough };
        block[..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
        let codes = levels.map(|level| (level + 8.0 + ROUNDER).to_bits() as u8);
        for (at, byte) in block[2..].iter_mut().enumerate() {
            *byte = codes[at] | (codes[at + GROUP / 2] << 4);
        }
    }
}

/// The value of largest magnitude, with its sign. A NaN wins, so that it reaches the scale.
#[inline]
fn extreme(values: &[f32; GROUP]) -> f32 {
    // With the sign rotated to the bottom, floats compare by magnitude as integers.
    let largest = values.iter().map(|value| value.to_bits().rotate_left(1)).fold(0, u32::max);
    f32::from_bits(largest.rotate_right(1))
}

#[inline]
fn levels(values: &[f32; GROUP], scale: f32, min: f32, max: f32) -> [f32; GROUP] {
    let inverse = if scale.is_normal() { 1.0 / scale } else { 0.0 };
    values.map(|value| ((value * inverse).clamp(min, max) + ROUNDER) - ROUNDER)
}

#[inline]
fn dot(a: &[f32; GROUP], b: &[f32; GROUP]) -> f32 {
    let lanes: [f32; 8] =
        std::array::from_fn(|lane| (0..GROUP / 8).map(|run| a[run * 8 + lane] * b[run * 8 + lane]).sum());
    lanes.iter().sum()
}
