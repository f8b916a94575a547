//! A picture as either codec gives it.

use crate::decoders::ycbcr::Ycbcr;
use crate::error::Cause;

/// What the samples mean, in the code points of ITU-T H.273.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    pub primaries: u16,
    pub transfer: u16,
    pub matrix: u16,
    pub is_full_range: bool,
}

pub(super) struct Planes {
    pub width: usize,
    pub height: usize,
    pub bits: u8,
    pub coding: Coding,
    pub luma: Vec<u16>,
    /// A grey picture has none.
    pub chroma: Option<Chroma>,
}

pub(super) struct Chroma {
    pub cb: Vec<u16>,
    pub cr: Vec<u16>,
    pub is_half_width: bool,
    pub is_half_height: bool,
}

impl Planes {
    /// Writes as much as fits into rows of RGB that are `canvas_width` pixels long, from the column `left`.
    pub fn paint(&self, canvas: &mut [u8], canvas_width: usize, left: usize) -> Result<(), Cause> {
        let Coding { matrix, is_full_range, .. } = self.coding;
        let ycbcr = Ycbcr::new(matrix, is_full_range, self.bits)
            .ok_or_else(|| Cause::picture_encoding(format_args!("colour matrix {matrix}")))?;
        let rows = canvas.as_chunks_mut::<3>().0.chunks_exact_mut(canvas_width);
        for (y, (row, luma)) in rows.zip(self.luma.chunks_exact(self.width)).enumerate() {
            let pixels = row[left..].iter_mut().zip(luma);
            let Some(chroma) = &self.chroma else {
                pixels.for_each(|(pixel, &luma)| *pixel = [ycbcr.grey(luma); 3]);
                continue;
            };
            let (x_shift, y_shift) = (usize::from(chroma.is_half_width), usize::from(chroma.is_half_height));
            let start = (y >> y_shift) * self.width.div_ceil(1 << x_shift);
            for (x, (pixel, &luma)) in pixels.enumerate() {
                let at = start + (x >> x_shift);
                *pixel = ycbcr.rgb(luma, chroma.cb[at], chroma.cr[at]);
            }
        }
        Ok(())
    }
}
