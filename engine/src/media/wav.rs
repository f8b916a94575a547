//! WAV files written to a pipe, whose writer could not go back to fill in the lengths.

use std::borrow::Cow;

/// What ffmpeg, sox, espeak, arecord and others leave as the length of the samples.
const UNKNOWN_LENGTHS: [u32; 5] = [0, u32::MAX, 0x7fff_ffff, 0x7fff_f000, 0x8000_0000];

/// Fills in lengths that a WAV file leaves open. Any other file is returned as it is.
pub(super) fn with_true_lengths(bytes: &[u8]) -> Cow<'_, [u8]> {
    let Some((start, declared)) = find_samples(bytes) else { return Cow::Borrowed(bytes) };
    let (Ok(riff_len), true) = (u32::try_from(bytes.len() - 8), UNKNOWN_LENGTHS.contains(&declared)) else {
        return Cow::Borrowed(bytes);
    };
    let mut repaired = bytes.to_vec();
    repaired[4..8].copy_from_slice(&riff_len.to_le_bytes());
    repaired[start - 4..start].copy_from_slice(&((bytes.len() - start) as u32).to_le_bytes());
    Cow::Owned(repaired)
}

/// The offset and declared length of the `data` chunk's content.
fn find_samples(bytes: &[u8]) -> Option<(usize, u32)> {
    let mut chunk = bytes.starts_with(b"RIFF").then_some(12)?;
    loop {
        let (tag, rest) = bytes.get(chunk..)?.split_first_chunk::<4>()?;
        let len = u32::from_le_bytes(*rest.first_chunk()?);
        if tag == b"data" {
            return Some((chunk + 8, len));
        }
        chunk += 8 + (len as usize).next_multiple_of(2);
    }
}
