//! Functions and sums over vectors and slices.

use std::f32::consts::LOG2_E;

use bezel_backend::Activation;

use super::{Element, Floats, LANES, Simd};

/// Adding this to a small float leaves the nearest integer in its lowest bits.
pub const ROUNDER: f32 = 12_582_912.0;

/// `eˣ` to about two units in the last place, for `x` within ±60. Below that it is zero, and above
/// it stays at e⁶⁰, so that neither softmax nor a sigmoid makes subnormal numbers, which are slow.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::Floats) -> S::Floats {
    const LIMIT: f32 = 60.0;
    const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const POLYNOMIAL: [f32; 6] = [8.290_314e-3, 4.189_793e-2, 0.166_676_36, 0.499_991_5, 0.999_999_7, 1.0];

    let x = x.at_most(simd.splat(LIMIT));
    let biased_rounder = simd.splat(ROUNDER + 127.0);
    let rounded = x.mul_add(simd.splat(LOG2_E), biased_rounder);
    let mut rest = x;
    for part in LN_2_PARTS {
        rest = (rounded - biased_rounder).mul_add(simd.splat(-part), rest);
    }
    let mut power = simd.splat(POLYNOMIAL[0]);
    for &coefficient in &POLYNOMIAL[1..] {
        power = power.mul_add(rest, simd.splat(coefficient));
    }
    (power * rounded.low_bits_as_exponent()).zero_where_less(x, simd.splat(-LIMIT))
}

#[inline(always)]
pub fn activate<S: Simd>(simd: S, activation: Activation, x: S::Floats) -> S::Floats {
    // GELU's `(1 + tanh(u)) / 2` is the sigmoid of `2u`.
    const GELU: f32 = -2.0 * 0.797_884_6;
    let (zero, one) = (simd.splat(0.0), simd.splat(1.0));
    let (numerator, exponent) = match activation {
        Activation::Relu => return x.at_least(zero),
        Activation::Gelu => (x, x * (x * x).mul_add(simd.splat(GELU * 0.044_715), simd.splat(GELU))),
        Activation::Silu => (x, zero - x),
        Activation::Sigmoid => (one, zero - x),
    };
    numerator / (one + exp(simd, exponent))
}

#[inline(always)]
pub fn activate_all<S: Simd>(simd: S, activation: Activation, values: &mut [f32]) {
    let (vectors, rest) = values.as_chunks_mut();
    for vector in vectors {
        *vector = activate(simd, activation, simd.floats(*vector)).to_array();
    }
    if !rest.is_empty() {
        let activated = activate(simd, activation, f32::load_rest(simd, rest)).to_array();
        rest.copy_from_slice(&activated[..rest.len()]);
    }
}

/// The product of each of `left` with each of `right`, which all have one length.
///
/// A product is summed in the same order whatever the size of the tile.
#[inline(always)]
pub fn dots<S: Simd, E: Element, const L: usize, const R: usize>(
    simd: S,
    left: [&[f32]; L],
    right: [&[E]; R],
) -> [[f32; R]; L] {
    let steps = left[0].len() / LANES;
    let (left_vectors, right_vectors) = (vectors(left, steps), vectors(right, steps));
    let mut sums = [[simd.splat(0.0); R]; L];
    for step in 0..steps {
        let mut a = [simd.splat(0.0); L];
        for at in 0..L {
            a[at] = simd.floats(left_vectors[at][step]);
        }
        for (at, vectors) in right_vectors.iter().enumerate() {
            add_products(&mut sums, a, E::load(simd, vectors[step]), at);
        }
    }
    if steps * LANES < left[0].len() {
        let mut a = [simd.splat(0.0); L];
        for at in 0..L {
            a[at] = f32::load_rest(simd, &left[at][steps * LANES..]);
        }
        for (at, values) in right.iter().enumerate() {
            add_products(&mut sums, a, E::load_rest(simd, &values[steps * LANES..]), at);
        }
    }
    let mut totals = [[0.0; R]; L];
    for l in 0..L {
        for r in 0..R {
            totals[l][r] = sums[l][r].sum();
        }
    }
    totals
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    dots(simd, [a], [b])[0][0]
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (vectors, rest) = values.as_chunks();
    let mut sums = f32::load_rest(simd, rest);
    for &vector in vectors {
        sums = sums + simd.floats(vector);
    }
    sums.sum()
}

/// Adds `a · b` to one column of `sums`.
#[inline(always)]
fn add_products<F: Floats, const L: usize, const R: usize>(
    sums: &mut [[F; R]; L],
    a: [F; L],
    b: F,
    column: usize,
) {
    for row in 0..L {
        sums[row][column] = a[row].mul_add(b, sums[row][column]);
    }
}

/// Cutting the rows to one known length takes the bounds checks out of the loop over them.
#[inline(always)]
fn vectors<E, const N: usize>(rows: [&[E]; N], steps: usize) -> [&[[E; LANES]]; N] {
    let mut vectors = [&[][..]; N];
    for at in 0..N {
        vectors[at] = &rows[at].as_chunks().0[..steps];
    }
    vectors
}
