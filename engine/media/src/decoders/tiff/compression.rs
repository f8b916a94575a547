//! Unpacks one strip or tile.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use flate2::read::ZlibDecoder;
use hayro_ccitt::{DecodeSettings, DecoderContext, EncodingMode};
use weezl::{BitOrder, LzwStatus};
use zune_core::options::DecoderOptions;
use zune_jpeg::JpegDecoder;

use super::directory::{Directory, tag};
use crate::decoders::photo::check_jpeg_coding;
use crate::decoders::raster::check_size;
use crate::error::Cause;

pub(super) struct Compression<'a> {
    method: Method<'a>,
    /// Each byte has its first bit lowest, as fax modems send them.
    has_reversed_bits: bool,
}

#[derive(Clone, Copy)]
enum Method<'a> {
    None,
    Fax {
        mode: EncodingMode,
        rows_are_byte_aligned: bool,
    },
    Lzw,
    Deflate,
    PackBits,
    /// With the tables that all its blocks share, if they do.
    Jpeg(&'a [u8]),
}

/// What is wanted of a block.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub width: usize,
    pub rows: usize,
    pub row_bytes: usize,
}

impl<'a> Compression<'a> {
    pub fn of(directory: &Directory<'a>) -> Result<Self, Cause> {
        let fax = |mode, rows_are_byte_aligned| Method::Fax { mode, rows_are_byte_aligned };
        let is_2d = directory.number(tag::T4_OPTIONS).is_some_and(|options| options & 1 == 1);
        let method = match directory.number(tag::COMPRESSION).unwrap_or(1) {
            1 => Method::None,
            2 => fax(EncodingMode::Group3_1D, true),
            3 => fax(if is_2d { EncodingMode::Group3_2D } else { EncodingMode::Group3_1D }, false),
            4 => fax(EncodingMode::Group4, false),
            5 => Method::Lzw,
            7 => Method::Jpeg(directory.bytes(tag::JPEG_TABLES)?),
            8 | 32946 => Method::Deflate,
            32773 => Method::PackBits,
            other => {
                let name = match other {
                    34712 => "JPEG 2000".into(),
                    34925 => "LZMA".into(),
                    50000 => "Zstandard".into(),
                    50001 => "WebP".into(),
                    _ => format!("type {other}"),
                };
                return Err(Cause::picture_encoding(format_args!("TIFF with {name} compression")));
            }
        };
        let has_reversed_bits =
            directory.number(tag::FILL_ORDER) == Some(2) && !matches!(method, Method::Jpeg(_));
        Ok(Self { method, has_reversed_bits })
    }

    pub fn is_none(&self) -> bool {
        matches!(self.method, Method::None)
    }

    pub fn is_jpeg(&self) -> bool {
        matches!(self.method, Method::Jpeg(_))
    }

    /// The others ignore a predictor, which some writers name all the same.
    pub fn takes_predictor(&self) -> bool {
        matches!(self.method, Method::Lzw | Method::Deflate)
    }

    /// Exactly the rows of `shape`, however much more the block would unpack to.
    pub fn unpack(&self, block: &[u8], shape: Shape) -> Result<Vec<u8>, Cause> {
        let len = shape.rows * shape.row_bytes;
        let block: Cow<[u8]> = if self.has_reversed_bits {
            block.iter().map(|byte| byte.reverse_bits()).collect()
        } else {
            block.into()
        };
        let mut bytes = match self.method {
            Method::None => block[..len.min(block.len())].to_vec(),
            Method::Fax { mode, rows_are_byte_aligned } => fax(&block, mode, rows_are_byte_aligned, shape)?,
            Method::Lzw => lzw(&block, len),
            Method::Deflate => {
                let mut bytes = Vec::new();
                ZlibDecoder::new(&*block).take(len as u64).read_to_end(&mut bytes).map_err(Cause::damaged)?;
                bytes
            }
            Method::PackBits => pack_bits(&block, len),
            Method::Jpeg(tables) => jpeg(tables, &block, shape)?,
        };
        if bytes.len() < len {
            return Err(Cause::damaged("a strip or tile holds too few pixels"));
        }
        bytes.truncate(len);
        Ok(bytes)
    }
}

/// Stops at a fault, which the length then shows.
fn lzw(mut block: &[u8], len: usize) -> Vec<u8> {
    // The first writers packed their codes as GIF does.
    let mut decoder = match block {
        [0, second, ..] if second & 1 == 1 => weezl::decode::Decoder::new(BitOrder::Lsb, 8),
        _ => weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let (mut bytes, mut filled) = (vec![0; len], 0);
    while filled < len {
        let step = decoder.decode_bytes(block, &mut bytes[filled..]);
        block = &block[step.consumed_in..];
        filled += step.consumed_out;
        if !matches!(step.status, Ok(LzwStatus::Ok)) {
            break;
        }
    }
    bytes.truncate(filled);
    bytes
}

fn pack_bits(mut block: &[u8], len: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let (true, [code, rest @ ..]) = (bytes.len() < len, block) {
        block = match (usize::from(*code), rest) {
            (count @ ..=127, _) => {
                let (literal, rest) = rest.split_at(rest.len().min(count + 1));
                bytes.extend(literal);
                rest
            }
            (code @ 129.., [byte, rest @ ..]) => {
                bytes.resize(bytes.len() + 257 - code, *byte);
                rest
            }
            _ => rest,
        };
    }
    bytes
}

fn fax(
    block: &[u8],
    encoding: EncodingMode,
    rows_are_byte_aligned: bool,
    shape: Shape,
) -> Result<Vec<u8>, Cause> {
    let mut context = DecoderContext::new(DecodeSettings {
        columns: shape.width as u32,
        rows: shape.rows as u32,
        end_of_block: true,
        end_of_line: false,
        rows_are_byte_aligned,
        encoding,
        strict: false,
    });
    let mut rows = FaxRows { bytes: Vec::new(), shape };
    match hayro_ccitt::decode(block, &mut rows, &mut context) {
        Err(fault) if rows.bytes.len() < shape.rows * shape.row_bytes => Err(Cause::damaged(fault)),
        _ => Ok(rows.bytes),
    }
}

struct FaxRows {
    bytes: Vec<u8>,
    shape: Shape,
}

impl hayro_ccitt::Decoder for FaxRows {
    fn push_row(&mut self, changes: &[u32]) {
        let start = self.bytes.len();
        self.bytes.resize(start + self.shape.row_bytes, 0);
        for run in changes.chunks(2) {
            for x in run[0] as usize..run.get(1).map_or(self.shape.width, |&end| end as usize) {
                self.bytes[start + x / 8] |= 0x80 >> (x % 8);
            }
        }
    }
}

/// The channels as they are coded, since it is the directory that says what they mean.
fn jpeg(tables: &[u8], block: &[u8], shape: Shape) -> Result<Vec<u8>, Cause> {
    // Each is a JPEG stream of its own, so one's end marker and the other's start marker go.
    let stream = match (tables, block) {
        ([tables @ .., 0xff, 0xd9], [0xff, 0xd8, block @ ..]) => [tables, block].concat(),
        _ => block.to_vec(),
    };
    check_jpeg_coding(&stream)?;
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let options = options.set_strict_mode(false);
    let mut header = JpegDecoder::new_with_options(Cursor::new(&stream), options);
    header.decode_headers().map_err(Cause::damaged)?;
    let ((width, height), channels) =
        header.dimensions().zip(header.input_colorspace()).ok_or(Cause::CutOff)?;
    check_size(width as u32, height as u32)?;
    if width < shape.width || shape.width * channels.num_components() != shape.row_bytes {
        return Err(Cause::picture_encoding("TIFF whose JPEG has another shape than its strips"));
    }
    let mut decoder =
        JpegDecoder::new_with_options(Cursor::new(&stream), options.jpeg_set_out_colorspace(channels));
    let pixels = decoder.decode().map_err(Cause::damaged)?;
    let rows: Vec<_> =
        pixels.chunks_exact(width * channels.num_components()).map(|row| &row[..shape.row_bytes]).collect();
    Ok(rows.concat())
}
