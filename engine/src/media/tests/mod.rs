mod documents;
mod drawings;
mod formats;
mod pictures;
mod refusals;
mod sounds;

use std::path::PathBuf;

use super::{Attachment, Content, Picture};

fn fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../tests/fixtures/media", name].iter().collect()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

fn attach(bytes: impl AsRef<[u8]>) -> Attachment {
    Attachment::from_bytes("file.jpg", bytes).unwrap()
}

fn picture(attachment: &Attachment) -> &Picture {
    let Content::Image(picture) = attachment.content() else { panic!("{attachment:?} is no picture") };
    picture
}

fn samples_of(attachment: &Attachment) -> Vec<f32> {
    attachment.samples(0..attachment.sound().unwrap().len()).unwrap()
}

/// A WAV file of interleaved 32-bit floats.
pub(crate) fn wav(rate: u32, channels: u16, samples: &[f32]) -> Vec<u8> {
    let data_len = 4 * samples.len() as u32;
    let header: [&[u8]; 12] = [
        b"RIFF",
        &(36 + data_len).to_le_bytes(),
        b"WAVEfmt ",
        &16u32.to_le_bytes(),
        &3u16.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &rate.wrapping_mul(4 * u32::from(channels)).to_le_bytes(),
        &(4 * channels).to_le_bytes(),
        &32u16.to_le_bytes(),
        b"data",
        &data_len.to_le_bytes(),
    ];
    header.concat().into_iter().chain(samples.iter().flat_map(|sample| sample.to_le_bytes())).collect()
}
