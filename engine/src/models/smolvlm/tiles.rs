//! How a picture is cut into the squares that the encoder takes.

use super::Config;
use crate::media::{Filter, Picture};
use crate::prompt::Extent;

impl Config {
    /// The finest grid, across and down, that the budget has room for beside the whole picture.
    /// `None` if there is room for the whole picture alone.
    pub(super) fn grid(&self, picture: &Picture, budget: usize) -> Option<[u32; 2]> {
        let side = self.vision_config.image_size as u32;
        let grid = |tiles: u32| stretched(picture, tiles * side).map(|pixels| pixels.div_ceil(side));
        let fits = |[across, down]: &[u32; 2]| (across * down + 1) as usize * self.tokens_a_tile() <= budget;
        (2..=u32::from(self.image.size.longest_edge) / side).rev().map(grid).find(fits)
    }

    /// As in training, the picture is scaled to a longest edge, and then to whole tiles.
    pub(super) fn tile(&self, picture: &Picture, extent: &Extent) -> Picture {
        let side = self.vision_config.image_size as u32;
        let resized =
            |picture: &Picture, [width, height]: [u32; 2]| picture.resized(width, height, Filter::Lanczos3);
        let Extent::Tile { grid, place } = *extent else {
            let stretched = resized(picture, stretched(picture, self.image.size.longest_edge.into()));
            return resized(&stretched, [side; 2]);
        };
        let stretched = resized(picture, stretched(picture, grid[0].max(grid[1]) * side));
        let tiled = resized(&stretched, grid.map(|tiles| tiles * side));
        match place {
            Some([column, row]) => tiled.square(column * side, row * side, side),
            None => resized(&tiled, [side; 2]),
        }
    }
}

/// The picture's size with this longest edge, and an even other side.
fn stretched(picture: &Picture, longest: u32) -> [u32; 2] {
    let aspect = f64::from(picture.width()) / f64::from(picture.height());
    let even = |side: f64| (side as u32).next_multiple_of(2).max(1);
    if aspect >= 1.0 {
        [longest, even(f64::from(longest) / aspect)]
    } else {
        [even(f64::from(longest) * aspect), longest]
    }
}
