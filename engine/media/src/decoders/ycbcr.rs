//! Brightness and two colour differences, as video codecs and JPEG store a picture.

/// Turns samples of one depth, range and matrix into 8-bit RGB.
pub(super) struct Ycbcr {
    black: f32,
    neutral: f32,
    luma_scale: f32,
    chroma_scale: f32,
    /// What each of the two differences adds to red, green and blue. `None` if the planes are green, blue and red.
    weights: Option<[[f32; 2]; 3]>,
}

impl Ycbcr {
    /// The code point of JPEG's matrix.
    pub const BT_601: u16 = 6;

    /// `matrix` is a code point of ITU-T H.273. `None` for the rare ones that are no plain matrix.
    pub fn new(matrix: u16, is_full_range: bool, bits: u8) -> Option<Self> {
        let of_shares = |red: f32, blue: f32| {
            let (to_red, to_blue, green) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
            Some([[0.0, to_red], [-to_blue * blue / green, -to_red * red / green], [to_blue, 0.0]])
        };
        let weights = match matrix {
            0 => None,
            1 => of_shares(0.2126, 0.0722),
            // Where none is specified, other readers assume JPEG's.
            2..=6 | 12 => of_shares(0.299, 0.114),
            7 => of_shares(0.212, 0.087),
            8 => Some([[-1.0, 1.0], [1.0, 0.0], [-1.0, -1.0]]),
            9 | 10 => of_shares(0.2627, 0.0593),
            _ => return None,
        };
        let step = 2f32.powi(i32::from(bits) - 8);
        let (black, luma_span, chroma_span) = if is_full_range {
            (0.0, 256.0 * step - 1.0, 256.0 * step - 1.0)
        } else {
            (16.0 * step, 219.0 * step, 224.0 * step)
        };
        let (luma_scale, chroma_scale) = (255.0 / luma_span, 255.0 / chroma_span);
        Some(Self { black, neutral: 128.0 * step, luma_scale, chroma_scale, weights })
    }

    pub fn grey(&self, y: u16) -> u8 {
        level(self.luma(y))
    }

    pub fn rgb(&self, y: u16, cb: u16, cr: u16) -> [u8; 3] {
        let Some([red, green, blue]) = self.weights else {
            return [self.grey(cr), self.grey(y), self.grey(cb)];
        };
        let difference = |sample: u16| (f32::from(sample) - self.neutral) * self.chroma_scale;
        let (y, cb, cr) = (self.luma(y), difference(cb), difference(cr));
        let mix = |weights: [f32; 2]| level(y + weights[0] * cb + weights[1] * cr);
        [mix(red), mix(green), mix(blue)]
    }

    fn luma(&self, sample: u16) -> f32 {
        (f32::from(sample) - self.black) * self.luma_scale
    }
}

/// The cast clips what is out of range.
fn level(value: f32) -> u8 {
    (value + 0.5) as u8
}
