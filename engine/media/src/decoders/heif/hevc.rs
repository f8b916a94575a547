//! One picture of HEVC. The container's library has a decoder too, which misreads 4:2:2 and 4:4:4.

use heic_rs::props::hvcc::HevcConfig;
use hpvcd::{ChromaFormat, DecodeError, SampleBuf, VideoDecoder};

use super::planes::{Chroma, Coding, Planes};
use crate::decoders::raster::check_size;
use crate::error::Cause;

pub(super) fn decode(config: &HevcConfig, data: &[u8]) -> Result<Planes, Cause> {
    const START_CODE: [u8; 4] = [0, 0, 0, 1];
    let parameter_sets = config.parameter_sets();
    // The decoder takes whatever memory its own header asks for.
    if let Ok(info) = heic_rs::hevc::probe(&parameter_sets) {
        check_size(info.width, info.height)?;
    }
    let mut stream = Vec::new();
    for unit in parameter_sets.into_iter().chain(config.split_nals(data)?) {
        stream.extend(START_CODE);
        stream.extend(unit);
    }
    // Tiles are already decoded side by side.
    let frames = VideoDecoder::with_threads(1).decode(&stream)?;
    let frame =
        frames.into_iter().next().ok_or_else(|| Cause::damaged("its HEVC stream holds no picture"))?;
    let (colour, yuv) = (frame.color(), frame.to_yuv());
    drop(frame);
    let chroma = (yuv.chroma != ChromaFormat::Monochrome).then(|| Chroma {
        cb: widened(yuv.cb),
        cr: widened(yuv.cr),
        is_half_width: yuv.chroma != ChromaFormat::Yuv444,
        is_half_height: yuv.chroma == ChromaFormat::Yuv420,
    });
    let coding = Coding {
        primaries: colour.primaries as u16,
        transfer: colour.transfer as u16,
        matrix: colour.matrix as u16,
        is_full_range: colour.full_range,
    };
    Ok(Planes {
        width: yuv.width,
        height: yuv.height,
        bits: yuv.bit_depth,
        coding,
        luma: widened(yuv.y),
        chroma,
    })
}

fn widened(samples: SampleBuf) -> Vec<u16> {
    match samples {
        SampleBuf::U8(samples) => samples.into_iter().map(u16::from).collect(),
        SampleBuf::U16(samples) => samples,
    }
}

impl From<DecodeError> for Cause {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Unsupported(detail) => Self::picture_encoding(detail),
            DecodeError::UnsupportedBitDepth(bits) => {
                Self::picture_encoding(format_args!("HEVC of {bits} bits"))
            }
            DecodeError::AllocationFailed { .. } => Self::OutOfMemory,
            DecodeError::LimitExceeded { .. } => Self::OverMemory,
            other => Self::damaged(other),
        }
    }
}
