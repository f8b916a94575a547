//! WAV files written to a pipe, whose writer could not go back to fill in the lengths.

use super::input::Input;

/// What ffmpeg, sox, espeak, arecord and others leave as the length of the samples.
const UNKNOWN_LENGTHS: [u32; 5] = [0, u32::MAX, 0x7fff_ffff, 0x7fff_f000, 0x8000_0000];

/// All before the samples, with the lengths filled in. `None` unless it is a WAV file that leaves them open.
pub(super) fn mended_header(input: Input) -> Option<Vec<u8>> {
    let (start, _) = find_samples(input.bytes).filter(|(_, declared)| UNKNOWN_LENGTHS.contains(declared))?;
    let riff_len = u32::try_from(input.len - 8).ok()?;
    let mut header = input.bytes[..start].to_vec();
    header[4..8].copy_from_slice(&riff_len.to_le_bytes());
    header[start - 4..].copy_from_slice(&((input.len - start as u64) as u32).to_le_bytes());
    Some(header)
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
