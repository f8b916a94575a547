//! One picture of AV1. The decoder is Rust, but exports only the C interface of dav1d.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use rav1d::include::dav1d::data::Dav1dData;
use rav1d::include::dav1d::dav1d::{Dav1dContext, Dav1dSettings};
use rav1d::include::dav1d::headers::{
    DAV1D_PIXEL_LAYOUT_I400, DAV1D_PIXEL_LAYOUT_I420, DAV1D_PIXEL_LAYOUT_I444,
};
use rav1d::include::dav1d::picture::Dav1dPicture;
use rav1d::src::lib as dav1d;

use super::planes::{Chroma, Coding, Planes};
use crate::error::Cause;
use crate::limits::MAX_PIXELS;

pub(super) fn decode(bytes: &[u8]) -> Result<Planes, Cause> {
    let mut session = Session::default();
    let planes = session.decode(bytes).and_then(|()| session.planes());
    planes.ok_or_else(|| Cause::damaged("its AV1 stream cannot be decoded"))
}

/// All that has to be given back to the decoder.
#[derive(Default)]
struct Session {
    context: Option<Dav1dContext>,
    data: Dav1dData,
    picture: Dav1dPicture,
}

impl Session {
    fn decode(&mut self, bytes: &[u8]) -> Option<()> {
        let mut settings = MaybeUninit::<Dav1dSettings>::uninit();
        // SAFETY: the call writes the whole struct, and reads none of it.
        let mut settings = unsafe {
            dav1d::dav1d_default_settings(NonNull::from(&mut settings).cast());
            settings.assume_init()
        };
        // With one thread a picture is ready when its data has been sent.
        settings.n_threads = 1;
        // Of a picture that is refined in layers, only the last is wanted.
        settings.all_layers = 0;
        settings.frame_size_limit = MAX_PIXELS as u32;
        if bytes.is_empty() {
            return None;
        }
        // SAFETY: every pointer is to a live value of its type. The buffer is new, and as long as `bytes`.
        // The context comes from `dav1d_open`, and is closed only when this is dropped.
        unsafe {
            succeeded(dav1d::dav1d_open(Some((&mut self.context).into()), Some((&mut settings).into())))?;
            let buffer = NonNull::new(dav1d::dav1d_data_create(Some((&mut self.data).into()), bytes.len()))?;
            buffer.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            succeeded(dav1d::dav1d_send_data(self.context, Some((&mut self.data).into())))?;
            succeeded(dav1d::dav1d_get_picture(self.context, Some((&mut self.picture).into())))
        }
    }

    fn planes(&self) -> Option<Planes> {
        let format = &self.picture.p;
        let (width, height) = (usize::try_from(format.w).ok()?, usize::try_from(format.h).ok()?);
        // SAFETY: a picture keeps its header alive.
        let header = unsafe { self.picture.seq_hdr?.as_ref() };
        let coding = Coding {
            primaries: header.pri as u16,
            transfer: header.trc as u16,
            matrix: header.mtrx as u16,
            is_full_range: header.color_range != 0,
        };
        let is_half_width = format.layout != DAV1D_PIXEL_LAYOUT_I444;
        let is_half_height = format.layout == DAV1D_PIXEL_LAYOUT_I420;
        let halved = |side: usize, is_half: bool| if is_half { side.div_ceil(2) } else { side };
        let chroma_plane =
            |index| self.plane(index, halved(width, is_half_width), halved(height, is_half_height));
        let chroma = match format.layout {
            DAV1D_PIXEL_LAYOUT_I400 => None,
            _ => Some(Chroma { cb: chroma_plane(1)?, cr: chroma_plane(2)?, is_half_width, is_half_height }),
        };
        Some(Planes {
            width,
            height,
            bits: format.bpc as u8,
            coding,
            luma: self.plane(0, width, height)?,
            chroma,
        })
    }

    /// The size must be that plane's.
    fn plane(&self, index: usize, width: usize, height: usize) -> Option<Vec<u16>> {
        let (start, stride) = (self.picture.data[index]?.cast::<u8>(), self.picture.stride[index.min(1)]);
        let is_deep = self.picture.p.bpc > 8;
        let row_bytes = if is_deep { 2 * width } else { width };
        let mut samples = Vec::with_capacity(width * height);
        for y in 0..height as isize {
            // SAFETY: the plane has `height` rows of `width` samples, `stride` bytes apart, while the picture lives.
            let row = unsafe { slice::from_raw_parts(start.as_ptr().offset(y * stride), row_bytes) };
            if is_deep {
                samples.extend(row.as_chunks().0.iter().map(|&sample| u16::from_ne_bytes(sample)));
            } else {
                samples.extend(row.iter().map(|&sample| u16::from(sample)));
            }
        }
        Some(samples)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: each is either empty or as the decoder left it, and is not used again.
        unsafe {
            dav1d::dav1d_picture_unref(Some((&mut self.picture).into()));
            dav1d::dav1d_data_unref(Some((&mut self.data).into()));
            dav1d::dav1d_close(Some((&mut self.context).into()));
        }
    }
}

fn succeeded(result: rav1d::Dav1dResult) -> Option<()> {
    (result.0 == 0).then_some(())
}
