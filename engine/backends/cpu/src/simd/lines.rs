//! Lines of sixteen floats, which are two vectors or, with AVX-512, one.

use super::{Element, Floats, LANES, Simd};

pub const LINE: usize = 2 * LANES;

pub type Line<E> = [E; LINE];

pub trait Lines: Copy {
    type Simd: Simd;
    type Vector: Copy;

    fn simd(self) -> Self::Simd;

    fn load<E: Element>(self, line: &Line<E>) -> Self::Vector;

    /// `sum + weight · line`, fused where the processor can.
    fn add_weighted(self, sum: Self::Vector, weight: f32, line: Self::Vector) -> Self::Vector;

    fn store(self, vector: Self::Vector) -> Line<f32>;

    /// For each list of `weights` and each run of lines, the sum in order of each line times its weight.
    #[inline(always)]
    fn weighted_sums<E: Element, const HEIGHT: usize, const WIDTH: usize>(
        self,
        weights: [&[f32]; HEIGHT],
        runs: [&[Line<E>]; WIDTH],
    ) -> [[Self::Vector; WIDTH]; HEIGHT] {
        register_tile(
            weights,
            runs,
            self.load(&[0.0_f32; LINE]),
            #[inline(always)]
            |line| self.load(line),
            #[inline(always)]
            |sum, weight, line| self.add_weighted(sum, weight, line),
        )
    }
}

/// Two i16, the first in the low bits.
#[cfg(target_arch = "x86_64")]
pub type ShortPair = u32;

/// Lines in which each lane is a pair of 16-bit integers. One instruction multiplies both, so they go twice as
/// fast as floats.
#[cfg(target_arch = "x86_64")]
pub trait ShortLines: Lines {
    type Integers: Copy;

    fn load_pairs(self, line: &Line<ShortPair>) -> Self::Integers;

    /// Adds to each lane both products of its pair with `weights`.
    fn add_pairs(self, sum: Self::Integers, weights: ShortPair, line: Self::Integers) -> Self::Integers;

    /// Each lane's sum, times its own of `factors` and times `factor`.
    fn scaled(self, sum: Self::Integers, factors: &Line<f32>, factor: f32) -> Line<f32>;

    /// As [`Lines::weighted_sums`], and exact.
    #[inline(always)]
    fn short_sums<const HEIGHT: usize, const WIDTH: usize>(
        self,
        weights: [&[ShortPair]; HEIGHT],
        runs: [&[Line<ShortPair>]; WIDTH],
    ) -> [[Self::Integers; WIDTH]; HEIGHT] {
        register_tile(
            weights,
            runs,
            self.load_pairs(&[0; LINE]),
            #[inline(always)]
            |line| self.load_pairs(line),
            #[inline(always)]
            |sum, weights, line| self.add_pairs(sum, weights, line),
        )
    }
}

#[inline(always)]
fn register_tile<W: Copy, E, V: Copy, const HEIGHT: usize, const WIDTH: usize>(
    mut weights: [&[W]; HEIGHT],
    mut runs: [&[Line<E>]; WIDTH],
    zero: V,
    load: impl Fn(&Line<E>) -> V,
    add: impl Fn(V, W, V) -> V,
) -> [[V; WIDTH]; HEIGHT] {
    // One known length takes the bounds checks out of the loop.
    let steps = runs[0].len();
    for weights in &mut weights {
        *weights = &weights[..steps];
    }
    for run in &mut runs {
        *run = &run[..steps];
    }
    let mut sums = [[zero; WIDTH]; HEIGHT];
    for step in 0..steps {
        let mut lines = [zero; WIDTH];
        for run in 0..WIDTH {
            lines[run] = load(&runs[run][step]);
        }
        for at in 0..HEIGHT {
            for run in 0..WIDTH {
                sums[at][run] = add(sums[at][run], weights[at][step], lines[run]);
            }
        }
    }
    sums
}

/// A line as two vectors of this instruction set.
#[derive(Clone, Copy)]
pub struct Halves<S>(pub S);

impl<S: Simd> Lines for Halves<S> {
    type Simd = S;
    type Vector = [S::Floats; 2];

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn load<E: Element>(self, line: &Line<E>) -> Self::Vector {
        let [low, high]: [[E; LANES]; 2] = bytemuck::cast(*line);
        [E::load(self.0, low), E::load(self.0, high)]
    }

    #[inline(always)]
    fn add_weighted(self, sum: Self::Vector, weight: f32, line: Self::Vector) -> Self::Vector {
        let weight = self.0.splat(weight);
        [weight.mul_add(line[0], sum[0]), weight.mul_add(line[1], sum[1])]
    }

    #[inline(always)]
    fn store(self, [low, high]: Self::Vector) -> Line<f32> {
        bytemuck::cast([low.to_array(), high.to_array()])
    }
}
