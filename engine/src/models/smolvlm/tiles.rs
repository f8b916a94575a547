//! How a picture is cut into the squares that the encoder takes.

use bezel_media::{Filter, Picture, Pixels};

use super::Config;
use crate::Cancel;
use crate::error::Result;
use crate::prompt::Extent;

const FILTER: Filter = Filter::Lanczos3;

impl Config {
    /// The finest grid, across and down, that the budget has room for beside the whole picture.
    /// `None` if there is room for the whole picture alone.
    pub(super) fn grid(&self, picture: &Picture, budget: usize) -> Option<[u32; 2]> {
        let side = self.vision_config.image_size as u32;
        let grid = |tiles: u32| stretched(picture, tiles * side).map(|pixels| pixels.div_ceil(side));
        let fits =
            |[across, down]: &[u32; 2]| (across * down + 1) as usize * self.tokens_per_tile() <= budget;
        (2..=u32::from(self.image.size.longest_edge) / side).rev().map(grid).find(fits)
    }

    /// As in training, the picture is scaled to a longest edge, and then to whole tiles.
    pub(super) fn tile(&self, picture: &Picture, extent: &Extent, cancel: &Cancel) -> Result<Pixels> {
        let side = self.vision_config.image_size as u32;
        let with_longest_edge = |edge: u32| {
            let [width, height] = stretched(picture, edge);
            picture.resized(width, height, FILTER, cancel)
        };
        let Extent::Tile { grid: [across, down], place } = *extent else {
            return Ok(with_longest_edge(self.image.size.longest_edge.into())?.resized(side, side, FILTER));
        };
        let tiled = with_longest_edge(across.max(down) * side)?.resized(across * side, down * side, FILTER);
        Ok(match place {
            Some([column, row]) => tiled.square(column * side, row * side, side),
            None => tiled.resized(side, side, FILTER),
        })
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
