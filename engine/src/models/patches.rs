//! A picture as square patches.

use bezel_media::Pixels;

/// A patch's column and row.
pub(super) type Place = [usize; 2];

/// The places of a picture's patches, with those of each `pool` × `pool` square together.
///
/// An encoder's patches all see each other, so their order is free. In this one, what is pooled into
/// a token is a run of rows. The squares, and the patches in each, are in row-major order.
pub(super) fn places(picture: &Pixels, patch: usize, pool: usize) -> Vec<Place> {
    let [across, down] = [picture.width(), picture.height()].map(|side| side as usize / (patch * pool));
    let place =
        |square: usize, at: usize| [square % across * pool + at % pool, square / across * pool + at / pool];
    (0..across * down).flat_map(|square| (0..pool * pool).map(move |at| place(square, at))).collect()
}

/// Each patch as one row, by row, column and channel. `level` is given a value from 0 to 1 and its channel.
pub(super) fn pixels(
    picture: &Pixels,
    patch: usize,
    places: &[Place],
    level: impl Fn(f32, usize) -> f32,
) -> Vec<f32> {
    let (rgb, width) = (picture.rgb(), picture.width() as usize);
    let mut values = Vec::with_capacity(places.len() * patch * patch * 3);
    for [x, y] in places {
        for row in y * patch..(y + 1) * patch {
            let line = &rgb[(row * width + x * patch) * 3..][..patch * 3];
            values.extend(line.iter().enumerate().map(|(at, &byte)| level(f32::from(byte) / 255.0, at % 3)));
        }
    }
    values
}

/// A convolution's kernels, stored as `[outputs, channels, taps]`, with the channels last as in a patch.
pub(super) fn channels_last(kernels: &[f32], channels: usize, taps: usize) -> Vec<f32> {
    let reorder = |kernel: &'_ [f32]| {
        (0..taps * channels).map(|at| kernel[at % channels * taps + at / channels]).collect::<Vec<_>>()
    };
    kernels.chunks(channels * taps).flat_map(reorder).collect()
}
