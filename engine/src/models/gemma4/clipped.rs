use bezel_backend::{Backend, Unary};

use crate::error::Result;
use crate::models::loader::{Loader, MinBits};

/// A tower's product, whose input and output are clamped to bounds from training where it has them.
pub(super) struct Clipped<B: Backend> {
    weight: B::Weight,
    clamps: Option<[Unary; 2]>,
}

impl<B: Backend> Clipped<B> {
    pub fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        match self.clamps {
            Some([input, output]) => b.map(&b.matmul(&b.map(x, input), &self.weight), output),
            None => b.matmul(x, &self.weight),
        }
    }

    pub fn load(at: &Loader<B>, shape: [usize; 2], has_bounds: bool) -> Result<Self> {
        let clamp = |side: &str| -> Result<Unary> {
            let bound = |end: &str| at.values(&format!("{side}_{end}"), &[]).map(|values| values[0]);
            match (bound("min")?, bound("max")?) {
                (min, max) if min <= max => Ok(Unary::Clamp { min, max }),
                _ => Err(at.error(&format!("{side}_min"), "it is not below its upper bound")),
            }
        };
        let clamps = if has_bounds { Some([clamp("input")?, clamp("output")?]) } else { None };
        Ok(Self { weight: at.weight("linear", shape, MinBits::Eight)?, clamps })
    }
}
